/* Reads numbers as sort does, and writes the bytes that numbers.h describes. */
#include "keys/numbers.h"

#include "keys/alphabet.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

enum { PLACE_BYTES = 9 };

/* Seven bits a byte. */
static unsigned char *put_bits(unsigned char *to, uint64_t value, unsigned bytes)
{
	while (bytes--)
		*to++ = (unsigned char)(0x80 | (value >> 7 * bytes & 0x7f));
	return to;
}

/* Writes the values of the digits, but for leading zeros while none has been written. */
static inline unsigned char *put_digits(unsigned char *to, const unsigned char *start,
					struct span digits)
{
	for (; digits.at < digits.end; digits.at++) {
		*to = (unsigned char)(*digits.at - '0');
		to += *to <= 9 && (*to || to > start);
	}
	return to;
}

void encode_digits(struct bytes *key, struct span whole, struct span fraction, int64_t exponent,
		   bool negative)
{
	const size_t first = key->used;
	/* The digits are gathered behind the room for the place, and then packed. */
	unsigned char *to =
		bytes_room(key, span_length(whole) + span_length(fraction) + PLACE_BYTES + 4);
	unsigned char *const digits = to + 1 + PLACE_BYTES;
	unsigned char *end = put_digits(put_digits(digits, digits, whole), digits, fraction);
	const int64_t place = (end - digits) - (int64_t)span_length(fraction) + exponent;

	while (end > digits && !end[-1])
		end--;
	if (end == digits) {
		*to++ = ZERO;
	} else {
		const bool near = ONES + place > TINY && ONES + place < VAST;

		*end = 0;
		*to++ = (unsigned char)(near ? ONES + place : place < 0 ? TINY : VAST);
		to = put_bits(to, (uint64_t)place, near ? 0 : PLACE_BYTES);
		for (const unsigned char *pair = digits; pair < end; pair += 2)
			*to++ = (unsigned char)(DIGITS_END + 1 + 10 * pair[0] + pair[1]);
		*to++ = DIGITS_END;
	}
	key->used = (size_t)(to - key->data);
	if (negative)
		reverse_bytes(key, first);
}

void encode_decimal(struct bytes *key, struct span text, int point, int separator)
{
	const unsigned char *const start = skip_blanks(text);
	const bool negative = start < text.end && *start == '-';
	struct span whole = { start + negative, start + negative };

	while (whole.end < text.end && (is_digit(*whole.end) || *whole.end == separator))
		whole.end++;

	const bool has_point = whole.end < text.end && *whole.end == point;
	struct span fraction = { whole.end + has_point, whole.end + has_point };

	while (fraction.end < text.end && is_digit(*fraction.end))
		fraction.end++;
	encode_digits(key, whole, fraction, 0, negative);
}

unsigned rank_of_suffix(unsigned char suffix)
{
	static const char suffixes[] = "KMGTPEZYRQ";
	const char *const found = suffix ? strchr(suffixes, suffix == 'k' ? 'K' : suffix) : NULL;

	return found ? (unsigned)(found - suffixes) + 1 : 0;
}

/* A suffix counts only if each separator before it lies between two digits. */
static unsigned rank_of_size(struct span text)
{
	const unsigned char *at = skip_blanks(text);

	for (at += at < text.end && *at == '-'; at < text.end && is_digit(*at); at++)
		at += at + 2 < text.end && at[1] == alphabet.thousands_separator && is_digit(at[2]);
	if (at < text.end && *at == alphabet.decimal_point)
		while (++at < text.end && is_digit(*at))
			continue;
	return at < text.end ? rank_of_suffix(*at) : 0;
}

void encode_size(struct bytes *key, struct span text)
{
	const size_t first = key->used;
	const unsigned rank = rank_of_size(text);

	bytes_put(key, ZERO);
	encode_decimal(key, text, alphabet.decimal_point, alphabet.thousands_separator);

	unsigned char *const head = key->data + first;

	if (head[1] != ZERO)
		head[0] = (unsigned char)(head[1] > ZERO ? ZERO + rank : ZERO - rank);
}

/* NaNs order as their bytes in memory, of which x86's long double uses ten. */
static unsigned char *put_nan(unsigned char *to, long double value)
{
	unsigned char bytes[sizeof value];

	memcpy(bytes, &value, sizeof value);
	for (size_t i = 0; i < (LDBL_MANT_DIG == 64 ? 10 : sizeof value); i++)
		to = put_bits(to, bytes[i], 2);
	return to;
}

static unsigned char *put_magnitude(unsigned char *to, long double value)
{
	enum { PART_BYTES = 7, PART_BITS = 7 * PART_BYTES, EXPONENT_BIAS = 1 << 20 };
	int exponent;

	value = frexpl(value, &exponent);
	to = put_bits(to, (unsigned)(exponent + EXPONENT_BIAS), 3);
	for (int bits = 0; bits < LDBL_MANT_DIG; bits += PART_BITS) {
		value *= (long double)(INT64_C(1) << PART_BITS);

		const int64_t part = (int64_t)value;

		to = put_bits(to, (uint64_t)part, PART_BYTES);
		value -= (long double)part;
	}
	return to;
}

void encode_float(struct bytes *key, struct span text, struct bytes *string)
{
	enum { NO_NUMBER = 1, NOT_A_NUMBER, FINITE = ZERO + 1 };
	const size_t first = key->used;
	unsigned char *to = bytes_room(key, 64);
	char *end;

	string->used = 0;
	bytes_add(string, text.at, span_length(text));
	bytes_put(string, 0);

	const long double value = strtold((const char *)string->data, &end);
	const int kind = end == (char *)string->data ? NO_NUMBER :
			 isnan(value)		     ? NOT_A_NUMBER :
			 isinf(value)		     ? INFINITE :
			 value != 0		     ? FINITE :
						       ZERO;

	*to++ = (unsigned char)kind;
	if (kind == NOT_A_NUMBER)
		to = put_nan(to, value);
	if (kind == FINITE)
		to = put_magnitude(to, value < 0 ? -value : value);
	key->used = (size_t)(to - key->data);
	if (value < 0)
		reverse_bytes(key, first);
}
