/*
 * Each of sort's orders, as a function from text to bytes that sort in that order. No result is a
 * prefix of another, so keys can follow each other. None has a zero, which the library would have
 * to escape, and so 256 less each byte gives the reverse order.
 *
 * Text in a locale is the exception. It has no such bytes, and the library collates it.
 */
#ifndef COMMAND_ENCODE_H
#define COMMAND_ENCODE_H

#include "cli/keydef.h"
#include "keys/alphabet.h"
#include "keys/numbers.h"

#include <stdint.h>

/* What decides the order of -R. */
extern uint64_t shuffle_seed[2];

static inline bool is_collated(unsigned flags)
{
	return alphabet.collates && !(flags & (ANY_NUMBER | MONTH | RANDOM | VERSION));
}

/* Appends the bytes for a text that orders as its bytes do. */
void encode_bytes(struct bytes *key, struct span text);
void encode_otherwise(struct bytes *key, struct span text, unsigned flags);

/* Appends the bytes for a text, by a key's flags. Text that would collate orders as its bytes. */
__attribute__((always_inline)) static inline void encode(struct bytes *key, struct span text,
							 unsigned flags)
{
	const unsigned order = flags & ~(unsigned)(REVERSE | SKIP_BLANKS | SKIP_END_BLANKS | TEXT);
	const size_t first = key->used;

	if (!order)
		encode_bytes(key, text);
	else if (order == NUMERIC)
		encode_decimal(key, text, alphabet.decimal_point, alphabet.thousands_separator);
	else
		encode_otherwise(key, text, flags);
	if (flags & REVERSE)
		reverse_bytes(key, first);
}

/* Appends what -d, -f and -i leave of a text. */
void add_filtered(struct bytes *bytes, struct span text, unsigned flags);
/* From 1 to 12, or 0. */
unsigned month_of(struct span text);

#endif
