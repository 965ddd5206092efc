/*
 * A cursor walks the fences of one run, for the claims of a merge. It reads directories and indices
 * but no block, and takes the run's parts as it goes.
 */
#ifndef PSI_STREAM_CURSOR_H
#define PSI_STREAM_CURSOR_H

#include "stream/run.h"

/*
 * A segment whose index is in memory. Cursors, open blocks and ranges are its users, and the last
 * to let go frees its room.
 */
struct psi_segment {
	struct psi_segment *next; /* in the run; set by the claim that spans both */
	atomic_uint users;
	bool on_disk;
	struct psi_segment_entry entry;
	const unsigned char *index;
	struct psi_buffer memory; /* holds the index, if that was read from disk */
};

/* Where one block's entry is. */
struct psi_spot {
	struct psi_segment *segment;
	const unsigned char *entry;
	size_t offset; /* of its block, in the segment */
};

/* What the cursors of one merge share. */
struct psi_cursors {
	struct psi_store *store;
	pthread_mutex_t lock;	  /* guards the parts of sources, and the merge's turns */
	atomic_size_t held_bytes; /* of the indices that have been read, and of the heads' keys */
};

struct psi_cursor {
	struct psi_run *run;
	struct psi_part *part;
	size_t next_segment;
	struct psi_buffer directory; /* of a part on disk */

	/* The head is the next fence. The cursor is a user of its segment. */
	struct psi_spot head;
	struct psi_block_entry block;
	const unsigned char *after; /* the entry after the head's */
	size_t fence_text_bytes;
	unsigned char *row, *wide; /* room for the fence; wide is NULL at the end */
	struct psi_buffer keys;
};

enum { PSI_SOURCE_IS_DRY = 1 };

/*
 * Moves to the first fence, or to the next. Returns 0, also at the end, or -errno. It returns
 * PSI_SOURCE_IS_DRY if the run is a source that needs a fetch; the call is then repeated after
 * that.
 */
int psi_cursor_advance(struct psi_cursors *cursors, struct psi_cursor *cursor);
/* Frees the head's key bytes. The head must not be compared until the next advance. */
void psi_cursor_drop_keys(struct psi_cursors *cursors, struct psi_cursor *cursor);
void psi_cursor_free(struct psi_cursors *cursors, struct psi_cursor *cursor);
/* Takes NULL. */
void psi_segment_release(struct psi_cursors *cursors, struct psi_segment *segment);

#endif
