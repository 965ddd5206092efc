/* One sort in progress, as the engine's stages share it: its lanes, its failure and its events. */
#ifndef PSI_ENGINE_STATE_H
#define PSI_ENGINE_STATE_H

#include "engine/workspace.h"
#include "os/error.h"
#include "sort/chunk.h"

/* Moving this many bytes costs about as much as sorting a row of the cheapest kind. */
enum { PSI_ROW_COST_BYTES = 128 };

struct psi_sort;

/* A way to sort chunks somewhere other than on the lane. */
struct psi_chunk_sorter {
	/* Refuses rows that it could never sort. It sees every row before any moves. */
	int (*vet)(void *context, const struct psi_order *order, const unsigned char *rows,
		   size_t first, size_t count);
	/*
	 * Fills the start of work, two words a row, with the chunk's stable order and returns 0, or
	 * returns -errno, or returns how many pieces a chunk that is too large must be split into.
	 */
	int (*sort)(void *context, struct psi_sort *sort, unsigned lane,
		    const struct psi_chunk *chunk, size_t rank, uint64_t *work);
	void *context;
	size_t chunk_rows; /* the size that suits it */
};

/* Where and how a sort runs. Any of it may be zero. */
struct psi_setting {
	struct psi_context context; /* with 0 lanes: the default, in a pool of the sort's own */
	struct psi_workspace *workspace;
	const struct psi_tuning *tuning;
	const struct psi_chunk_sorter *sorter;
	void *job_context; /* for its events */
};

struct psi_sort {
	struct psi_setting setting; /* with a workspace and a stop */
	const struct psi_tuning *tuning;
	struct psi_pool *own_pool;
	atomic_bool own_stop;
	atomic_bool failed;
	int cancel_state;
	size_t rows_total;
	size_t rows_done;
	struct psi_workspace own_workspace;
	struct psi_result failure; /* the first */
};

/* One thread calls both. The end returns the first failure, -ECANCELED or 0. */
void psi_sort_begin(struct psi_sort *sort, const struct psi_setting *setting, size_t rows_total);
int psi_sort_end(struct psi_sort *sort);

/* The sort's context, with as many lanes as this many rows of the cheapest kind keep busy. */
struct psi_context psi_sort_context(struct psi_sort *sort, size_t rows);

static inline struct psi_lane *psi_lane_of(const struct psi_sort *sort, unsigned lane)
{
	return psi_workspace_lane(sort->setting.workspace, lane - sort->setting.context.lane);
}

/* If err is not 0, stops the sort with err and this thread's message, and returns true. */
bool psi_stop_on(struct psi_sort *sort, int err);

/* Whether the sort has failed or been cancelled. */
static inline bool psi_stopped(const struct psi_sort *sort)
{
	return *sort->setting.context.stop;
}

/* The time, or 0 if nobody observes. */
static inline uint64_t psi_event_clock(const struct psi_sort *sort)
{
	return sort->setting.context.observer ? psi_now_ns() : 0;
}

/* Has the observer, if any, see the event soon. An end_ns of 0 means now. */
void psi_report(struct psi_sort *sort, struct psort_event event);
/* Shows the events that the lanes hold back. No lane may be at work. */
void psi_show_held_events(struct psi_sort *sort);

/* A seed that the author of the input cannot know. */
uint64_t psi_secret_seed(const struct psi_sort *sort);

#endif
