/* Counts the fields of long lines. */
#include "keys/fields.h"

static const unsigned char *find_blank(struct span text)
{
	for (; alphabet.has_usual_blanks && span_length(text) >= MASK_BYTES;
	     text.at += MASK_BYTES) {
		const uint64_t blanks = mask_of((struct span){ text.at, text.at + MASK_BYTES },
						(struct byte_set){ " \t\n", 3 });

		if (blanks)
			return text.at + lowest_bit(blanks);
	}
	while (text.at < text.end && !alphabet.blank[*text.at])
		text.at++;
	return text.at;
}

const unsigned char *field_end_slowly(struct span line, int separator, size_t field)
{
	for (;; field--) {
		if (separator >= 0) {
			line.at = span_find(line, separator);
		} else {
			line.at = skip_blanks(line);
			line.at = find_blank(line);
		}
		if (!field || line.at == line.end)
			return line.at;
		line.at += separator >= 0;
	}
}

struct span key_in_line(struct span line, const struct keydef *key, int separator)
{
	const struct fields fields = fields_of(line, separator);

	return key_in(&fields, key);
}
