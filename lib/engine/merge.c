/*
 * Merges sorted runs on all lanes, without any lane waiting for another.
 *
 * The output is divided into equal tasks. For the first rank of each task, a search finds how many
 * rows of every run precede it (merge/cut.c). Between two such cuts lie exactly the rows of one
 * task:
 *
 *	run 0	| task 0     | task 1 | task 2       |
 *	run 1	| task 0 | task 1         | task 2   |
 *	output	| task 0        | task 1        | task 2        |
 *
 * A task cuts its pieces again in the same way, a chunk at a time, and merges each chunk in its
 * cache. Of rows that tie, those of the earlier run go first, so the merge is stable.
 */
#include "engine/merge.h"

#include "merge/runs.h"

/* Several tasks a lane let a slow lane take fewer. */
enum { TASKS_PER_LANE = 4 };

/* With fewer rows from each run, cutting would cost more than merging. */
enum { ROWS_PER_RUN = 512 };

static size_t cursor_bytes(size_t run_count)
{
	return psi_round_up(run_count * 2 * (sizeof(struct psort_run) + sizeof(size_t)), 64);
}

static struct psi_cursor cursor_of(const struct psi_merge *merge, unsigned lane)
{
	const size_t count = merge->run_count;
	void *const memory =
		merge->cursors + (lane - merge->range->context.lane) * cursor_bytes(count);
	struct psort_run *const runs = memory;
	size_t *const words = (void *)(runs + 2 * count);

	return (struct psi_cursor){ merge, runs, runs + count, words, words + count, { 0 } };
}

static void cut_task(void *context, unsigned lane, size_t task)
{
	const struct psi_merge *const merge = context;

	psi_cut_runs(merge->range->order, merge->runs, merge->run_count, task * merge->task_rows,
		     merge->cuts + task * merge->run_count, cursor_of(merge, lane).heap);
}

int psi_merge_plan(struct psi_merge *merge)
{
	const struct psi_range *const range = merge->range;
	const size_t count = merge->run_count,
		     tasks = psi_divide_up(range->count, merge->task_rows);
	const size_t sizes[] = { (tasks + 1) * count * sizeof(size_t),
				 range->context.lanes * cursor_bytes(count) };
	void *parts[PSI_COUNT(sizes)];
	const int err = psi_buffer_divide(&merge->memory, range->context.allocator, sizes, parts,
					  PSI_COUNT(sizes));

	if (err)
		return err;
	merge->tasks = tasks;
	merge->cuts = parts[0];
	merge->cursors = parts[1];
	psi_range_run(range, tasks, cut_task, merge);
	for (size_t i = 0; i < count; i++)
		merge->cuts[tasks * count + i] = merge->runs[i].count;
	/* A comparator that contradicts itself could make two cuts cross, and rows get lost. */
	for (size_t task = 1; task < tasks; task++)
		psi_mend_cut(merge->cuts + (task - 1) * count, merge->cuts + task * count, count);
	return 0;
}

int psi_cursor_start(struct psi_cursor *cursor, const struct psi_merge *merge, unsigned lane,
		     size_t task, size_t most)
{
	const size_t count = merge->run_count, size = merge->range->order->row_size;
	const size_t *const cut = merge->cuts + task * count;

	*cursor = cursor_of(merge, lane);
	for (size_t i = 0; i < count; i++)
		cursor->left[i] = (struct psort_run){ (const unsigned char *)merge->runs[i].rows +
							      cut[i] * size,
						      cut[count + i] - cut[i] };
	return count > 2 ? psi_chunk_memory(merge->range, lane, most, &cursor->memory) : 0;
}

void psi_cursor_merge(const struct psi_cursor *cursor, size_t count, unsigned char *to)
{
	const struct psi_range *const range = cursor->merge->range;
	const size_t run_count = cursor->merge->run_count, size = range->order->row_size;
	size_t pieces = 0, left = 0;

	for (size_t i = 0; i < run_count; i++)
		left += cursor->taken[i] = cursor->left[i].count;
	PSI_ASSERT(count <= left);
	if (count < left)
		psi_cut_runs(range->order, cursor->left, run_count, count, cursor->taken,
			     cursor->heap);
	for (size_t i = 0; i < run_count; i++) {
		struct psort_run *const run = &cursor->left[i];

		if (cursor->taken[i])
			cursor->pieces[pieces++] =
				(struct psort_run){ run->rows, cursor->taken[i] };
		run->rows = (const unsigned char *)run->rows + cursor->taken[i] * size;
		run->count -= cursor->taken[i];
	}
	psi_merge_chunk(range->order, cursor->pieces, pieces, cursor->memory.copy,
			cursor->memory.work, to);
}

static void merge_task(void *context, unsigned lane, size_t task)
{
	const struct psi_merge *const merge = context;
	const struct psi_range *const range = merge->range;
	const size_t first = task * merge->task_rows;
	const size_t count = psi_min(merge->task_rows, range->count - first);
	const size_t most =
		psi_min(psi_chunk_max_rows(range),
			psi_max(psi_chunk_rows(range), merge->run_count * ROWS_PER_RUN));
	struct psi_cursor cursor;

	if (psi_stop_on(range->sort,
			psi_cursor_start(&cursor, merge, lane, task, psi_min(most, count))))
		return;
	for (size_t done = 0; done < count && !psi_stopped(range->sort); done += most)
		psi_cursor_merge(&cursor, psi_min(most, count - done),
				 psi_range_row(range, first + done));
}

void psi_merge_into(const struct psi_range *range, const struct psort_run *runs, size_t run_count)
{
	const size_t lanes = range->context.lanes;
	struct psi_merge merge = { .range = range,
				   .runs = runs,
				   .run_count = run_count,
				   .task_rows = psi_divide_up(
					   range->count, lanes > 1 ? lanes * TASKS_PER_LANE : 1) };

	if (!psi_stop_on(range->sort, psi_merge_plan(&merge)))
		psi_range_run(range, merge.tasks, merge_task, &merge);
	psi_buffer_free(&merge.memory);
}
