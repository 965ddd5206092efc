/* The engine: look, split, sort the chunks, place. Every sort in the library is one psi_sort. */
#ifndef PSI_ENGINE_ENGINE_H
#define PSI_ENGINE_ENGINE_H

#include "order/order.h"
#include "os/error.h"
#include "os/memory.h"
#include "os/pool.h"

#include <psort/event.h>

#include <stdatomic.h>

/* The most rows in one chunk. Its two arrays of words then take 2 MiB. */
enum { PSI_CHUNK_MAX_ROWS = 1 << 17 };

/* Threads and memory, which a driver keeps between sorts. Starts zeroed. */
struct psi_workspace {
	struct psi_pool *pool; /* NULL: a sort starts the threads that it needs */
	struct psi_buffer scratch;
	struct psi_buffer buckets;
	struct psi_buffer *lane_words; /* one for each lane */
	unsigned lane_count;
};

int psi_workspace_start(struct psi_workspace *workspace, unsigned lanes);
void psi_workspace_free(struct psi_workspace *workspace);

struct psi_sort;

struct psi_chunk {
	const unsigned char *rows;
	size_t count;
	size_t place; /* of its first row in the sorted array */
};

/* A way to sort chunks somewhere other than on the lane. */
struct psi_chunk_sorter {
	/* Refuses rows that it could never sort. It sees every row before any moves. */
	int (*vet)(void *context, const struct psi_order *order, const unsigned char *rows,
		   size_t first, size_t count);
	/*
	 * Fills positions with the chunk's stable order and returns 0, or returns -errno, or
	 * returns how many pieces a chunk that is too large must first be split into.
	 */
	int (*sort)(void *context, struct psi_sort *sort, unsigned lane,
		    const struct psi_chunk *chunk, uint64_t *positions);
	void *context;
	size_t chunk_rows; /* the size that suits it */
};

struct psi_observer {
	void (*observe)(const struct psort_event *event, void *context);
	void *context;
	void *job_context;
};

/* What is asked for. The order has been checked. */
struct psi_request {
	void *rows;
	size_t count;
	const struct psort_order *order;
	int (*plain_compare)(const void *, const void *); /* stands in for the order's */
	size_t *indices;				  /* as psort_argsort */
	size_t limit; /* if not 0, only so many rows need to be in order */
	size_t parts; /* if not 0, rows need only be in the right one of so many equal parts */
	struct psi_workspace *workspace;       /* may be NULL */
	const struct psi_chunk_sorter *sorter; /* may be NULL */
	const atomic_bool *cancelled;	       /* may be NULL */
	struct psi_observer observer;
};

int psi_sort(const struct psi_request *request);

/* For chunk sorters. */

const struct psi_order *psi_sort_order(const struct psi_sort *sort);
/* Whether the sort has failed or been cancelled. */
bool psi_stopped(const struct psi_sort *sort);
/* The time, or 0 if nobody observes. */
uint64_t psi_event_clock(const struct psi_sort *sort);
/* Completes the event, taking now for an end_ns of 0, and shows it to the observer if any. */
void psi_report(struct psi_sort *sort, struct psort_event event);

#endif
