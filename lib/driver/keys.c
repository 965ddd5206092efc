/* Reads a chunk's key bytes into slots. Those of a row that do not fit one are written out whole.
 */
#include "driver/keys.h"

#include <limits.h>

static size_t slot_length(const struct psi_keys *keys, size_t row)
{
	return psi_key_slot(keys, row)[PSI_KEY_SLOT_BYTES - 1];
}

int psi_keys_read(struct psi_keys *keys, const struct psi_allocator *allocator,
		  const struct psi_chunk *chunk, size_t most_bytes)
{
	static const struct psi_reading reading = { .width = PSI_KEY_SLOT_BYTES, .counted = true };
	const struct psi_order *const order = chunk->order;
	size_t total = 0, used = 0;
	int err = psi_buffer_reserve(&keys->slots, allocator, chunk->count, PSI_KEY_SLOT_BYTES);

	if (err)
		return err;
	psi_read_slots(order, &(struct psi_batch){ .rows = chunk->rows, .count = chunk->count },
		       &reading, keys->slots.data);
	keys->longest = 0;
	for (size_t i = 0; i < chunk->count; i++) {
		const unsigned char *const row = chunk->rows + i * order->row_size;
		const size_t length = slot_length(keys, i);
		const size_t room = length < PSI_KEY_SLOT_BYTES ?
					    length :
					    psi_round_up(psi_key_bytes_length(order, row, true), 8);

		keys->longest = psi_max(keys->longest, length);
		total += room;
		if (total > most_bytes && chunk->count > 2)
			return (int)psi_min(chunk->count / (i + 1), INT_MAX / 8);
		if (length < PSI_KEY_SLOT_BYTES)
			continue;
		err = psi_buffer_extend(&keys->whole, allocator, used, used + 8 + room);
		if (err)
			return err;

		unsigned char *const to = (unsigned char *)keys->whole.data + used;
		const size_t written = psi_write_key_bytes(order, row, to + 8, room);

		psi_store64(to, written);
		used += 8 + written;
	}
	return 0;
}

void psi_keys_free(struct psi_keys *keys)
{
	psi_buffer_free(&keys->slots);
	psi_buffer_free(&keys->whole);
}

struct psort_slice psi_next_key(const struct psi_keys *keys, size_t row, size_t *cursor)
{
	if (slot_length(keys, row) < PSI_KEY_SLOT_BYTES)
		return (struct psort_slice){ psi_key_slot(keys, row), slot_length(keys, row) };

	const unsigned char *const at = (const unsigned char *)keys->whole.data + *cursor;
	const size_t length = (size_t)psi_load64(at);

	*cursor += 8 + length;
	return (struct psort_slice){ at + 8, length };
}
