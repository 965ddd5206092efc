/*
 * Runs of rows in the file. A row is stored with its texts after it. In place of each pointer it
 * has one more than the text's length, or 0 for NULL.
 */
#ifndef PSI_STREAM_RUN_H
#define PSI_STREAM_RUN_H

#include "stream/file.h"
#include "stream/layout.h"

#include <psort/merge.h>

struct psi_stored_run {
	struct psi_chain start;
	uint64_t bytes;
	uint64_t rows;
	size_t largest; /* row, with its texts */
};

/* Appends rows to the run that the writer has begun. It gives up once stop is raised. */
int psi_store_rows(struct psi_file *file, struct psi_writer *writer,
		   const struct psi_layout *layout, struct psort_run rows,
		   struct psi_stored_run *run, const atomic_bool *stop);

/* The part of a run that is in memory. */
struct psi_window {
	struct psort_run left; /* the rows that have yet to be taken */
	uint64_t rows_beyond;
	size_t rows_loaded; /* by the last refill */
	struct psi_reader reader;
	unsigned char *bytes; /* as the file has them */
	size_t room;
	size_t filled;
	size_t decoded;
	unsigned char *rows; /* with their pointers; the same as bytes, if they have none */
	size_t row_room;
};

/* The least memory for a window on the run. */
size_t psi_window_need(const struct psi_file *file, const struct psi_layout *layout,
		       const struct psi_stored_run *run);
/* Makes an empty window in so many bytes, which are a multiple of 64. */
struct psi_window psi_window_on(const struct psi_layout *layout, const struct psi_stored_run *run,
				unsigned char *memory, size_t bytes);
/* Reads on. The rows that are left move, and those that were taken lose their texts. */
int psi_window_refill(struct psi_window *window, struct psi_file *file,
		      const struct psi_layout *layout);

#endif
