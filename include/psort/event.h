/* What a driver tells its observer. A lane is one thread's place in a sort. */
#ifndef PSORT_EVENT_H
#define PSORT_EVENT_H

#include <stddef.h>
#include <stdint.h>

/* Later versions may add phases: ignore those that you do not know. */
enum psort_phase {
	PSORT_PHASE_LOOK = 1,	 /* checking for runs that are in order already */
	PSORT_PHASE_SPLIT,	 /* sampling, classifying or scattering rows */
	PSORT_PHASE_SORT,	 /* sorting a chunk on the lane itself */
	PSORT_PHASE_ENCODE,	 /* encoding one message of a chunk */
	PSORT_PHASE_SEND,	 /* sending that message */
	PSORT_PHASE_WORKER_SORT, /* as long as the worker says, and ending as its reply arrives */
	PSORT_PHASE_RECEIVE,	 /* waiting for the reply, reading it and checking it */
	PSORT_PHASE_PLACE,	 /* moving rows to their final place */
	PSORT_PHASE_RETRY,	 /* an attempt that failed; the chunk will be sent again */
	PSORT_PHASE_SPILL,	 /* a stream writes rows; its progress is of all pushed so far */
	PSORT_PHASE_MERGE	 /* a stream merges runs; its progress is of the last pass */
};

#define PSORT_NO_CHUNK SIZE_MAX

/* One finished step. It belongs to the library, and holds until the observer returns. */
struct psort_event {
	size_t size; /* of this struct, as the library knows it */
	enum psort_phase phase;
	unsigned worker;   /* the lane, and with a transport its worker; from 0 */
	size_t chunk;	   /* where the chunk starts in the sorted array, or PSORT_NO_CHUNK */
	size_t rows;	   /* in the chunk, or in the stripe that the step covered */
	size_t bytes;	   /* encoded, sent, received or spilled; else 0 */
	uint64_t start_ns; /* CLOCK_MONOTONIC */
	uint64_t end_ns;
	size_t rows_done; /* never falls, and reaches rows_total if the job succeeds */
	size_t rows_total;
	void *context;	    /* the request's */
	const char *reason; /* for a retry, what went wrong; else NULL */
};

#endif
