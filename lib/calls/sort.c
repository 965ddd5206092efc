/* The calls that take an order: each checks its arguments, and says which ranks matter. */
#include "calls/site.h"
#include "calls/tiny.h"
#include "order/check.h"
#include "order/columns.h"
#include "order/prepare.h"

#include <psort/sort.h>
#include <psort/split.h>

#include <errno.h>

static int run_prepared(struct psi_call call, unsigned flags)
{
	const struct psi_order *const order = call.order;

	if (!call.count || order->needs_widening ||
	    !psi_is_tiny(call.count, call.indices ? 1 : order->row_size))
		return psi_plain_call(&call, flags);

	const int err =
		psi_order_needs_vetting(order) ? psi_order_vet(order, call.rows, 0, call.count) : 0;

	if (!err && call.indices)
		psi_argsort_tiny(order, call.rows, call.count, call.indices,
				 call.ranks ? call.ranks->end : call.count);
	else if (!err)
		psi_sort_tiny(order, call.rows, call.count);
	return err;
}

/* The order has been checked. */
static int run(const struct psort_order *source, struct psi_call call)
{
	struct psi_order order;

	psi_order_init(&order, source, NULL);
	call.order = &order;
	return run_prepared(call, source->flags);
}

int psort_sort(void *rows, size_t count, const struct psort_order *order)
{
	const int err = psi_order_check(order, rows, count);

	return err ? err : run(order, (struct psi_call){ .rows = rows, .count = count });
}

int psort_partial_sort(void *rows, size_t count, const struct psort_order *order, size_t limit)
{
	const int err = psi_order_check(order, rows, count);
	struct psi_ranks ranks;

	if (err || !limit)
		return err;
	return run(order, (struct psi_call){ .rows = rows,
					     .count = count,
					     .ranks = psi_first_ranks(&ranks, limit, count) });
}

int psort_select(void *rows, size_t count, const struct psort_order *order, size_t rank)
{
	const int err = psi_order_check(order, rows, count);

	if (err)
		return err;
	if (rank >= count)
		return psi_fail(-EINVAL, "rank is %zu, but there are only %zu rows", rank, count);
	return run(order,
		   (struct psi_call){ .rows = rows,
				      .count = count,
				      .ranks = &(struct psi_ranks){ rank, rank + 1, NULL } });
}

int psort_partial_argsort(const void *rows, size_t count, const struct psort_order *order,
			  size_t limit, size_t *indices)
{
	struct psi_ranks ranks;
	int err = psi_order_check(order, rows, count);

	if (err ||
	    (err = psi_argsort_check(indices, psi_min(limit, count), rows,
				     count * order->row_size)) ||
	    !limit)
		return err;
	/* With indices, the rows are only read. */
	return run(order, (struct psi_call){ .rows = (void *)(uintptr_t)rows,
					     .count = count,
					     .ranks = psi_first_ranks(&ranks, limit, count),
					     .indices = indices });
}

int psort_argsort(const void *rows, size_t count, const struct psort_order *order, size_t *indices)
{
	return psort_partial_argsort(rows, count, order, count, indices);
}

int psort_argsort_columns(const struct psort_column *given, size_t column_count, size_t count,
			  size_t limit, size_t *indices)
{
	struct psi_columns columns;
	struct psi_order order;
	struct psi_ranks ranks;
	int err = psi_columns_init(&columns, psi_used_allocator(), given, column_count, count);

	if (!err)
		err = psi_columns_check_indices(&columns, count, indices, psi_min(limit, count));
	if (!err && limit) {
		psi_order_of_columns(&order, columns.fields, columns.count);
		err = run_prepared((struct psi_call){ &order, columns.rows, count,
						      psi_first_ranks(&ranks, limit, count),
						      indices },
				   0);
	}
	psi_release(columns.fields);
	return err;
}

struct parts {
	struct psi_ranks ranks;
	size_t count;
};

/* As psi_share cuts them, the longer parts come first. */
static size_t next_part(const struct psi_ranks *ranks, size_t rank)
{
	const size_t parts = ((const struct parts *)ranks)->count, length = ranks->end / parts;
	const size_t long_rows = ranks->end % parts * (length + 1);

	return rank < long_rows ? rank + length + 1 - rank % (length + 1) :
				  rank + length - (rank - long_rows) % length;
}

/* For rows that need not move. */
static int vet(const struct psort_order *source, const void *rows, size_t count)
{
	struct psi_order order;

	psi_order_init(&order, source, NULL);
	return psi_order_vet(&order, rows, 0, count);
}

int psort_split(void *rows, size_t count, const struct psort_order *order, size_t parts,
		size_t *bounds)
{
	const struct parts cuts = { { 0, count, next_part }, parts };

	if (!parts || parts >= PTRDIFF_MAX / sizeof *bounds || !bounds)
		return psi_fail(-EINVAL, "a split needs at least 1 part, and parts + 1 bounds");

	int err = psi_order_check(order, rows, count);

	if (!err && parts > 1)
		err = run(order,
			  (struct psi_call){ .rows = rows, .count = count, .ranks = &cuts.ranks });
	else if (!err && count)
		err = vet(order, rows, count);
	for (size_t i = 0; i <= parts && !err; i++)
		bounds[i] = psi_share(count, parts, i);
	return err;
}
