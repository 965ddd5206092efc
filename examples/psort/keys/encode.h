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
#include "keys/short.h"

#include <stdint.h>

/* What decides the order of -R. */
extern uint64_t shuffle_seed[2];

static inline bool is_collated(unsigned flags)
{
	return alphabet.collates && !(flags & (ANY_NUMBER | MONTH | RANDOM | VERSION));
}

/* Appends the bytes for a text, by a key's flags. Text that would collate orders as its bytes. */
void encode(struct bytes *key, struct span text, unsigned flags);

/* The same in the manner of short.h. */
ALWAYS_INLINE unsigned char *encode_short(unsigned char *to, struct span text,
					  const unsigned char *limit, unsigned flags)
{
	const unsigned order = flags & ~(unsigned)(REVERSE | SKIP_BLANKS | SKIP_END_BLANKS | TEXT);
	struct short_number read;

	if (order != NUMERIC)
		return order ? NULL : put_short_text(to, text, limit, flags & REVERSE);
	text.at = skip_blanks(text);
	to = put_short_number(to, text, limit, alphabet.decimal_point, flags & REVERSE, &read);
	return read.digits + read.whole < text.end &&
			       read.digits[read.whole] == alphabet.thousands_separator ?
		       NULL :
		       to;
}

/* Appends what -d, -f and -i leave of a text. */
void add_filtered(struct bytes *bytes, struct span text, unsigned flags);
/* From 1 to 12, or 0. */
unsigned month_of(struct span text);

#endif
