/* Has the engine sort the rows, or their indices. */
#include "calls/call.h"

#include "calls/indices.h"
#include "split/permute.h"

/* Each large row then moves once. */
static void sort_by_indices(struct psi_range *range)
{
	struct psi_buffer indices = { 0 };

	if (!psi_stop_on(range->sort, psi_buffer_reserve(&indices, range->context.allocator,
							 range->count, sizeof(size_t))))
		psi_sort_indices(range, indices.data, range->count);
	if (!psi_stopped(range->sort))
		psi_stop_on(range->sort, psi_permute(&range->context, range->rows, range->count,
						     range->order->row_size, indices.data));
	psi_buffer_free(&indices);
}

void psi_sort_rows(struct psi_range *range, void *unused)
{
	(void)unused;
	if (range->order->row_size > PSI_ENGINE_ROW_MAX_BYTES)
		sort_by_indices(range);
	else
		psi_sort_range(*range);
}

void psi_rearrange(struct psi_sort *sort, const struct psi_call *call, psi_rearrange_fn *rearrange,
		   void *context)
{
	if (call->order->needs_widening) {
		psi_rearrange_widened((struct psi_range){ .sort = sort,
							  .order = call->order,
							  .rows = call->rows,
							  .count = call->count,
							  .ranks = call->ranks },
				      call->indices, rearrange, context);
		return;
	}

	struct psi_range range =
		psi_whole_range(sort, call->order, call->rows, call->count, call->ranks);

	if (call->indices)
		psi_sort_indices(&range, call->indices,
				 call->ranks ? call->ranks->end : call->count);
	else
		rearrange(&range, context);
}

int psi_call(const struct psi_call *call, const struct psi_setting *setting)
{
	struct psi_sort sort; /* not cleared, as it is mostly room for a message */

	if (!call->count)
		return 0;
	psi_sort_begin(&sort, setting, call->count);
	psi_rearrange(&sort, call, psi_sort_rows, NULL);
	return psi_sort_end(&sort);
}
