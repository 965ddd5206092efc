/* The first step of reading any batch: finding what holds each row's keys. */
#ifndef PSI_ORDER_ITEMS_H
#define PSI_ORDER_ITEMS_H

#include "order/key_bytes.h"

/* Rows ahead to prefetch: enough to cover a miss to memory. */
enum { PSI_PREFETCH_ITEMS = 32 };

struct psi_items {
	size_t count;
	bool scattered; /* they may lie anywhere, so their values need prefetching */
	uintptr_t of[PSI_BATCH_MAX_ROWS + PSI_PREFETCH_ITEMS]; /* the last repeats */
};

/* Takes one part of a batch, which is not empty. */
static inline void psi_find_items(const struct psi_order *restrict order, struct psi_batch batch,
				  struct psi_items *restrict items)
{
	const size_t size = order->row_size;

	items->count = batch.count;
	items->scattered = order->index_mask || order->pointers;
	if (!items->scattered && !batch.picks)
		for (size_t i = 0; i < batch.count; i++)
			items->of[i] = (uintptr_t)batch.rows + i * size;
	else
		for (size_t i = 0; i < batch.count; i++)
			items->of[i] = psi_item_of(order, psi_batch_row(&batch, i, size));

	const uintptr_t last = psi_item_of(order, psi_batch_row(&batch, batch.count - 1, size));

	for (size_t i = 0; i < PSI_PREFETCH_ITEMS; i++)
		items->of[batch.count + i] = last;
}

#endif
