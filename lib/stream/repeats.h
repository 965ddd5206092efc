/*
 * A hash table that finds the rows of a load that tie, so that only the first of them is sorted.
 *
 * It has a fixed size, and a row is tried in only a few entries. A row that finds those all taken
 * is "missed": it stays on the bench, and is folded after the sort.
 */
#ifndef PSI_STREAM_REPEATS_H
#define PSI_STREAM_REPEATS_H

#include "order/key_bytes.h"
#include "stream/layout.h"

/* An entry holds this many key bytes, so short keys are compared without a look at the row. */
enum { PSI_REPEAT_SLOT_BYTES = 16 };

struct psi_repeat {
	uint64_t slot[PSI_REPEAT_SLOT_BYTES / 8]; /* the row's first key bytes */
	uint32_t hash;				  /* odd if equal slots do not prove a tie */
	uint32_t row;				  /* its position, from 1; 0 for a free entry */
};

/*
 * Entries are never freed. So if a row is missed, all later rows that tie with it are too, and a
 * row in the table is the first of its ties. That keeps folds in input order.
 */
struct psi_repeats {
	const struct psi_layout *layout;
	struct psi_reading reading;
	struct psi_repeat *entries;
	size_t capacity;
	size_t missed; /* rows for which it had no room */
	/* Of the rows that were last hashed. */
	uint64_t slots[PSI_BATCH_MAX_ROWS][PSI_REPEAT_SLOT_BYTES / 8];
	uint32_t hashes[PSI_BATCH_MAX_ROWS];
};

/* Starts an empty table in this memory. The order must have keys. */
void psi_repeats_start(struct psi_repeats *repeats, const struct psi_layout *layout, void *memory,
		       size_t bytes);
/* Prepares to look up so many wide rows, up to PSI_BATCH_MAX_ROWS. */
void psi_repeats_hash(struct psi_repeats *repeats, const unsigned char *wide, size_t count);

/*
 * Looks up row i of the last psi_repeats_hash, among the wide rows at kept. Returns the row that it
 * ties with. If there is none it returns NULL, and the caller must keep the row at `position`.
 */
PSI_INLINE unsigned char *psi_repeats_find(struct psi_repeats *repeats, size_t i,
					   const unsigned char *row, unsigned char *kept,
					   size_t position)
{
	enum { PROBES_MAX = 8 };
	const struct psi_layout *const layout = repeats->layout;
	const uint64_t *const slot = repeats->slots[i];
	const uint32_t hash = repeats->hashes[i];
	struct psi_repeat *entry =
		repeats->entries + (size_t)((uint64_t)hash * repeats->capacity >> 32);

	for (const struct psi_repeat *const end = entry + PROBES_MAX; entry < end; entry++) {
		if (!entry->row) {
			*entry = (struct psi_repeat){ { slot[0], slot[1] },
						      hash,
						      (uint32_t)position + 1 };
			return NULL;
		}
		if ((entry->slot[0] ^ slot[0]) | (entry->slot[1] ^ slot[1]) | (entry->hash ^ hash))
			continue;

		unsigned char *const other = kept + (entry->row - 1) * layout->wide_size;

		if (!(hash & 1) || psi_ties(&layout->order->comparer, other, row))
			return other;
	}
	repeats->missed++;
	return NULL;
}

#endif
