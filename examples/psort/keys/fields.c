/* Counts fields and characters. A position past the end of a field runs on into the next. */
#include "keys/fields.h"

#include "keys/alphabet.h"

/* The number of bytes, of eight, before the first that is a space or less. */
static inline size_t plain_bytes(const unsigned char *at)
{
	const uint64_t ones = UINT64_MAX / 0xff;
	const uint64_t word = (uint64_t)at[0] | (uint64_t)at[1] << 8 | (uint64_t)at[2] << 16 |
			      (uint64_t)at[3] << 24 | (uint64_t)at[4] << 32 |
			      (uint64_t)at[5] << 40 | (uint64_t)at[6] << 48 | (uint64_t)at[7] << 56;
	const uint64_t low = (word - ones * (' ' + 1)) & ~word & ones * 0x80;

	return (size_t)__builtin_ctzll(low >> 7 | UINT64_C(1) << 63) / 8 + !low;
}

/* A loop over bytes would be mispredicted at the end of every field. */
static inline const unsigned char *field_end(struct span rest, int separator)
{
	if (separator >= 0)
		return span_find(rest, separator);
	rest.at = skip_blanks(rest);
	if (alphabet.blanks_are_low) {
		const size_t first = plain_bytes(rest.at);

		rest.at +=
			least(span_length(rest), first + (plain_bytes(rest.at + 8) & -(first / 8)));
	}
	while (rest.at < rest.end && !alphabet.blank[*rest.at])
		rest.at++;
	return rest.at;
}

static inline struct span skip_fields(struct span rest, size_t count, int separator)
{
	for (; count && rest.at < rest.end; count--) {
		rest.at = field_end(rest, separator);
		rest.at += separator >= 0 && rest.at < rest.end;
	}
	return rest;
}

static const unsigned char *skip_bytes(struct span rest, size_t count, bool after_blanks)
{
	rest.at = after_blanks ? skip_blanks(rest) : rest.at;
	return rest.at + least(count, span_length(rest));
}

struct span key_in_line(struct span line, const struct keydef *key, int separator)
{
	const struct span first = skip_fields(line, key->first_field, separator);
	struct span text = { skip_bytes(first, key->skipped, key->flags & SKIP_BLANKS), line.end };

	if (key->last_field == LAST_FIELD)
		return text;

	const struct span last =
		key->last_field < key->first_field ?
			skip_fields(line, key->last_field, separator) :
			skip_fields(first, key->last_field - key->first_field, separator);

	text.end = key->kept ? skip_bytes(last, key->kept, key->flags & SKIP_END_BLANKS) :
			       field_end(last, separator);
	text.end = text.end < text.at ? text.at : text.end;
	return text;
}
