/* Merges runs, in the file or in memory, a step at a time. */
#ifndef PSI_STREAM_MERGE_H
#define PSI_STREAM_MERGE_H

#include "engine/state.h"
#include "stream/run.h"

enum { PSI_MERGED_MAX_RUNS = 512 };

/* The caller sets the first three, and zeroes the rest. */
struct psi_merger {
	const struct psi_layout *layout;
	struct psi_file *file;
	bool unique; /* no run has ties, and the merge is to have none */
	struct psi_window *windows;
	struct psort_run *pieces;
	size_t *taken; /* from each window, and as many words to spare */
	size_t count;
	unsigned char *out;
	size_t out_rows;
	uint64_t rows_left;
	struct psort_run merged; /* by the last step; they hold until the next */
};

/* The part of a merge's memory that its windows may take. */
static inline size_t psi_windows_share(size_t bytes)
{
	return bytes / 3 * 2;
}

/* These start a merge in so much memory, which is aligned to 64 bytes. */
int psi_merge_stored(struct psi_merger *merger, const struct psi_stored_run *runs, size_t count,
		     unsigned char *memory, size_t bytes);
int psi_merge_loaded(struct psi_merger *merger, const struct psort_run *runs, size_t count,
		     unsigned char *memory, size_t bytes);
/* Merges at least one more row, of those that are left. */
int psi_merge_step(struct psi_merger *merger, const struct psi_setting *setting);
void psi_merger_free(struct psi_merger *merger);

#endif
