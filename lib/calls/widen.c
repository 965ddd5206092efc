/*
 * Lanes widen the rows, each writing key bytes into blocks of its own. The caller's rows are only
 * read until the wide ones are in their new order, so a key that fails loses none.
 *
 * Memory: the keys, and for each row its slices and up to 16 bytes. A small row is copied there and
 * back. For a larger one its address stands in, and the row then moves once.
 */
#include "calls/widen.h"

#include "engine/vet.h"
#include "kernel/move.h"
#include "order/check.h"
#include "order/computed.h"
#include "split/permute.h"

enum { COPIED_MAX_BYTES = 16 };

/* Making a row's keys costs about as much as sorting so many rows of the cheapest kind. */
enum { ROW_COST = 2 };

/* A lane's first block has room for its share of usual keys, and each further one is larger. */
enum { USUAL_KEY_BYTES = 32, BLOCK_MIN_BYTES = 16 << 10, BLOCK_MAX_BYTES = 4 << 20 };

/* Keys up to this size are never written twice for lack of room. */
enum { MARGIN_MIN_BYTES = 1024 };

struct lane {
	_Alignas(64) struct psi_key_block block;
	struct psi_buffer last; /* each block starts with the buffer of the one before */
};

struct widening {
	struct psi_range table; /* the caller's rows */
	struct psi_wide wide;
	unsigned char *wide_rows;
	struct lane *lanes;
	size_t *indices;
	size_t wanted;
};

static int add_block(struct lane *lane, const struct psi_allocator *allocator, size_t share_rows)
{
	const size_t needed = psi_min(lane->block.needed, PTRDIFF_MAX);
	const size_t usual = psi_max(2 * psi_min(lane->last.size, BLOCK_MAX_BYTES),
				     USUAL_KEY_BYTES * psi_min(share_rows, BLOCK_MAX_BYTES));
	const size_t spare = psi_min(psi_max(usual, BLOCK_MIN_BYTES), BLOCK_MAX_BYTES);
	const size_t size = needed > spare / 2 ? needed + spare : spare;
	struct psi_buffer buffer = { 0 };
	const int err = psi_buffer_reserve(&buffer, allocator, size, 1);

	if (err)
		return err;
	memcpy(buffer.data, &lane->last, sizeof lane->last);
	lane->last = buffer;
	lane->block = (struct psi_key_block){ .at = (unsigned char *)buffer.data + sizeof buffer,
					      .room = size - sizeof buffer,
					      .margin = psi_max(MARGIN_MIN_BYTES, spare / 64) };
	return 0;
}

static void free_blocks(struct lane *lane)
{
	while (lane->last.data) {
		struct psi_buffer buffer = lane->last;

		memcpy(&lane->last, buffer.data, sizeof lane->last);
		psi_buffer_free(&buffer);
	}
}

static int widen_rows(const struct widening *job, struct lane *lane, size_t first, size_t end)
{
	const struct psi_range *const table = &job->table;
	int err = psi_order_vet(table->order, table->rows, first, end - first);

	while (!err && !psi_stopped(table->sort)) {
		const ptrdiff_t done =
			lane->last.data ?
				psi_widen(&job->wide,
					  job->wide_rows + first * job->wide.order.row_size,
					  psi_range_row(table, first), end - first, &lane->block) :
				0;

		if (done < 0)
			return (int)done;
		first += (size_t)done;
		if (first == end)
			break;
		err = add_block(lane, table->context.allocator,
				table->count / table->context.lanes);
	}
	return err;
}

/* A key's function may be slow, so a task is short: a cancel then takes effect soon. */
enum { TASK_ROWS = 1024 };

static void widen_task(void *context, unsigned lane, size_t task)
{
	const struct widening *const job = context;
	const size_t first = task * TASK_ROWS;

	if (!psi_stopped(job->table.sort))
		psi_stop_on(job->table.sort,
			    widen_rows(job, &job->lanes[lane - job->table.context.lane], first,
				       psi_min(first + TASK_ROWS, job->table.count)));
}

PSI_INLINE void copy_rows(unsigned char *to, const unsigned char *from, size_t count,
			  size_t wide_size, size_t size)
{
	for (size_t i = 0; i < count; i++)
		psi_copy_row(to + i * size, from + i * wide_size, size);
}

/* It never stops half way, which would lose rows. */
static void copy_back_task(void *context, unsigned lane, size_t task)
{
	const struct widening *const job = context;
	const size_t wide_size = job->wide.order.row_size;
	size_t first;
	const size_t count = psi_scan_rows(&job->table, task, &first);

	(void)lane;
	PSI_FOR_ROW_SIZE(job->table.order->row_size, copy_rows, psi_range_row(&job->table, first),
			 job->wide_rows + first * wide_size, count, wide_size);
}

static void index_task(void *context, unsigned lane, size_t task)
{
	const struct widening *const job = context;
	const size_t wide_size = job->wide.order.row_size, size = job->table.order->row_size;
	size_t first;
	const size_t count = psi_scan_rows(&job->table, task, &first);
	const size_t end = psi_min(first + count, job->wanted);

	(void)lane;
	for (size_t i = first; i < end; i++)
		job->indices[i] = (size_t)(psi_load_pointer(job->wide_rows + i * wide_size) -
					   job->table.rows) /
				  size;
}

static void write_back(struct widening *job)
{
	const struct psi_range *const table = &job->table;
	const size_t tasks = psi_scan_tasks(table);
	struct psi_buffer own = { 0 };

	if (!job->wide.by_address) {
		psi_range_scan(table, tasks, copy_back_task, job);
	} else if (job->indices) {
		psi_range_scan(table, tasks, index_task, job);
	} else if (!psi_stop_on(table->sort, psi_buffer_reserve(&own, table->context.allocator,
								table->count, sizeof(size_t)))) {
		job->indices = own.data;
		psi_range_scan(table, tasks, index_task, job);
		psi_stop_on(table->sort, psi_permute(&table->context, table->rows, table->count,
						     table->order->row_size, job->indices));
	}
	psi_buffer_free(&own);
}

static int prepare(struct widening *job, struct psi_buffer *rows, struct psi_buffer *lanes)
{
	const struct psi_range *const table = &job->table;
	int err = psi_wide_init_array(&job->wide, table->context.allocator, table->order,
				      table->count,
				      job->indices || table->order->row_size > COPIED_MAX_BYTES);

	if (!err)
		err = psi_buffer_reserve(rows, table->context.allocator, table->count,
					 job->wide.order.row_size);
	if (!err)
		err = psi_buffer_reserve(lanes, table->context.allocator, table->context.lanes,
					 sizeof *job->lanes);
	if (err)
		return err;
	job->wide_rows = rows->data;
	job->lanes = memset(lanes->data, 0, table->context.lanes * sizeof *job->lanes);
	return 0;
}

void psi_rearrange_widened(struct psi_range table, size_t *indices, psi_rearrange_fn *rearrange,
			   void *context)
{
	struct psi_sort *const sort = table.sort;
	const size_t count = table.count;
	struct widening job = { .table = table,
				.indices = indices,
				.wanted = indices && table.ranks ? table.ranks->end : count };
	struct psi_buffer rows = { 0 }, lanes = { 0 };

	job.table.context = psi_sort_context(sort, count * ROW_COST);
	if (!psi_stop_on(sort, prepare(&job, &rows, &lanes)))
		psi_range_run(&job.table, psi_divide_up(count, TASK_ROWS), widen_task, &job);
	if (!psi_stopped(sort)) {
		struct psi_range range =
			psi_whole_range(sort, &job.wide.order, rows.data, count, table.ranks);

		/* Only a transport can still refuse a row. */
		range.unvetted = sort->setting.sorter;
		rearrange(&range, context);
	}
	for (unsigned i = 0; job.lanes && i < job.table.context.lanes; i++)
		free_blocks(&job.lanes[i]);
	if (!psi_stopped(sort))
		write_back(&job);
	psi_buffer_free(&lanes);
	psi_buffer_free(&rows);
	psi_wide_free(&job.wide);
}
