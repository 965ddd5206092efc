/*
 * A bench is one share of a stream's memory (budget.h): the buffers in which one thread sorts a
 * load or makes a range. A thread takes a free bench for each step. The buffers stay for the next
 * step.
 */
#ifndef PSI_STREAM_BENCH_H
#define PSI_STREAM_BENCH_H

#include "stream/merge.h"
#include "stream/writer.h"

struct psi_bench {
	struct psort_batch batch; /* first, so that psort_batch_free can find the bench */
	struct psort_stream *stream;
	unsigned lane;
	bool in_use;
	bool is_ready; /* it holds a batch that the caller has not finished with */

	struct psi_buffer wide, keys, work;   /* the rows that are sorted, and the sorter's words */
	struct psi_buffer rows, texts;	      /* a range as it is decoded */
	struct psi_buffer stored, page;	      /* what is read from disk, and that unpacked */
	struct psi_buffer probes, probe_keys; /* rows that are widened only to be compared */
	struct psi_buffer cut_keys;	      /* the key bytes of a cut */
	struct psi_kept_row kept; /* a load's bound, or the row that a range carries in */
	struct psi_writer writer;
	struct psi_claim claim;
};

/* Frees the bench's buffers. The bench can still be used. */
void psi_bench_clear(struct psi_bench *bench);

/*
 * Makes room to sort count rows, and returns the array for their positions, or NULL. The word
 * before the array is free too, for a row that a range carries in.
 */
uint64_t *psi_bench_work(struct psi_bench *bench, const struct psi_store *store, size_t count);
/*
 * Takes the positions of sorted wide rows. Of each group that ties, it keeps the first position,
 * and combines the later rows into that row. Returns how many positions are left.
 */
size_t psi_fold_ties(const struct psi_layout *layout, unsigned char *wide, uint64_t *positions,
		     size_t count);

#endif
