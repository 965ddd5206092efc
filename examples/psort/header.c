/* Finds columns by their names. */
#include "header.h"

#include "alphabet.h"
#include "options.h"
#include "report.h"

#include <inttypes.h>
#include <strings.h>

struct bytes header_text;

void names_add(struct names *names, struct span name)
{
	name.end -= name.at < name.end && name.end[-1] == '\r';
	name = trim_blanks(name);
	bytes_add(&names->text, name.at, (size_t)(span_find(name, '\0') - name.at));
	bytes_put(&names->text, '\0');
	names->count++;
}

size_t names_find(const struct names *names, const struct keydef *key, size_t *column)
{
	size_t found = 0;

	for (int exact = 1; exact >= 0 && !found; exact--) {
		const char *name = (const char *)names->text.data;

		for (size_t i = 0; i < names->count; i++, name += strlen(name) + 1)
			if (strlen(name) == key->name_length &&
			    (exact ? strncmp : strncasecmp)(name, key->name, key->name_length) ==
				    0 &&
			    !found++)
				*column = i;
	}
	return found;
}

bool names_equal(const struct names *a, const struct names *b)
{
	bool equal = a->text.used == b->text.used;

	for (size_t i = 0; equal && i < a->text.used; i++)
		equal = alphabet.upper[a->text.data[i]] == alphabet.upper[b->text.data[i]];
	return equal;
}

const struct keydef *header_resolve(const struct names *names, const char *file, uint64_t line)
{
	for (struct keydef *key = options.keys; key < options.keys + options.key_count; key++) {
		const size_t found = key->name ? names_find(names, key, &key->first_field) : 1;

		if (!found)
			return key;
		if (found > 1)
			die("%s: line %" PRIu64 ": %zu columns are named '%.*s'; give -k a number",
			    file, line, found, (int)key->name_length, key->name);
		if (key->name)
			key->last_field = key->first_field;
	}
	return NULL;
}

void header_refuse(const struct names *names, const struct keydef *key, const char *file,
		   uint64_t line, const char *hint)
{
	char list[200] = "";

	for (size_t i = 0; i + 1 < least(names->text.used, sizeof list); i++) {
		const unsigned char byte = names->text.data[i];

		list[i] = (char)(!byte ? ',' : byte < ' ' ? ' ' : byte);
	}
	die("%s: line %" PRIu64 ": the header has no column '%.*s', only: %s%s", file, line,
	    (int)key->name_length, key->name, list, hint);
}
