/*
 * POSIX of 2001 forbids two old usages that the editions before and after it allow: keys of the
 * form +1 -2, and -o after an input. As for GNU sort, _POSIX2_VERSION says which edition holds.
 */
#include "cli/operands.h"

#include "cli/bytes.h"
#include "cli/report.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

enum { POSIX_2001 = 200112, POSIX_2008 = 200809 };

/* Four numbers of 20 digits, and what stands between them. */
enum { KEY_NUMBERS_BYTES = 96 };

/* FIELDS[.BYTES][LETTERS], where both numbers count what comes before the position. */
struct position {
	size_t fields;
	size_t bytes;
	const char *letters;
};

static bool met_whole_key;

static bool allows_old_usage(void)
{
	const char *const text = getenv("_POSIX2_VERSION");
	char *end;

	if (!text || met_whole_key)
		return true;

	const long version = strtol(text, &end, 10);

	return *end || version < POSIX_2001 || version >= POSIX_2008;
}

void operand_add(struct options *options, char *path)
{
	const size_t count = options->input_count++;

	/* The room doubles at each power of two. */
	if (!(count & (count - 1)))
		options->inputs = resize(options->inputs, 2 * count + 1, sizeof *options->inputs);
	options->inputs[count] = path;
}

bool operand_is_forced(const struct options *options, const char *word, const char *next)
{
	const bool names_output = strncmp(word, "-o", 2) == 0 && (word[2] || next);

	return options->input_count && getenv("POSIXLY_CORRECT") &&
	       !(names_output && !options->check && allows_old_usage());
}

/* The numbers leave room to count from 1. */
static bool read_position(const char *text, struct position *position)
{
	*position = (struct position){ 0 };
	if (!keydef_read_count(&text, &position->fields) ||
	    (*text == '.' && (++text, !keydef_read_count(&text, &position->bytes))))
		return false;
	position->fields = least(position->fields, SIZE_MAX - 1);
	position->bytes = least(position->bytes, SIZE_MAX - 1);
	position->letters = text;
	return !text[strspn(text, SORT_LETTERS)];
}

char *operand_as_key(const char *word, const char *next, bool *takes_next)
{
	const bool has_end = next && *next == '-' && isdigit((unsigned char)next[1]);
	struct position start, end = { .letters = "" };

	*takes_next = false;
	if (*word != '+')
		return NULL;
	met_whole_key |= has_end && !getenv("POSIXLY_CORRECT");
	if (!allows_old_usage() || !read_position(word + 1, &start))
		return NULL;
	if (has_end && !read_position(next + 1, &end))
		die("%s %s: a key ends at -FIELD[.CHARACTER], and only the letters " SORT_LETTERS
		    " may follow",
		    word, next);

	const size_t room = KEY_NUMBERS_BYTES + strlen(start.letters) + strlen(end.letters);
	char *const key = resize(NULL, room, 1);
	const size_t used = (size_t)snprintf(key, room, "%zu.%zu%s", start.fields + 1,
					     start.bytes + 1, start.letters);

	/* Without bytes, the key ends with the field before the position. GNU takes -0 as -1. */
	if (has_end)
		snprintf(key + used, room - used, ",%zu.%zu%s",
			 end.bytes ? end.fields + 1 : greatest(end.fields, 1), end.bytes,
			 end.letters);
	*takes_next = has_end;
	return key;
}
