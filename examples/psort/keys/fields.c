/* Counts the fields of long lines. */
#include "keys/fields.h"

const unsigned char *field_end_slowly(struct span line, int separator, size_t field)
{
	for (;; field--) {
		if (separator >= 0) {
			line.at = span_find(line, separator);
		} else {
			line.at = skip_blanks(line);
			while (line.at < line.end && !alphabet.blank[*line.at])
				line.at++;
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
