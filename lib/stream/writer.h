/* Writes sorted rows as a part of a run. */
#ifndef PSI_STREAM_WRITER_H
#define PSI_STREAM_WRITER_H

#include "stream/run.h"

/* Starts zeroed, and keeps its memory from one part to the next. */
struct psi_writer {
	struct psi_store *store;
	struct psi_sizes sizes;
	bool on_disk;
	struct psi_measures measures;
	size_t promised_bytes; /* its part of the store's, which it gives up as it takes them */

	struct psi_buffer blocks, index, directory, plain;
	size_t blocks_used, index_used, segment_rows, segments;
};

void psi_writer_begin(struct psi_writer *writer, struct psi_store *store, struct psi_sizes sizes,
		      bool on_disk);
/* The rows need not stay. Each call starts a new block. */
int psi_writer_add(struct psi_writer *writer, const struct psi_view *view);
/* Takes the result so far. *part is NULL after an error, and for no rows. */
int psi_writer_end(struct psi_writer *writer, int err, struct psi_part **part);
void psi_writer_free(struct psi_writer *writer);

#endif
