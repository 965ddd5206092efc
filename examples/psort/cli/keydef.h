/* The definition of a key: what -k says, and the letters that say how to compare. */
#ifndef COMMAND_KEYDEF_H
#define COMMAND_KEYDEF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Bit i stands for letter i of KEY_LETTERS. Only a table has the two that sort lacks. */
#define SORT_LETTERS "bdfghiMnRrV"
#define KEY_LETTERS SORT_LETTERS "DT"
enum {
	SKIP_BLANKS = 1 << 0,
	DICTIONARY = 1 << 1,
	FOLD = 1 << 2,
	GENERAL = 1 << 3,
	HUMAN = 1 << 4,
	PRINTABLE = 1 << 5,
	MONTH = 1 << 6,
	NUMERIC = 1 << 7,
	RANDOM = 1 << 8,
	REVERSE = 1 << 9,
	VERSION = 1 << 10,
	DATE = 1 << 11,
	TEXT = 1 << 12,
	SKIP_END_BLANKS = 1 << 13, /* b, after the second position */
	ANY_NUMBER = GENERAL | HUMAN | NUMERIC
};

#define LAST_FIELD SIZE_MAX

struct keydef {
	size_t first_field; /* from 0 */
	size_t skipped;	    /* bytes of that field */
	size_t last_field;  /* from 0, or LAST_FIELD */
	size_t kept;	    /* bytes of that field, or 0 for all */
	unsigned flags;
	const char *text; /* of a position that -k gave with only one end, or NULL */
	const char *name; /* if set, the fields are those of this column, once it is found */
	size_t name_length;
};

/* The flags that a letter sets for both ends of a key, or 0. */
unsigned keydef_letter(int letter);
/* Reads a number and moves past it. One too large for any line is as good as the largest. */
bool keydef_read_count(const char **text, size_t *count);
/* Reads F[.C][LETTERS][,F[.C][LETTERS]]. Returns what is wrong, or NULL. */
const char *keydef_parse(struct keydef *key, const char *text);
/* Reads NAME[:LETTERS]. The key borrows text. */
void keydef_parse_name(struct keydef *key, const char *text);
/* Whether the flags ask for two ways to compare. If so, writes their letters. */
bool keydef_conflicts(unsigned flags, char letters[sizeof KEY_LETTERS]);

#endif
