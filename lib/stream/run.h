/*
 * A run is sorted rows, in the arena or on disk.
 *
 * The plain format is one row after another. But such a run can only be read from its start, so
 * only one thread could merge it. For many threads to share a merge, we must cut all runs at one
 * key without reading them. An index in memory would allow that, but would grow with the input. So
 * a run is a small tree, of which only the top stays in memory:
 *
 *	run -> part -> part -> ...	A part is what one lane wrote at one time.
 *	         |
 *	     directory			An array of struct psi_segment_entry.
 *	      /     \
 *	segment     segment:  | block | block | ... | index |
 *
 *	index:  | entry | entry | ... |		one for each block
 *	entry:  | rows | text bytes | page bytes | stored bytes | checksum | fence |
 *	               <--- only if rows > 0 ----------------------------->
 *	                                         <---- only on disk ------>
 *
 * - A segment is the unit that is written and freed. It is contiguous, in the arena or in one file.
 * - A block is a few consecutive rows, as coding.h encodes them. It is the unit that is decoded.
 * - A fence is the first row of a block. It is stored in the index, and the block has only the rows
 *   after it, so no row is stored twice. An entry's numbers do not count the fence.
 * - A page is the bytes of one block or one index: the unit that is packed and checksummed
 *   (store.h).
 *
 * The checksum takes 8 bytes, and the other numbers are those of coding.h. A row that is too long
 * for a block becomes a fence with an empty block. If it is too long for an index too, it has a
 * segment to itself. So blocks are always small, only an index can be large, and a merge holds just
 * one index of each run.
 *
 * A run is read once, and gives up its room as it goes. The format never leaves the process, but
 * for the blocks that ranks send each other (outbox.h).
 */
#ifndef PSI_STREAM_RUN_H
#define PSI_STREAM_RUN_H

#include "stream/coding.h"
#include "stream/store.h"

#include <psort/merge.h>

/* Where a segment lies. An address is a pointer into the arena, or one that disk.h gave. */
struct psi_segment_entry {
	uint64_t address;
	size_t blocks_bytes;   /* as stored */
	struct psi_page index; /* which follows the blocks */
	size_t rows;	       /* with the fences */
};

struct psi_part {
	struct psi_part *previous, *next;
	bool on_disk;
	uint64_t number;  /* of the range that it was made from, or 0 */
	uint64_t address; /* of its directory, which is never packed */
	size_t segments;
	uint64_t checksum; /* of the directory, on disk */
};

/* Totals and greatest sizes, of a part or of a whole run. */
struct psi_measures {
	uint64_t rows;
	uint64_t bytes;	     /* as stored */
	uint64_t page_bytes; /* before they were packed */
	uint64_t text_bytes;
	uint64_t arena_bytes; /* the part of bytes that is in the arena */
	/* The greatest of any block, without its fence, and of any index. */
	size_t block_weight;
	size_t block_rows;
	size_t index_bytes;
};

static inline bool psi_is_partly_on_disk(const struct psi_measures *measures)
{
	return measures->arena_bytes < measures->bytes;
}

/* An awaited run is empty. It is the placeholder of a load that has yet to be sorted. */
enum psi_run_state { PSI_RUN_AWAITED, PSI_RUN_READY, PSI_RUN_MERGING };

/* A source of psort_stream_add_source. Its run gains a part with each fetch (fetch.c). */
struct psi_source {
	int (*next)(const void **rows, size_t *count, void *context);
	void *context;
	struct psort_run lent; /* rows that next has lent, and no fetch has copied yet */
	size_t calls;	       /* the most calls of next that the next fetch makes */
	bool fetching;
	atomic_bool ended;
	atomic_size_t waiting_parts; /* fetched, and not yet taken by the merge */
};

/* A stream's runs form a list. Of two rows that tie, the one in the earlier run comes first. */
struct psi_run {
	struct psi_run *previous, *next;
	enum psi_run_state state;
	struct psi_part *first_part, *last_part;
	struct psi_measures measures;
	struct psi_source source; /* if its next is set */
};

/* Inserts the part, which may be NULL, in order of number. Ranges finish in any order. */
void psi_run_add(struct psi_run *run, struct psi_part *part, const struct psi_measures *measures);
/* Takes the first part out of the run, if there is one. */
struct psi_part *psi_run_take(struct psi_run *run);
/*
 * Frees a part, or NULL. In the arena, that includes its directory and its segments from
 * first_segment on; the earlier ones belong to whoever has read them.
 */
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

/* Reads the numbers of an index entry. The fence is left encoded, and the next entry follows it. */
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
