/*
 * Whatever -k says and a line holds, its key lies inside the line, and the key's bytes are neither
 * zero nor a prefix of another's. Input: the separator (0: blanks), and then lines: the text of -k,
 * and two to compare.
 */
#include "fuzz/fuzz.h"

#include "keys/alphabet.h"
#include "keys/encode.h"
#include "keys/fields.h"

static struct psort_slice take_line(struct psort_slice *input)
{
	const unsigned char *const at = input->data;
	const struct psort_slice line = take_bytes(
		input, (size_t)(span_find((struct span){ at, at + input->length }, '\n') - at));

	take_byte(input);
	return line;
}

static unsigned char *padded_copy(struct psort_slice text, size_t zeros)
{
	unsigned char *const copy = calloc(text.length + zeros, 1);

	require(copy);
	return memcpy(copy, text.data, text.length);
}

static struct bytes key_of(struct psort_slice text, const struct keydef *key, int separator)
{
	unsigned char *const line = padded_copy(text, !text.length);
	const struct span part =
		key_in_line((struct span){ line, line + text.length }, key, separator);
	struct bytes bytes = { 0 };

	require(line <= part.at && part.at <= part.end && part.end <= line + text.length);
	encode(&bytes, part, key->flags);
	require(bytes.used && !memchr(bytes.data, 0, bytes.used));
	free(line);
	return bytes;
}

void fuzz(struct psort_slice input)
{
	const int separator = take_byte(&input);
	char *const text = (char *)padded_copy(take_line(&input), 1);
	char letters[sizeof KEY_LETTERS];
	struct keydef key;

	alphabet_start(false);
	if (keydef_parse(&key, text)) {
		keydef_parse_name(&key, text);
		require(key.name == text && key.name_length <= strlen(text));
	}
	if (!keydef_conflicts(key.flags, letters)) {
		const struct bytes a = key_of(take_line(&input), &key, separator ? separator : -1);
		const struct bytes b = key_of(take_line(&input), &key, separator ? separator : -1);

		require(a.used == b.used || memcmp(a.data, b.data, least(a.used, b.used)) != 0);
		free(a.data);
		free(b.data);
	}
	free(text);
}
