/*
 * Each of sort's orders, as a function from text to bytes that sort in that order. No result is a
 * prefix of another, so keys can follow each other. None has a zero, which the library would have
 * to escape, and so 256 less each byte gives the reverse order.
 */
#ifndef COMMAND_ENCODE_H
#define COMMAND_ENCODE_H

#include "cli/bytes.h"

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

/* Appends the bytes for a text, by a key's flags. */
void encode(struct bytes *key, struct span text, unsigned flags, struct scratch *scratch);
/* What -d, -f and -i leave of a text. It may lie in filtered. */
struct span filter_text(struct span text, unsigned flags, struct bytes *filtered);
/* From 1 to 12, or 0. */
unsigned month_of(struct span text);

#endif
