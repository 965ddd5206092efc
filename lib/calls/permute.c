/* The calls that move rows by their indices. */
#include "split/permute.h"

#include "engine/state.h"
#include "order/check.h"

#include <psort/sort.h>

#include <errno.h>

/* Moving this many bytes costs about as much as sorting a row. */
enum { ROW_COST_BYTES = 128 };

int psort_permute(void *rows, size_t count, size_t row_size, const size_t *indices)
{
	const int err = psi_array_check(rows, count, row_size);
	struct psi_sort sort;

	if (err || !count)
		return err;
	if (!indices)
		return psi_fail(-EINVAL, "indices is NULL, but count is %zu", count);
	psi_sort_begin(&sort, &(struct psi_setting){ 0 }, count);

	const struct psi_team team = psi_sort_team(&sort, count * (1 + row_size / ROW_COST_BYTES));

	psi_stop_on(&sort, psi_permute(&team, rows, count, row_size, indices));
	return psi_sort_end(&sort);
}
