/* All lanes compare the neighbours in a slab of rows. One then moves the rows that are kept. */
#include "engine/unique.h"

#include "kernel/move.h"

enum { SLAB_ROWS = 1 << 17, TASK_ROWS = 1 << 11 };

struct slab {
	const struct psi_range *range;
	size_t first;
	size_t count;
	const unsigned char *before; /* ties with the row before the first, which may have moved */
	uint64_t kept[SLAB_ROWS / 64];
};

static void mark_task(void *context, unsigned lane, size_t task)
{
	struct slab *const slab = context;
	const struct psi_order *const order = slab->range->order;
	const size_t end = psi_min(slab->count, (task + 1) * TASK_ROWS);

	(void)lane;
	for (size_t i = task * TASK_ROWS; i < end; i += 64) {
		const unsigned char *row = psi_range_row(slab->range, slab->first + i);
		const unsigned char *before = i ? row - order->row_size : slab->before;
		uint64_t bits = 0;

		for (size_t bit = 0; bit < psi_min(64, end - i); bit++) {
			bits |= (uint64_t)(psi_sign(&order->comparer, row, before) != 0) << bit;
			before = row;
			row += order->row_size;
		}
		slab->kept[i / 64] = bits;
	}
}

size_t psi_keep_unique(const struct psi_range *range)
{
	struct slab slab; /* not cleared, as it is large */
	size_t kept = psi_min(1, range->count);

	slab.range = range;
	for (slab.first = 1; slab.first < range->count && !psi_stopped(range->sort);
	     slab.first += SLAB_ROWS) {
		slab.count = psi_min(SLAB_ROWS, range->count - slab.first);
		slab.before = psi_range_row(range, kept - 1);
		psi_range_scan(range, psi_divide_up(slab.count, TASK_ROWS), mark_task, &slab);
		for (size_t i = 0; i < slab.count; i += 64) {
			for (uint64_t bits = slab.kept[i / 64]; bits; bits &= bits - 1, kept++) {
				const size_t at = slab.first + i + (size_t)__builtin_ctzll(bits);

				if (at != kept)
					psi_swap_bytes(psi_range_row(range, kept),
						       psi_range_row(range, at),
						       range->order->row_size);
			}
		}
	}
	return kept;
}
