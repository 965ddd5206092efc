/* Compares rows by their key bytes, where those are all that there is to an order. */
#include "modes/trail.h"

#include "cli/report.h"

#include <psort/error.h>

#include <stdlib.h>

static bool is_in_bytes(const struct psort_order *order)
{
	for (size_t i = 0; i < order->key_count; i++)
		if (order->keys[i].flags & PSORT_COLLATE)
			return false;
	return !order->compare && order->keys->type == PSORT_COMPUTED;
}

int trail_compare_slowly(struct trail *trail, const void *row)
{
	struct bytes *const key = &trail->next_key;

	/* A table checks a record when its key is made, so even the first row is compared. */
	if (!is_in_bytes(trail->order)) {
		const int sign = psort_compare(trail->row ? trail->row : row, row, trail->order);

		return trail->row ? sign : -1;
	}
	for (size_t length = 0;;) {
		key->used = 0;
		bytes_room(key, length);

		const ptrdiff_t result =
			psort_key_bytes(key->data, key->capacity, row, trail->order);

		if (result < 0)
			die("%s", psort_last_error());
		length = (size_t)result;
		if (length < key->capacity) {
			key->used = length;
			break;
		}
	}
	return trail->row ? span_compare(bytes_from(&trail->key, 0), bytes_from(key, 0)) : -1;
}

void trail_keep(struct trail *trail)
{
	const struct psort_key *const key = trail->order->keys;
	const bool is_item =
		trail->order->row_size == sizeof trail->copy.item && key->type == PSORT_SLICE;
	struct psort_slice *const text = is_item ? &trail->copy.item.key : &trail->copy.line;

	if (!trail->row || key->type == PSORT_RECORD || text->data == trail->text.data)
		return;
	trail->text.used = 0;
	text->data = memcpy(bytes_room(&trail->text, text->length), text->data, text->length);
}

void trail_free(struct trail *trail)
{
	free(trail->key.data);
	free(trail->next_key.data);
	free(trail->text.data);
}
