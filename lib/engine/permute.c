/* psort_permute: lanes gather the rows into scratch, and copy them back. */
#include "engine/sort.h"
#include "sort/move.h"

#include <psort/sort.h>

#include <errno.h>
#include <stdlib.h>

enum { PREFETCH_ROWS = 16 };

struct permutation {
	unsigned char *rows;
	size_t count;
	size_t size;
	const size_t *indices;
	unsigned char *scratch;
	size_t stripes;
};

static int check_indices(const size_t *indices, size_t count)
{
	uint64_t *const seen = psi_allocate(psi_divide_up(count, 64), sizeof *seen);
	int err = seen ? 0 : -ENOMEM;

	for (size_t i = 0; i < count && !err; i++) {
		const size_t index = indices[i];
		const uint64_t bit = UINT64_C(1) << index % 64;

		if (index >= count || seen[index / 64] & bit)
			err = psi_fail(-EINVAL,
				       "indices is no permutation: indices[%zu] is %zu, %s", i,
				       index, index < count ? "a repeat" : "past the end");
		else
			seen[index / 64] |= bit;
	}
	free(seen);
	return err;
}

PSI_INLINE void gather(struct permutation p, size_t first, size_t end, size_t size)
{
	for (size_t i = first; i < end; i++) {
		if (i + PREFETCH_ROWS < end)
			__builtin_prefetch(p.rows + p.indices[i + PREFETCH_ROWS] * size);
		psi_copy_row(p.scratch + i * size, p.rows + p.indices[i] * size, size);
	}
}

static void gather_stripe(void *context, unsigned lane, size_t stripe)
{
	const struct permutation *const p = context;
	const size_t first = psi_share(p->count, p->stripes, stripe);
	const size_t end = psi_share(p->count, p->stripes, stripe + 1);

	(void)lane;
	PSI_FOR_ROW_SIZE(p->size, gather, *p, first, end);
}

static void copy_stripe(void *context, unsigned lane, size_t stripe)
{
	const struct permutation *const p = context;
	const size_t first = psi_share(p->count, p->stripes, stripe) * p->size;
	const size_t end = psi_share(p->count, p->stripes, stripe + 1) * p->size;

	(void)lane;
	memcpy(p->rows + first, p->scratch + first, end - first);
}

int psort_permute(void *rows, size_t count, size_t row_size, const size_t *indices)
{
	struct psi_workspace workspace = { 0 };
	int cancel_state, err = psi_array_check(rows, count, row_size);

	if (err || !count)
		return err;
	if (!indices)
		return psi_fail(-EINVAL, "indices is NULL, but count is %zu", count);
	err = check_indices(indices, count);
	if (!err)
		err = psi_buffer_reserve(&workspace.scratch, count, row_size);
	if (err)
		return err;

	struct permutation permutation = { rows,
					   count,
					   row_size,
					   indices,
					   workspace.scratch.data,
					   psi_lanes_wanted(count, row_size) };

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);

	const unsigned lanes = psi_workspace_lanes(&workspace, permutation.stripes);

	psi_run_tasks(workspace.pool, lanes, permutation.stripes, gather_stripe, &permutation);
	psi_run_tasks(workspace.pool, lanes, permutation.stripes, copy_stripe, &permutation);
	psi_workspace_free(&workspace);
	pthread_setcancelstate(cancel_state, NULL);
	return 0;
}
