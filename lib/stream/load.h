/* Turns a load of rows into runs. */
#ifndef PSI_STREAM_LOAD_H
#define PSI_STREAM_LOAD_H

#include "stream/repeats.h"
#include "stream/state.h"

struct psi_load {
	struct psort_stream *stream;
	struct psi_bench *bench;
	struct psi_run *placeholder; /* the load's runs are listed before this one */
	size_t held_bytes; /* that the tray or the feed holds for the load's rows and texts */
	size_t weight_max; /* of what is on the bench */
	bool hashes;	   /* it looks for repeats before it sorts */
	uint64_t start_ns;

	/* On the bench. */
	unsigned char *wide; /* its rows: the bench's own, or a tray's */
	size_t count, text_bytes, key_bytes;
	size_t rows_seen; /* count, and the rows that were dropped or folded */
	struct psi_repeats repeats;

	size_t rows_kept, weight_kept; /* in all its runs */
};

/* The first two need the stream's lock. */

/* What a load should weigh now, with its texts. */
size_t psi_load_weight(const struct psort_stream *stream);
void psi_load_begin(struct psi_load *load, struct psort_stream *stream, struct psi_bench *bench,
		    struct psi_run *placeholder, size_t held_bytes);
/* Takes vetted rows. It copies the rows but not their texts, which must stay until psi_load_end. */
int psi_load_add(struct psi_load *load, const unsigned char *rows, size_t count);
int psi_load_end(struct psi_load *load);
/*
 * Adds rows that are the whole load, and ends it. It may use them where they lie, and change them.
 */
int psi_load_all(struct psi_load *load, unsigned char *rows, size_t count, size_t text_bytes);

#endif
