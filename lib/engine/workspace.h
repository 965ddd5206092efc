/* Memory that is kept from one sort to the next, and the sizes that the engine works in. */
#ifndef PSI_ENGINE_WORKSPACE_H
#define PSI_ENGINE_WORKSPACE_H

#include "executor/context.h"

/* workspace.c gives the values. Tests shrink them, to reach every path with few rows. */
struct psi_tuning {
	size_t lane_rows;     /* the fewest rows that repay waking a lane */
	size_t task_rows;     /* in one task of a scan; a multiple of 64 */
	size_t chunk_bytes;   /* the usual size of a chunk's rows and proxies */
	size_t buffers_bytes; /* for all of a lane's buffers in a split */
	size_t block_bytes;   /* the most for one of those buffers: a power of two */
	size_t buckets;	      /* the most in one split */
	size_t lane_bytes;    /* the most for a chunk's rows and proxies */
	size_t scratch_bytes; /* for each lane; rows that do not fit are split in place */
};

extern const struct psi_tuning psi_usual_tuning;
/* For a workspace that is not kept. Touching new scratch costs more than splitting in place. */
extern const struct psi_tuning psi_one_sort_tuning;

enum { PSI_HELD_EVENTS = 32 };

struct psi_lane {
	struct psi_buffer chunk;
	struct psi_buffer split; /* for a split that the lane makes alone, within a larger one */
	size_t event_count;
	struct psort_event events[PSI_HELD_EVENTS]; /* not yet shown to the observer */
};

/* Starts zeroed, and has one lane. It serves one sort at a time; any other does without it. */
struct psi_workspace {
	atomic_bool taken;
	unsigned helper_count;
	struct psi_lane *helpers;
	struct psi_buffer shared; /* for a step that the lanes take together */
	struct psi_lane first;
};

static inline struct psi_lane *psi_workspace_lane(struct psi_workspace *workspace, unsigned index)
{
	return index ? &workspace->helpers[index - 1] : &workspace->first;
}

/* Makes room for so many lanes, and returns their number, which is less without memory. */
unsigned psi_workspace_widen(struct psi_workspace *workspace, const struct psi_allocator *allocator,
			     unsigned lanes);
/* Frees the memory. The workspace can be used again afterwards. */
void psi_workspace_free(struct psi_workspace *workspace);

#endif
