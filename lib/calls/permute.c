/* The calls that move rows by their indices. */
#include "split/permute.h"

#include "calls/site.h"
#include "engine/state.h"
#include "order/check.h"

#include <psort/sort.h>

#include <errno.h>

enum { GATHER_TASK_ROWS = 1 << 12 };

int psort_permute(void *rows, size_t count, size_t row_size, const size_t *indices)
{
	const struct psi_setting setting = psi_plain_setting(0);
	int err = psi_array_check(rows, count, row_size);
	struct psi_buffer copy = { 0 };
	struct psi_sort sort;

	if (err || (err = psi_indices_check(indices, count)) || !count)
		return err;
	/* A permutation may be applied to itself. */
	if (psi_overlap(rows, count * row_size, indices, count * sizeof *indices)) {
		err = psi_buffer_reserve(&copy, setting.context.allocator, count, sizeof *indices);
		if (err)
			return err;
		indices = memcpy(copy.data, indices, count * sizeof *indices);
	}
	psi_sort_begin(&sort, &setting, count);

	const struct psi_context context =
		psi_sort_context(&sort, count * (1 + row_size / PSI_ROW_COST_BYTES));

	psi_stop_on(&sort, psi_permute(&context, rows, count, row_size, indices));
	psi_buffer_free(&copy);
	return psi_sort_end(&sort);
}

struct gathering {
	unsigned char *out;
	const unsigned char *rows;
	size_t count;
	size_t row_size;
	const size_t *indices;
	size_t index_count;
	struct psi_sort *sort;
};

static void check_task(void *context, unsigned lane, size_t task)
{
	const struct gathering job = *(const struct gathering *)context;
	const size_t end = psi_min(job.index_count, (task + 1) * GATHER_TASK_ROWS);
	size_t i = task * GATHER_TASK_ROWS;

	(void)lane;
	while (i < end && job.indices[i] < job.count)
		i++;
	if (i < end)
		psi_stop_on(job.sort,
			    psi_fail(-EINVAL, "indices[%zu] is %zu, but there are only %zu rows", i,
				     job.indices[i], job.count));
}

static void gather_task(void *context, unsigned lane, size_t task)
{
	const struct gathering job = *(const struct gathering *)context;
	const size_t first = task * GATHER_TASK_ROWS;

	(void)lane;
	psi_gather_rows(job.out + first * job.row_size, job.rows, job.indices + first,
			psi_min(job.index_count - first, GATHER_TASK_ROWS), job.row_size);
}

int psort_gather(void *out, const void *rows, size_t count, size_t row_size, const size_t *indices,
		 size_t index_count)
{
	struct psi_sort sort;
	struct gathering job = { out, rows, count, row_size, indices, index_count, &sort };
	const size_t tasks = psi_divide_up(index_count, GATHER_TASK_ROWS);
	const struct psi_setting setting = psi_plain_setting(0);
	int err = psi_array_check(rows, count, row_size);

	if (err || (err = psi_array_check(out, index_count, row_size)) ||
	    (err = psi_indices_check(indices, index_count)))
		return err;
	if (psi_overlap(out, index_count * row_size, rows, count * row_size) ||
	    psi_overlap(out, index_count * row_size, indices, index_count * sizeof *indices))
		return psi_fail(
			-EINVAL,
			"out overlaps the rows or the indices; psort_permute works in place");
	psi_sort_begin(&sort, &setting, index_count);

	/* Unlike a permutation, this needs no lane to wait for the row before. */
	const struct psi_context context = psi_sort_context(
		&sort, index_count / 8 + index_count * row_size / PSI_ROW_COST_BYTES);

	psi_run_short(&context, tasks, check_task, &job);
	if (!psi_stopped(&sort))
		psi_run_short(&context, tasks, gather_task, &job);
	return psi_sort_end(&sort);
}
