/*
 * A run is sorted rows, in the arena or on disk. A merge must cut many runs at one key without
 * reading them, and in bounded memory. So a run is a small tree, and only its top stays in memory:
 *
 *	run -> part -> part -> ...	A part is what one lane wrote at one time.
 *	         |
 *	     directory			It lists the part's segments.
 *	      /     \
 *	segment     segment: | block | block | ... | index |
 *
 * The index has an entry for each block, with the block's first row: its fence. The block itself
 * holds only the rows after that, so no row is stored twice. A row that is too long for a block
 * is a fence with an empty block, and ends its segment. Thus only an index can be large, and a
 * merge holds one index of each run.
 *
 * An entry is numbers as coding.h has them: the block's rows, the bytes of their texts and the
 * bytes of its page; on disk also its stored bytes and, in eight bytes, its checksum. The fence
 * follows. The format is private to one process.
 */
#ifndef PSI_STREAM_RUN_H
#define PSI_STREAM_RUN_H

#include "stream/coding.h"
#include "stream/store.h"

#include <psort/merge.h>

/* A address in the arena is an address. */
struct psi_segment_entry {
	uint64_t address;
	size_t blocks_bytes; /* as stored */
	struct psi_page index;
	size_t rows;
};

struct psi_part {
	struct psi_part *previous, *next;
	bool on_disk;
	uint64_t number;  /* of the range that it was made from */
	uint64_t address; /* of its directory, which is never packed */
	size_t segments;
	uint64_t checksum;
};

/* Totals and greatest sizes, of a part or of a whole run. */
struct psi_measures {
	uint64_t rows;
	uint64_t bytes;	     /* as stored */
	uint64_t page_bytes; /* before they were packed */
	uint64_t text_bytes;
	uint64_t arena_bytes; /* of the stored ones, those in the arena */
	size_t block_weight;
	size_t block_rows;
	size_t index_bytes;
};

enum psi_run_state { PSI_RUN_AWAITED, PSI_RUN_READY, PSI_RUN_MERGING };

/* The rows of psort_stream_add_source. Their run gains a part each time that they are fetched. */
struct psi_source {
	int (*next)(const void **rows, size_t *count, void *context);
	void *context;
	struct psort_run lent; /* and not yet fetched */
	size_t calls;	       /* the most that the next fetch makes */
	bool fetching;
	atomic_bool ended;
	atomic_size_t waiting_parts;
};

/* A stream's runs are a list, in the order that gives ties their order. */
struct psi_run {
	struct psi_run *previous, *next;
	enum psi_run_state state;
	struct psi_part *first_part, *last_part;
	struct psi_measures measures;
	struct psi_source source; /* if its next is set */
};

/* Puts the part, if any, in its position by its number. */
void psi_run_add(struct psi_run *run, struct psi_part *part, const struct psi_measures *measures);
/* Takes the first part out of the run, if there is one. */
struct psi_part *psi_run_take(struct psi_run *run);
/* Frees the part, and what its directory and its segments from one on take of the arena. */
void psi_part_free(struct psi_store *store, struct psi_part *part, size_t first_segment);
/* Reads the directory of a part on disk, and gives up its room there. */
int psi_part_read_directory(struct psi_store *store, const struct psi_part *part,
			    struct psi_buffer *directory);
/* Reads the index of a segment on disk. */
int psi_segment_read_index(struct psi_store *store, const struct psi_segment_entry *entry,
			   struct psi_buffer *index);
/* Gives up a segment's room. */
void psi_segment_give(struct psi_store *store, const struct psi_segment_entry *entry, bool on_disk);
void psi_run_free(struct psi_store *store, struct psi_run *run);

struct psi_block_entry {
	size_t rows;
	size_t text_bytes;
	struct psi_page page;
	const unsigned char *fence;
};

/* Reads an entry up to its fence. */
PSI_INLINE struct psi_block_entry psi_block_entry_at(const unsigned char *at, bool on_disk)
{
	struct psi_block_entry entry = { psi_get_number(&at) };

	if (entry.rows) {
		entry.text_bytes = psi_get_number(&at);
		entry.page.stored_bytes = entry.page.bytes = psi_get_number(&at);
	}
	if (entry.rows && on_disk) {
		entry.page.stored_bytes = psi_get_number(&at);
		entry.page.checksum = psi_load64(at);
		at += sizeof(uint64_t);
	}
	entry.fence = at;
	return entry;
}

#endif
