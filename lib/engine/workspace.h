/*
 * Threads and memory, which a driver keeps between sorts, and the sizes that the engine works in.
 */
#ifndef PSI_ENGINE_WORKSPACE_H
#define PSI_ENGINE_WORKSPACE_H

#include "os/memory.h"
#include "os/team.h"

#include <psort/event.h>

/* A stream shrinks these to its budget, and tests do to reach every path with few rows. */
struct psi_tuning {
	size_t lane_rows;     /* that repay a lane's wake-ups */
	size_t task_rows;     /* in one task of a scan; a multiple of 64 */
	size_t chunk_bytes;   /* for a chunk's rows and work, which should stay in L2 */
	size_t buffers_bytes; /* for a lane's buffers in a split, likewise */
	size_t block_bytes;   /* the most for one of those buffers: a power of two */
	size_t buckets;	      /* the most in one split */
	size_t lane_bytes;    /* the most for a chunk's rows and work */
	size_t scratch_bytes; /* for each lane, beside an eighth of the array; else it is split in
				 place */
};

extern const struct psi_tuning psi_usual_tuning;
/* For a workspace that is not kept. Touching new scratch costs more than splitting in place. */
extern const struct psi_tuning psi_one_sort_tuning;

enum { PSI_HELD_EVENTS = 32 };

struct psi_lane {
	struct psi_buffer chunk;
	struct psi_buffer split; /* for one that it makes alone, within another */
	size_t event_count;
	struct psort_event events[PSI_HELD_EVENTS]; /* not yet shown to the observer */
};

/* Starts zeroed. */
struct psi_workspace {
	struct psi_pool *pool; /* NULL: a sort starts the threads that it needs */
	struct psi_lane *lanes;
	unsigned lane_count;
	struct psi_buffer shared; /* for a step that the lanes take together */
	atomic_size_t *touched;	  /* as a team's */
};

/* If a thread cannot start, the workspace has fewer lanes. */
int psi_workspace_start(struct psi_workspace *workspace, unsigned lanes);
void psi_workspace_free(struct psi_workspace *workspace);

#endif
