/* Walks the fences of one run, and uses the run up as it goes. It reads no block. */
#ifndef PSI_STREAM_CURSOR_H
#define PSI_STREAM_CURSOR_H

#include "stream/run.h"

/* A segment whose index is in memory. Its room is given back when its last user lets go. */
struct psi_segment {
	struct psi_segment *next; /* set by the range that needs both */
	atomic_uint users;
	bool on_disk;
	struct psi_segment_entry entry;
	const unsigned char *index;
	struct psi_buffer memory;
};

/* An entry of an index. */
struct psi_spot {
	struct psi_segment *segment;
	const unsigned char *entry;
	size_t offset; /* of its block, in the segment */
};

/* What the cursors of one merge share. */
struct psi_cursors {
	struct psi_store *store;
	pthread_mutex_t lock;	  /* for the parts of sources */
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
	const unsigned char *after; /* its entry */
	size_t fence_text_bytes;
	unsigned char *row, *wide; /* room for the fence; wide is NULL at the end */
	struct psi_buffer keys;
};

enum { PSI_SOURCE_IS_DRY = 1 };

/* Moves to the first fence or the next. Returns 0, -errno, or that a fetch must come first. */
int psi_cursor_advance(struct psi_cursors *cursors, struct psi_cursor *cursor);
/* The head cannot be compared after this. */
void psi_cursor_drop_keys(struct psi_cursors *cursors, struct psi_cursor *cursor);
void psi_cursor_free(struct psi_cursors *cursors, struct psi_cursor *cursor);
/* Takes NULL. */
void psi_segment_release(struct psi_cursors *cursors, struct psi_segment *segment);

#endif
