/* The lines that stay on top, and the names that they give to columns. */
#ifndef COMMAND_HEADER_H
#define COMMAND_HEADER_H

#include "cli/bytes.h"
#include "cli/keydef.h"

/* What precedes the first row of the output. */
extern struct bytes header_text;

/* Starts zeroed. */
struct names {
	struct bytes text; /* each is ended by NUL */
	size_t count;
};

/* Blanks and a CR around the name do not count. */
void names_add(struct names *names, struct span name);
/* How many columns have the key's name, in its own case if any does. Sets the first. */
size_t names_find(const struct names *names, const struct keydef *key, size_t *column);
bool names_equal(const struct names *a, const struct names *b);

/* Gives each key that has a name its column. Returns the first that has none, or NULL. */
const struct keydef *header_resolve(const struct names *names, const char *file, uint64_t line);
/* Ends the process for such a key. hint may be empty. */
_Noreturn void header_refuse(const struct names *names, const struct keydef *key, const char *file,
			     uint64_t line, const char *hint);

#endif
