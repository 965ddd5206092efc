/* A number is its size and then its digits. A negative one is its opposite, reversed. */
#include "keys/numbers.h"

#include "keys/alphabet.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

/* ZERO is its own reverse. */
enum { DIGITS_END = 1, ZERO = 0x80, SHORT_MAX_DIGITS = 100, LONG = 0xf0, LONG_BYTES = 10 };

/* Seven bits a byte. */
static unsigned char *put_bits(unsigned char *to, uint64_t value, unsigned bytes)
{
	while (bytes--)
		*to++ = (unsigned char)(0x80 | (value >> 7 * bytes & 0x7f));
	return to;
}

void encode_decimal(struct bytes *key, struct span text, int point, int separator)
{
	const unsigned char *at = skip_blanks(text);
	const bool negative = at < text.end && *at == '-';
	/* The digits are gathered behind the room for the size, and then packed in pairs. */
	unsigned char *const start = bytes_room(key, span_length(text) + LONG_BYTES + 4);
	unsigned char *const digits = start + LONG_BYTES + 1, *end = digits, *to = start;

	for (at += negative; at < text.end && (*at == '0' || *at == separator);)
		at++;
	for (; at < text.end && (is_digit(*at) || *at == separator); at++) {
		*end = *at - '0';
		end += *at != separator;
	}

	const size_t whole = (size_t)(end - digits);

	if (at < text.end && *at == point)
		while (++at < text.end && is_digit(*at))
			*end++ = *at - '0';
	while (end > digits && !end[-1])
		end--;
	if (end == digits) {
		bytes_put(key, ZERO);
		return;
	}
	*end = 0;
	*to++ = (unsigned char)(whole <= SHORT_MAX_DIGITS ? ZERO + 1 + whole : LONG);
	if (whole > SHORT_MAX_DIGITS)
		to = put_bits(to, whole, LONG_BYTES);
	for (const unsigned char *pair = digits; pair < end; pair += 2)
		*to++ = (unsigned char)(DIGITS_END + 1 + 10 * pair[0] + pair[1]);
	*to++ = DIGITS_END;
	key->used = (size_t)(to - key->data);
	if (negative)
		reverse_bytes(key, (size_t)(start - key->data));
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
	enum { NO_NUMBER = 1, NOT_A_NUMBER, FINITE = ZERO + 1, INFINITE };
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
