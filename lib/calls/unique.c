/* psort_unique. */
#include "engine/unique.h"

#include "engine/vet.h"
#include "order/check.h"
#include "order/prepare.h"

#include <psort/sort.h>

#include <errno.h>

/* Sorting a row costs about as much as comparing so many with their neighbours. */
enum { ROWS_PER_SORTED_ROW = 4 };

int psort_unique(void *rows, size_t *count, const struct psort_order *source)
{
	struct psi_order order;
	struct psi_sort sort;
	int err =
		count ? psi_order_check(source, rows, *count) : psi_fail(-EINVAL, "count is NULL");

	if (err || !*count)
		return err;
	psi_order_init(&order, source, NULL);
	psi_sort_begin(&sort, &(struct psi_setting){ .one_thread = order.one_thread }, *count);

	struct psi_range range = { .sort = &sort,
				   .team = psi_sort_team(&sort, *count / ROWS_PER_SORTED_ROW),
				   .order = &order,
				   .rows = rows,
				   .count = *count,
				   .unvetted = psi_order_needs_vetting(&order) };

	if (psi_vet_range(&range))
		*count = psi_keep_unique(&range);
	return psi_sort_end(&sort);
}
