/* Puts a rank's number into a name. */
#include "io/parts.h"

#include "cli/ranks.h"

#include <stdio.h>

static const char mark[] = "{rank}";

bool names_parts(const char *name)
{
	return ranks.group && name && strstr(name, mark);
}

char *part_of(const char *name, unsigned rank)
{
	struct bytes path = { 0 };
	char number[16];

	snprintf(number, sizeof number, "%u", rank);
	for (const char *found; (found = strstr(name, mark)); name = found + strlen(mark)) {
		bytes_add(&path, name, (size_t)(found - name));
		bytes_add(&path, number, strlen(number));
	}
	bytes_add(&path, name, strlen(name) + 1);
	return (char *)path.data;
}
