/* A group whose ranks are threads. Each gives a stream its share of a trial's rows, and keeps what
 * it gets. */
#ifndef TESTS_RANKS_H
#define TESTS_RANKS_H

#include "support/trial.h"

#include <pthread.h>

enum setback {
	NO_SETBACK,
	CANCELS,
	FREES_EARLY,
	LACKS_MEMORY,
	GARBLES,
	HAS_OTHER_LIMIT,
	LOSES_THE_LINK
};

struct rank {
	struct ranks *all;
	unsigned number;
	size_t first, end; /* its rows of the input */
	bool is_source;	   /* and they are in order */
	enum setback setback;
	long setback_at; /* the allocation or the exchange, from 1. All ranks lose the link at once.
			  */

	/* Of the last run. */
	int err;
	char message[200];
	struct entry *rows; /* without their texts, which have been checked */
	size_t count;
	uint64_t text_bytes, rows_before, text_bytes_before;
	size_t bytes_sent;
	long exchanges;
	atomic_long allocations, blocks;
	bool had_setback;

	/* Its own business. */
	struct psort_stream *stream;
	pthread_t thread;
	const struct iovec *out;
	size_t given;
};

struct ranks {
	struct trial *trial;
	struct rank *each;
	unsigned count;
	unsigned lanes;
	bool asks_place; /* by psort_stream_exchange */
	pthread_barrier_t barrier;
};

/* Shares out the rows evenly. A rank has a source if the trial has as many inlets, and its own is
 * one. */
void ranks_init(struct ranks *ranks, struct trial *trial, unsigned count);
void ranks_free(struct ranks *ranks);
/* Returns how many ranks failed. If none has, it sets the trial's complaint unless the output is
 * right. */
unsigned ranks_run(struct ranks *ranks);

#endif
