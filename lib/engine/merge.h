/* Merges sorted runs on all lanes. Each task writes one stretch of the output. */
#ifndef PSI_ENGINE_MERGE_H
#define PSI_ENGINE_MERGE_H

#include "engine/chunk.h"

/* Where the runs are cut for each task. */
struct psi_merge {
	const struct psi_range *range; /* the output */
	const struct psort_run *runs;
	size_t run_count;
	size_t task_rows;
	size_t tasks;
	size_t *cuts; /* for each task, and then the end: the rows before it in each run */
	unsigned char *cursors; /* memory for each lane */
	struct psi_buffer memory;
};

/*
 * Makes the cuts, from the first four members. It can fail only for lack of memory. Either way the
 * caller frees merge->memory.
 */
int psi_merge_plan(struct psi_merge *merge);

/* What a task has yet to merge of each run, and room to work. */
struct psi_cursor {
	const struct psi_merge *merge;
	struct psort_run *left;
	struct psort_run *pieces;
	size_t *taken;
	size_t *heap;
	struct psi_chunk_memory memory;
};

/* It cannot fail if the lane has had the memory for a chunk of most rows before. */
int psi_cursor_start(struct psi_cursor *cursor, const struct psi_merge *merge, unsigned lane,
		     size_t task, size_t most);
/* Merges the task's next count rows. */
void psi_cursor_merge(const struct psi_cursor *cursor, size_t count, unsigned char *to);

/* Merges runs, whose rows have been vetted, into a range that overlaps none. */
void psi_merge_into(const struct psi_range *range, const struct psort_run *runs, size_t run_count);

#endif
