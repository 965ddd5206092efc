/*
 * Each of sort's orders, as a function from text to bytes that sort in that order. No result is a
 * prefix of another, so keys can follow each other. None has a zero, which the library would have
 * to escape, and so 256 less each byte gives the reverse order.
 *
 * Text in a locale is the exception. It is "collated": its order is that of strcoll, and no bytes
 * give that, as glibc's strxfrm disagrees with its strcoll on texts such as "1 A" and "1a". The
 * bytes of a collated text are therefore rough. They stand for its letters and digits, without
 * case, accents or punctuation. Where they differ they give the right order, and where they tie
 * compare_texts must decide. So a row's key bytes must stop after its first collated text, and a
 * comparator must compare that text and all that follows it.
 */
#ifndef COMMAND_ENCODE_H
#define COMMAND_ENCODE_H

#include "cli/bytes.h"
#include "cli/keydef.h"
#include "keys/alphabet.h"

#include <stdint.h>

/* Memory for the steps on the way. Starts zeroed. */
struct scratch {
	struct bytes cell;
	struct bytes filtered;
	struct bytes string;
	struct bytes weights;
};

void scratch_free(struct scratch *scratch);

/* What decides the order of -R. */
extern uint64_t shuffle_seed[2];

/* Whether a key with these flags is collated, and so needs a comparator. */
static inline bool is_collated(unsigned flags)
{
	return alphabet.collates && !(flags & (ANY_NUMBER | MONTH | RANDOM | VERSION));
}

/* Appends the bytes for a text that orders as its bytes do. */
void encode_bytes(struct bytes *key, struct span text);
/* Appends the bytes for a text, by a key's flags. They are rough if the key is collated. */
void encode(struct bytes *key, struct span text, unsigned flags, struct scratch *scratch);
/*
 * The exact order of two texts under any key's flags, -r included: less than zero, zero or more.
 * Runs on any thread, and reads nothing outside the texts. It is fastest for a collated key without
 * -d, -f and -i. For other keys it filters or encodes both texts on every call, which a caller can
 * avoid by keeping the result of filter_text or of encode.
 */
int compare_texts(struct span a, struct span b, unsigned flags);
/* What -d, -f and -i leave of a text. It may lie in filtered. */
struct span filter_text(struct span text, unsigned flags, struct bytes *filtered);
/* From 1 to 12, or 0. */
unsigned month_of(struct span text);

#endif
