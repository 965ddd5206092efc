/* Writes sorted rows as a part of a run: psi_writer_begin, any number of adds, psi_writer_end. */
#ifndef PSI_STREAM_WRITER_H
#define PSI_STREAM_WRITER_H

#include "stream/run.h"

/* Starts zeroed, and keeps its memory from one part to the next. */
struct psi_writer {
	struct psi_store *store;
	struct psi_sizes sizes;
	bool on_disk;
	struct psi_measures measures;
	size_t promised_bytes; /* of the arena, reserved for this part and not yet taken */

	struct psi_buffer blocks, index; /* of the segment that is being built */
	struct psi_buffer directory;	 /* of the segments that are stored */
	struct psi_buffer plain;	 /* one block, before it is packed */
	size_t blocks_used, index_used, segment_rows, segments;
};

void psi_writer_begin(struct psi_writer *writer, struct psi_store *store, struct psi_sizes sizes,
		      bool on_disk);
/* Copies the rows, which follow those added before. Each call starts a new block. */
int psi_writer_add(struct psi_writer *writer, const struct psi_view *view);
/* Whether rows that are already encoded can be a block of this part, unchanged. */
bool psi_writer_takes_coded(const struct psi_writer *writer, const struct psi_coded_rows *block);
/* Adds a block that psi_writer_takes_coded has accepted, with the row before it as its fence. */
int psi_writer_add_coded(struct psi_writer *writer, const unsigned char *fence,
			 const struct psi_coded_rows *block);
/*
 * Instead of being written, a part on disk may adopt segments that are already there. The caller
 * then passes each entry of their indices to psi_writer_measure, which adds it to the part's
 * measures.
 */
int psi_writer_adopt(struct psi_writer *writer, const struct psi_segment_entry *entry);
void psi_writer_measure(struct psi_writer *writer, const struct psi_block_entry *entry,
			size_t fence_text_bytes);
/*
 * Must follow every begin. If err is set, it discards what was written, and returns err. *part is
 * NULL after any error, and if there were no rows.
 */
int psi_writer_end(struct psi_writer *writer, int err, struct psi_part **part);
void psi_writer_free(struct psi_writer *writer);

#endif
