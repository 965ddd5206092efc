/* Reads the definitions of keys. */
#include "cli/keydef.h"

#include <stdlib.h>
#include <string.h>

unsigned keydef_letter(int letter)
{
	static const char letters[] = KEY_LETTERS;
	const char *const found = letter > 0 && letter < 128 ? strchr(letters, letter) : NULL;

	return !found ? 0 : letter == 'b' ? SKIP_BLANKS | SKIP_END_BLANKS : 1U << (found - letters);
}

bool keydef_read_count(const char **text, size_t *count)
{
	char *end;
	const unsigned long long value = strtoull(*text, &end, 10);
	const bool valid = end != *text && !memchr(*text, '-', (size_t)(end - *text));

	*count = value < SIZE_MAX ? (size_t)value : SIZE_MAX;
	*text = end;
	return valid;
}

/* Leaves *byte as it is if the text gives none. */
static const char *read_position(const char **text, size_t *field, size_t *byte, unsigned *flags,
				 unsigned ignored)
{
	if (!keydef_read_count(text, field))
		return "a field's number is missing";
	if (!(*field)--)
		return "fields are numbered from 1";
	if (**text == '.' && (++*text, !keydef_read_count(text, byte)))
		return "a number is missing after '.'";
	for (; keydef_letter(**text); ++*text)
		*flags |= keydef_letter(**text) & ~ignored;
	return NULL;
}

const char *keydef_parse(struct keydef *key, const char *text)
{
	*key = (struct keydef){ .skipped = 1, .last_field = LAST_FIELD };

	const char *problem = read_position(&text, &key->first_field, &key->skipped, &key->flags,
					    SKIP_END_BLANKS);

	if (!problem && !key->skipped--)
		problem = "characters are numbered from 1";
	if (!problem && *text == ',') {
		text++;
		problem = read_position(&text, &key->last_field, &key->kept, &key->flags,
					SKIP_BLANKS);
	}
	return problem || !*text ? problem :
				   "only the letters " SORT_LETTERS " may follow a position";
}

void keydef_parse_name(struct keydef *key, const char *text)
{
	const char *const colon = strrchr(text, ':');

	*key = (struct keydef){ .name = text, .name_length = strlen(text) };
	if (!colon || colon[1 + strspn(colon + 1, KEY_LETTERS)])
		return;
	key->name_length = (size_t)(colon - text);
	for (const char *letter = colon + 1; *letter; letter++)
		key->flags |= keydef_letter(*letter);
}

bool keydef_conflicts(unsigned flags, char letters[sizeof KEY_LETTERS])
{
	const unsigned values = flags & (ANY_NUMBER | MONTH | DATE);
	const unsigned texts = flags & (DICTIONARY | PRINTABLE | RANDOM | VERSION | TEXT);

	for (const char *letter = KEY_LETTERS; *letter; letter++)
		if ((values | texts) & keydef_letter(*letter))
			*letters++ = *letter;
	*letters = '\0';
	return values && (texts || values & (values - 1));
}
