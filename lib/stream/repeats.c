/* Hashes rows by their first key bytes, and by the rest of them if there are more. */
#include "stream/repeats.h"

/* A search does not wrap around, so the table has this many entries beyond its capacity. */
enum { SPARE_ENTRIES = 8 };

/* Longer keys are hashed by their start alone. Rows that the table misses fold after the sort. */
enum { HASHED_MAX_BYTES = 256 };

void psi_repeats_start(struct psi_repeats *repeats, const struct psi_layout *layout, void *memory,
		       size_t bytes)
{
	repeats->layout = layout;
	repeats->missed = 0;
	repeats->reading = psi_reading_at(layout->order, psi_start_place(layout->order),
					  PSI_REPEAT_SLOT_BYTES);
	repeats->entries = memset(memory, 0, bytes);
	repeats->capacity = bytes / sizeof *repeats->entries - SPARE_ENTRIES;
}

static uint64_t hash_whole(const struct psi_order *order, const unsigned char *row)
{
	unsigned char bytes[HASHED_MAX_BYTES + 8];
	uint64_t hash = 0;

	if (psi_key_bytes_length(order, row, true) > HASHED_MAX_BYTES)
		return 0;

	const size_t length = psi_write_key_bytes(order, row, bytes, HASHED_MAX_BYTES);

	psi_store64(bytes + length, 0);
	for (size_t at = 8; at < length; at += 8)
		hash = psi_scramble(hash ^ psi_load64(bytes + at));
	return hash;
}

void psi_repeats_hash(struct psi_repeats *repeats, const unsigned char *wide, size_t count)
{
	const struct psi_order *const order = repeats->layout->order;
	const bool compares = psi_comparer_is_set(&order->caller);

	psi_read_slots(order, &(struct psi_batch){ .rows = wide, .count = count },
		       &repeats->reading, (unsigned char *)repeats->slots);
	for (size_t i = 0; i < count; i++) {
		const uint64_t *const slot = repeats->slots[i];
		const bool goes_on =
			psi_goes_on(&repeats->reading,
				    ((const unsigned char *)slot)[PSI_REPEAT_SLOT_BYTES - 1]);
		const uint64_t rest = goes_on ? hash_whole(order, wide + i * order->row_size) : 0;
		const uint64_t mixed = slot[0] * UINT64_C(0x9e3779b97f4a7c15) ^ slot[1] ^ rest;
		const uint32_t hash =
			(uint32_t)((mixed ^ mixed >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32);

		repeats->hashes[i] = (hash & ~1U) | (goes_on || compares);
		__builtin_prefetch(repeats->entries +
				   (size_t)((uint64_t)hash * repeats->capacity >> 32));
	}
}
