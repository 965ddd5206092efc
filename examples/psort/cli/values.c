/* Numbers, sizes and words on the command line. */
#include "cli/values.h"

#include "cli/bytes.h"
#include "cli/report.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

uint64_t parse_number(const char *option, const char *text, uint64_t lowest, uint64_t most)
{
	char *end;

	errno = 0;

	const unsigned long long value = strtoull(text, &end, 10);

	if (end == text || *end || strchr(text, '-') || errno || value < lowest || value > most)
		die("%s takes a number from %" PRIu64 " to %" PRIu64 ", not '%s'", option, lowest,
		    most, text);
	return value;
}

/* The bytes that a suffix of -S stands for, or 0 if it is none. */
static long double unit_bytes(char suffix)
{
	static const char units[] = "bKMGTPEZYRQ";
	const char *const unit = strchr(units, strchr("kmgt", suffix) ? toupper(suffix) : suffix);
	long double bytes = 1;

	if (suffix == '%')
		return (long double)sysconf(_SC_PHYS_PAGES) * (long double)sysconf(_SC_PAGESIZE) /
		       100;
	if (!unit)
		return 0;
	for (const char *smaller = units; smaller < unit; smaller++)
		bytes *= 1024;
	return bytes;
}

size_t parse_size(const char *text)
{
	char *end;
	const long double number = (long double)strtoull(text, &end, 10);
	const long double unit = *end ? unit_bytes(*end) : 1024;
	const long double bytes = end == text ? unit : number * unit;

	if (strchr(text, '-') || (*end && end[1]) || unit <= 0 ||
	    (end == text && (!*end || *end == 'b' || *end == '%')))
		die("-S takes a number, and then perhaps b, K, M, G, T, P, E or %%; not '%s'",
		    text);
	if (bytes >= (long double)SIZE_MAX)
		die("-S %s is more than any machine has", text);
	return greatest((size_t)bytes, 1);
}

int parse_separator(const char *text)
{
	if (strcmp(text, "\\0") == 0)
		return 0;
	if (strlen(text) != 1)
		die("-t takes one byte or \\0, not '%s'%s", text,
		    strcmp(text, "\\t") == 0 ? "; for a tab, type $'\\t'" : "");
	return (unsigned char)*text;
}

size_t parse_word(const char *option, const char *text, const char *const *words)
{
	char all[128] = "";
	size_t found = 0, matches = 0;

	for (size_t i = 0; words[i]; i++) {
		snprintf(all + strlen(all), sizeof all - strlen(all), "%s%s",
			 !i	      ? "" :
			 words[i + 1] ? ", " :
					" or ",
			 words[i]);
		if (strncmp(words[i], text, strlen(text)) == 0) {
			found = i;
			matches++;
		}
	}
	if (matches != 1)
		die("%s takes %s, not '%s'", option, all, text);
	return found;
}
