/* Numbers as bytes that sort as they do, in the manner of encode.h. */
#ifndef COMMAND_NUMBERS_H
#define COMMAND_NUMBERS_H

#include "cli/bytes.h"

#include <stdint.h>

/* A text ends with TEXT_END. A byte up to TEXT_ESCAPE is that, and then one more than itself. */
enum { TEXT_END = 1, TEXT_ESCAPE = 2 };

/* The first byte of any number is from VALUE_LEAST to 256 - VALUE_LEAST. */
enum { VALUE_LEAST = 4 };

/*
 * A positive number's first byte is ONES and the place of its first digit: 1 for units, 0 for
 * tenths. One that is TINY or VAST has the place in the bytes that follow. Then come the digits in
 * pairs, without the zeros at their end, and DIGITS_END. A negative number is its opposite,
 * reversed. ZERO is its own reverse.
 */
enum { ZERO = 0x80, TINY, ONES = 0xb0, VAST = 256 - VALUE_LEAST - 1, INFINITE };
enum { DIGITS_END = 1 };

/* The whole part may have other bytes between its digits. */
void encode_digits(struct bytes *key, struct span whole, struct span fraction, int64_t exponent,
		   bool negative);
/* As -n reads them: exactly, at any length. The point and the separator may be -1 for none. */
void encode_decimal(struct bytes *key, struct span text, int point, int separator);
/* As -h does. */
void encode_size(struct bytes *key, struct span text);
/* As -g does. It overwrites string. */
void encode_float(struct bytes *key, struct span text, struct bytes *string);

/* 1 for K, 2 for M, and so on; or 0. */
unsigned rank_of_suffix(unsigned char suffix);

/* Reverses the order of a key's bytes from a position on. */
static inline void reverse_bytes(struct bytes *key, size_t first)
{
	for (unsigned char *at = key->data + first, *const end = key->data + key->used; at < end;
	     at++)
		*at = (unsigned char)-*at;
}

#endif
