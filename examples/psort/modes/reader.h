/* Feeds the inputs to the stream, on its lanes. */
#ifndef COMMAND_READER_H
#define COMMAND_READER_H

#include "modes/job.h"

/* Any of the functions may be NULL. */
struct reading {
	const char *step;    /* for the progress bar */
	size_t bytes_max;    /* of a block, if it should be less than the stream asks for */
	bool is_hasty;	     /* it takes what a pipe has at once */
	bool parses_in_turn; /* so that convert sees all rows in their order */
	/*
	 * Returns the rows for the stream, given those that were just parsed. It may return none.
	 */
	struct psort_run (*convert)(void *context, unsigned lane, struct block *block);
	/* Sees each block last, one at a time and in their order. */
	void (*conclude)(void *context, unsigned lane, struct block *block);
	void *context;
};

void read_inputs(struct job *job, const struct reading *reading);

#endif
