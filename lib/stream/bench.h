/* A bench is one share of a stream's memory, in which a thread sorts a load or makes a range. */
#ifndef PSI_STREAM_BENCH_H
#define PSI_STREAM_BENCH_H

#include "stream/merge.h"
#include "stream/writer.h"

struct psi_bench {
	struct psort_batch batch; /* first, so that a batch leads to its bench */
	struct psort_stream *stream;
	unsigned lane;
	bool in_use;
	bool is_ready; /* its batch awaits a pull */

	struct psi_buffer wide, keys, work; /* the rows that are sorted, and the sorter's words */
	struct psi_buffer rows, texts;	    /* a range as it is decoded */
	struct psi_buffer stored, page;	    /* what is read from disk, and that unpacked */
	struct psi_buffer probes, probe_keys, cut_keys;
	struct psi_kept_row kept; /* a load's bound, or the row that a range carries in */
	struct psi_writer writer;
	struct psi_claim claim;
};

/* Frees its memory. It can then be used again. */
void psi_bench_clear(struct psi_bench *bench);

/*
 * Makes room to sort so many rows, and returns the place for their positions, or NULL. There is a
 * free word before that.
 */
uint64_t *psi_bench_work(struct psi_bench *bench, const struct psi_store *store, size_t count);
/* Folds each row of a sorted view into the first that it ties with. Returns how many are left. */
size_t psi_fold_ties(const struct psi_layout *layout, unsigned char *wide, uint64_t *positions,
		     size_t count);

#endif
