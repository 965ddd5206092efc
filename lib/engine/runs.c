/*
 * Merges a few long runs in place, on all lanes.
 *
 * The plain way merges into a second array, and so doubles the memory. But a merge frees its input
 * as fast as it makes output. So the output is written in blocks, into whichever seats of the array
 * have been read already, and afterwards the blocks are moved to their places (split/blocks.h).
 *
 * The output is cut into tasks, and each task has one piece of every run (merge.h). A task writes
 * only within its own pieces, so tasks need no lock. One piece, while its task is under way:
 *
 *	| head | written | written | read | not yet read ... |
 *	       ^ first whole seat  ^ next ^ cursor
 *
 * The head and the part between the next seat and the cursor are each smaller than a seat, and so
 * cannot be used. A task therefore needs two spare blocks for each run, and two for the block at
 * hand and its short last one.
 *
 * If the sort is stopped, a task's spare rows are exactly as many as it has left unwritten at both
 * ends of its pieces, and go back there. So no row is lost.
 *
 * Memory: a sixteenth of the array, or 2 MiB a lane.
 */
#include "engine/runs.h"

#include "engine/merge.h"
#include "kernel/move.h"
#include "split/blocks.h"

/* Several tasks a lane let a slow lane take fewer. Their spare blocks get 1/16 of their rows. */
enum { TASKS_PER_LANE = 4, SPARE_SHARE = 16 };

/* A task that has begun cannot be stopped, so these limits keep a cancel prompt. */
enum { TASK_MAX_BYTES = 4 << 20, COMPARED_TASK_MAX_ROWS = 1 << 18 };

struct task {
	size_t spare_rows;
	size_t next_seats[PSI_STRETCHES_MAX];	       /* in each run's piece */
	size_t spare_goals[2 * PSI_STRETCHES_MAX + 2]; /* the rank of each block, in blocks */
};

struct merger {
	struct psi_merge merge;
	const struct psi_stretch *stretches;
	size_t block_rows;
	size_t spare_blocks; /* for each task */
	unsigned char *spare;
	struct task *tasks;
	struct psi_blocks blocks;
};

/* Where a task's piece of a run starts in the array. */
static size_t piece_start(const struct merger *merger, size_t task, size_t run)
{
	return merger->stretches[run].first +
	       merger->merge.cuts[task * merger->merge.run_count + run];
}

static unsigned char *spare_of(const struct merger *merger, size_t task)
{
	return merger->spare + task * merger->spare_blocks * merger->blocks.block_bytes;
}

static bool is_in_place(const struct merger *merger, size_t task, size_t first, size_t end)
{
	for (size_t run = 0; run < merger->merge.run_count; run++)
		if (piece_start(merger, task, run) == first &&
		    piece_start(merger, task + 1, run) == end)
			return true;
	return false;
}

/* Finds room for a block of the output: a seat whose rows have all been read, or a spare one. */
static unsigned char *claim(const struct merger *merger, size_t index,
			    const struct psi_cursor *cursor, size_t block, size_t rows)
{
	const struct psi_blocks *const blocks = &merger->blocks;
	struct task *const task = &merger->tasks[index];
	const size_t used = task->spare_rows / merger->block_rows;

	for (size_t run = 0; rows == merger->block_rows && run < merger->merge.run_count; run++) {
		const size_t seat = task->next_seats[run];
		const size_t read =
			(size_t)((const unsigned char *)cursor->left[run].rows - blocks->array);

		if ((seat + 1) * blocks->block_bytes <= read) {
			blocks->goals[task->next_seats[run]++] = block;
			return blocks->array + seat * blocks->block_bytes;
		}
	}
	PSI_ASSERT(used < merger->spare_blocks);
	task->spare_goals[used] = block;
	task->spare_rows += rows;
	return spare_of(merger, index) + used * blocks->block_bytes;
}

static void merge_task(void *context, unsigned lane, size_t index)
{
	const struct merger *const merger = context;
	const struct psi_range *const range = merger->merge.range;
	const size_t step = merger->block_rows, first = index * merger->merge.task_rows;
	const size_t end = psi_min(first + merger->merge.task_rows, range->count);
	const uint64_t start_ns = psi_event_clock(range->sort);
	struct task *const task = &merger->tasks[index];
	struct psi_cursor cursor;

	task->spare_rows = 0;
	if (is_in_place(merger, index, first, end)) {
		for (size_t seat = first / step; seat < end / step; seat++)
			merger->blocks.goals[seat] = seat;
		return;
	}
	if (psi_stopped(range->sort))
		return;
	psi_cursor_start(&cursor, &merger->merge, lane, index, step);
	for (size_t run = 0; run < merger->merge.run_count; run++)
		task->next_seats[run] = psi_divide_up(piece_start(merger, index, run), step);
	for (size_t at = first; at < end; at += step) {
		const size_t rows = psi_min(step, end - at);

		psi_cursor_merge(&cursor, rows, claim(merger, index, &cursor, at / step, rows));
	}
	psi_report_step(range, PSORT_PHASE_SORT, lane, end - first, start_ns);
}

/* A task's spare rows fill what it left unwritten at both ends of its pieces. */
static void restore_task(void *context, unsigned lane, size_t index)
{
	const struct merger *const merger = context;
	const struct psi_range *const range = merger->merge.range;
	const struct task *const task = &merger->tasks[index];
	const size_t size = range->order->row_size, step = merger->block_rows;
	const unsigned char *from = spare_of(merger, index);

	(void)lane;
	for (size_t run = 0; task->spare_rows && run < merger->merge.run_count; run++) {
		const size_t first = piece_start(merger, index, run);
		const size_t end = piece_start(merger, index + 1, run);
		const size_t head = psi_min(end, psi_round_up(first, step)) - first;
		const size_t tail = end - psi_min(end, task->next_seats[run] * step);

		memcpy(psi_range_row(range, first), from, head * size);
		memcpy(psi_range_row(range, end - tail), from + head * size, tail * size);
		from += (head + tail) * size;
	}
	PSI_ASSERT(from == spare_of(merger, index) + task->spare_rows * size);
}

static void place_spare(void *context, unsigned lane, size_t index)
{
	const struct merger *const merger = context;
	const struct psi_range *const range = merger->merge.range;
	const struct task *const task = &merger->tasks[index];
	const size_t size = range->order->row_size, step = merger->block_rows;

	(void)lane;
	for (size_t at = 0; at < task->spare_rows; at += step)
		psi_copy_block(psi_range_row(range, task->spare_goals[at / step] * step),
			       spare_of(merger, index) + at * size,
			       psi_min(step, task->spare_rows - at) * size);
}

static void choose_sizes(struct merger *merger)
{
	const struct psi_range *const range = merger->merge.range;
	const size_t size = range->order->row_size, block_bytes = range->sort->tuning->block_bytes;
	const size_t share = range->count / range->context.lanes / TASKS_PER_LANE;
	const size_t most = psi_min(TASK_MAX_BYTES / size, COMPARED_TASK_MAX_ROWS);
	const size_t rows = psi_min(share, most);

	merger->spare_blocks = 2 * merger->merge.run_count + 2;

	/* Small tasks keep blocks of a useful size. They are few, so their spares stay small. */
	const size_t least = psi_min(psi_divide_up(block_bytes, size),
				     most / SPARE_SHARE / merger->spare_blocks);
	const size_t block_rows =
		psi_min(psi_min(psi_divide_up(16 * block_bytes, size), psi_chunk_max_rows(range)),
			psi_max(least, rows / SPARE_SHARE / merger->spare_blocks));

	merger->block_rows = block_rows ? block_rows : 1;
	merger->merge.task_rows = psi_round_up(psi_max(1, rows), merger->block_rows);
}

static int reserve(struct merger *merger)
{
	const struct psi_range *const range = merger->merge.range;
	const size_t block_bytes = merger->block_rows * range->order->row_size;
	const size_t lanes = range->context.lanes, seats = range->count / merger->block_rows;
	const size_t sizes[] = { merger->merge.tasks * sizeof(struct task), seats * sizeof(size_t),
				 lanes * sizeof(void *), 2 * lanes * block_bytes,
				 merger->merge.tasks * merger->spare_blocks * block_bytes };
	void *parts[PSI_COUNT(sizes)];
	struct psi_cursor cursor;
	int err = psi_buffer_divide(psi_range_memory(range), range->context.allocator, sizes, parts,
				    PSI_COUNT(sizes));

	for (unsigned lane = 0; lane < lanes && !err; lane++)
		err = psi_cursor_start(&cursor, &merger->merge, range->context.lane + lane, 0,
				       merger->block_rows);
	if (err)
		return err;
	merger->tasks = parts[0];
	merger->spare = parts[4];
	merger->blocks = (struct psi_blocks){ .array = range->rows,
					      .seats = seats,
					      .block_bytes = block_bytes,
					      .goals = memset(parts[1], 0xff, sizes[1]),
					      .hands = parts[3],
					      .held = memset(parts[2], 0, sizes[2]) };
	return 0;
}

static void merge_by_blocks(struct merger *merger)
{
	const struct psi_range *const range = merger->merge.range;
	const size_t tasks = merger->merge.tasks;

	psi_range_run(range, tasks, merge_task, merger);
	if (psi_stopped(range->sort))
		psi_range_run(range, tasks, restore_task, merger);
	else if (psi_move_blocks(&range->context, &merger->blocks))
		psi_range_run(range, tasks, place_spare, merger);
	else
		for (size_t i = 0; i < tasks; i++)
			psi_pour_into_holes(&merger->blocks, spare_of(merger, i),
					    merger->tasks[i].spare_rows * range->order->row_size);
}

/* A small array is merged into a buffer, and copied back. */
static int merge_as_chunk(const struct psi_range *range, struct psort_run *runs, size_t count)
{
	const size_t size = range->order->row_size;
	const size_t sizes[] = { range->count * size };
	struct psi_chunk_memory memory;
	void *copy;
	int err = psi_chunk_memory(range, range->context.lane, range->count, &memory);

	if (!err)
		err = psi_buffer_divide(psi_range_memory(range), range->context.allocator, sizes,
					&copy, 1);
	if (err)
		return err;
	psi_merge_chunk(range->order, runs, count, memory.copy, memory.work, copy);
	memcpy(range->rows, copy, *sizes);
	return 0;
}

bool psi_merge_stretches(const struct psi_range *range, const struct psi_stretch *stretches,
			 size_t count)
{
	struct psort_run runs[PSI_STRETCHES_MAX];
	struct merger merger = { .merge = { range, runs, count }, .stretches = stretches };
	int err;

	for (size_t i = 0; i < count; i++)
		runs[i] = (struct psort_run){ psi_range_row(range, stretches[i].first),
					      stretches[i].count };
	if (range->count <= psi_chunk_rows(range))
		return !merge_as_chunk(range, runs, count);
	choose_sizes(&merger);
	err = psi_merge_plan(&merger.merge);
	if (!err)
		err = reserve(&merger);
	if (!err)
		merge_by_blocks(&merger);
	psi_buffer_free(&merger.merge.memory);
	return !err;
}
