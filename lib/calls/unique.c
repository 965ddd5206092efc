/* psort_unique. */
#include "engine/unique.h"

#include "calls/site.h"
#include "calls/widen.h"
#include "engine/vet.h"
#include "order/check.h"
#include "order/prepare.h"

#include <psort/sort.h>

#include <errno.h>

/* Sorting a row costs about as much as comparing so many with their neighbours. */
enum { ROWS_PER_SORTED_ROW = 4 };

static void keep_unique(struct psi_range *range, void *kept)
{
	if (psi_vet_range(range))
		*(size_t *)kept = psi_keep_unique(range);
}

int psort_unique(void *rows, size_t *count, const struct psort_order *source)
{
	struct psi_order order;
	struct psi_sort sort;
	int err =
		count ? psi_order_check(source, rows, *count) : psi_fail(-EINVAL, "count is NULL");

	if (err || !*count)
		return err;
	psi_order_init(&order, source, NULL);

	const struct psi_setting setting = psi_plain_setting(source->flags);

	psi_sort_begin(&sort, &setting, *count);

	struct psi_range range = { .sort = &sort,
				   .order = &order,
				   .rows = rows,
				   .count = *count,
				   .unvetted = psi_order_needs_vetting(&order) };
	size_t kept = *count;

	if (order.needs_widening) {
		psi_rearrange_widened(range, NULL, keep_unique, &kept);
	} else {
		range.context = psi_sort_context(&sort, *count / ROWS_PER_SORTED_ROW);
		keep_unique(&range, &kept);
	}
	err = psi_sort_end(&sort);
	if (!err)
		*count = kept;
	return err;
}
