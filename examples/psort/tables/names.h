/* The names that a header gives to columns. */
#ifndef COMMAND_NAMES_H
#define COMMAND_NAMES_H

#include "cli/bytes.h"
#include "cli/options.h"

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

/* The first key with a name that none of these is, or NULL. */
const struct keydef *names_lack(const struct options *options, const struct names *names);
/* Gives each key that has a name its column, or ends the process. */
void names_resolve(const struct options *options, const struct names *names, const char *file,
		   uint64_t line);

#endif
