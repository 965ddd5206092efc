/* What precedes the first row of the output. */
#ifndef COMMAND_HEADER_H
#define COMMAND_HEADER_H

#include "cli/bytes.h"
#include "io/output.h"

/* Starts zeroed. */
struct held_header {
	struct bytes text;		  /* what has not yet been written of it */
	const struct output *destination; /* without one, the header is dropped */
	bool is_held_whole;		  /* however large it grows */
};

/* It waits for the rows, so that an error leaves no output, unless it grows too large for that. */
void header_add(struct held_header *header, struct span text);
void header_write(struct held_header *header);

#endif
