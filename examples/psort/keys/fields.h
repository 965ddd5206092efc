/* Finds keys in a line, as sort does. */
#ifndef COMMAND_FIELDS_H
#define COMMAND_FIELDS_H

#include "cli/keydef.h"
#include "cli/masks.h"
#include "keys/alphabet.h"

struct fields {
	struct span line;
	int separator; /* -1: a field is some blanks and what follows up to the next */
	uint64_t ends; /* bit i: a field ends at byte i */
	bool has_all;  /* no field but the last ends anywhere else */
};

ALWAYS_INLINE struct fields fields_of(struct span line, int separator)
{
	struct fields fields = { line, separator, 0, span_length(line) <= MASK_BYTES };

	if (separator >= 0) {
		fields.ends = mask_of(line, one_byte(separator));
	} else if (alphabet.has_usual_blanks) {
		const uint64_t blanks = mask_of(line, (struct byte_set){ " \t\n", 3 });

		fields.ends = blanks & ~blanks << 1;
	} else {
		fields.has_all = false;
	}
	return fields;
}

/* Where a field ends, counted from 0, without the help of the mask. */
const unsigned char *field_end_slowly(struct span line, int separator, size_t field);

static inline const unsigned char *field_end(const struct fields *fields, size_t field)
{
	uint64_t ends = fields->ends;

	for (size_t i = least(field, MASK_BYTES); i; i--)
		ends &= ends - 1;
	if (ends)
		return fields->line.at + lowest_bit(ends);
	return fields->has_all ? fields->line.end :
				 field_end_slowly(fields->line, fields->separator, field);
}

/* So many bytes into a field. A position past its end runs on into the next. */
static inline const unsigned char *field_place(const struct fields *fields, size_t field,
					       size_t bytes, bool after_blanks)
{
	struct span rest = { field ? field_end(fields, field - 1) : fields->line.at,
			     fields->line.end };

	rest.at += field && fields->separator >= 0 && rest.at < rest.end;
	rest.at = after_blanks ? skip_blanks(rest) : rest.at;
	return rest.at + least(bytes, span_length(rest));
}

ALWAYS_INLINE struct span key_in(const struct fields *fields, const struct keydef *key)
{
	struct span text = { field_place(fields, key->first_field, key->skipped,
					 key->flags & SKIP_BLANKS),
			     fields->line.end };

	if (key->last_field != LAST_FIELD)
		text.end = key->kept ? field_place(fields, key->last_field, key->kept,
						   key->flags & SKIP_END_BLANKS) :
				       field_end(fields, key->last_field);
	text.end = text.end < text.at ? text.at : text.end;
	return text;
}

/* The same, for a line with one key. */
struct span key_in_line(struct span line, const struct keydef *key, int separator);

#endif
