/* Merges a stream's runs. While they are too many for one pass, neighbours are merged into one. */
#include "stream/pull.h"

#include <errno.h>

/* A stage. */
static int merge_step(void *context, struct psi_setting setting)
{
	struct psort_stream *const stream = context;
	struct psi_merger *const merger = &stream->merger;
	const uint64_t start_ns = psi_work_clock(&stream->work);
	struct psi_setting unobserved = setting;

	unobserved.context.observer = NULL;

	const int err = psi_merge_step(merger, &unobserved);
	const bool ends = stream->rows_pulled + merger->merged.count >= stream->limit;
	/* Rows that were dropped before the last pass count as done. */
	const uint64_t done = stream->rows_pushed - (ends ? 0 : merger->rows_left);

	if (!err && (stream->run_count || merger->count > 1))
		psi_work_report(&setting, (struct psort_event){
						  .phase = PSORT_PHASE_MERGE,
						  .rows = merger->merged.count,
						  .start_ns = start_ns,
						  .end_ns = psi_work_clock(&stream->work),
						  .rows_done = stream->last_pass ? (size_t)done : 0,
						  .rows_total = (size_t)stream->rows_pushed });
	return err;
}

int psi_stream_next(struct psort_stream *stream, struct psort_run *rows)
{
	const uint64_t wanted = stream->limit - stream->rows_pulled;

	*rows = (struct psort_run){ 0 };
	if (!wanted || !stream->merger.rows_left)
		return 0;

	const int err = psi_work_run(&stream->work, (struct psi_stage){ merge_step, stream });

	if (err)
		return err;
	*rows = stream->merger.merged;
	rows->count = wanted < rows->count ? (size_t)wanted : rows->count;
	stream->rows_pulled += rows->count;
	return 0;
}

static int start_merge(struct psort_stream *stream, const struct psi_stored_run *runs, size_t count)
{
	stream->rows_pulled = 0;
	return psi_merge_stored(&stream->merger, runs, count, stream->arena.data,
				stream->budget.merge_bytes);
}

static int merge_into_one(struct psort_stream *stream, const struct psi_stored_run *runs,
			  size_t count, struct psi_stored_run *result)
{
	struct psi_stored_run run = { .start = psi_write_begin(&stream->file, &stream->writer) };
	struct psort_run rows;
	int err = start_merge(stream, runs, count);

	while (!err && !(err = psi_stream_next(stream, &rows)) && rows.count)
		err = psi_store_rows(&stream->file, &stream->writer, &stream->layout, rows, &run,
				     &stream->work.cancelled);
	*result = run;
	return err ? err : psi_write_end(&stream->file, &stream->writer);
}

/* The part of one pass that a run takes, in bytes. */
static size_t weight(const struct psort_stream *stream, const struct psi_stored_run *run)
{
	return psi_max(psi_window_need(&stream->file, &stream->layout, run),
		       psi_windows_share(stream->budget.merge_bytes) / PSI_MERGED_MAX_RUNS);
}

/* Merges groups from the first run on, but no more runs than it takes to make the rest fit. */
static int merge_neighbours(struct psort_stream *stream, uint64_t *total)
{
	struct psi_stored_run *const runs = stream->runs.data;
	const size_t room = psi_windows_share(stream->budget.merge_bytes);
	size_t kept = 0;
	int err = 0;

	for (size_t first = 0, end; first < stream->run_count && !err; first = end, kept++) {
		size_t sum = weight(stream, &runs[first]), heaviest = sum;

		for (end = first + 1; end < stream->run_count; end++) {
			if (*total - sum + heaviest <= room ||
			    sum + weight(stream, &runs[end]) > room)
				break;
			sum += weight(stream, &runs[end]);
			heaviest = psi_max(heaviest, weight(stream, &runs[end]));
		}
		if (end - first > 1)
			err = merge_into_one(stream, runs + first, end - first, &runs[kept]);
		else
			runs[kept] = runs[first];
		*total -= sum - weight(stream, &runs[kept]);
	}
	stream->run_count = kept;
	return err;
}

static int start_from_file(struct psort_stream *stream)
{
	const struct psi_stored_run *const runs = stream->runs.data;
	const size_t room = psi_windows_share(stream->budget.merge_bytes);
	struct psi_file *const file = &stream->file;
	uint64_t total = 0;
	int err = 0;

	for (size_t i = 0; i < stream->run_count; i++)
		total += weight(stream, &runs[i]);
	if (total > room) {
		/* Reading is ahead of writing by at most the windows. */
		const size_t most = room / file->extent_bytes + (size_t)2 * PSI_MERGED_MAX_RUNS;

		file->spent = psi_allocate(stream->layout.allocator, most, sizeof *file->spent);
		file->spent_room = file->spent ? most : 0;
		err = file->spent ? 0 : -ENOMEM;
	}
	while (total > room && !err)
		err = merge_neighbours(stream, &total);
	return err ? err : start_merge(stream, runs, stream->run_count);
}

static int start_from_loads(struct psort_stream *stream)
{
	const size_t taken = 2 * stream->budget.load_bytes;
	const struct psort_run runs[] = { { stream->filling.rows, stream->filling.count },
					  { stream->held.rows, stream->held.count } };
	const size_t first = !runs->count;

	return psi_merge_loaded(&stream->merger, runs + first, PSI_COUNT(runs) - first,
				(unsigned char *)stream->arena.data + taken,
				stream->budget.merge_bytes - taken);
}

int psi_stream_start_output(struct psort_stream *stream)
{
	const int err = stream->run_count ? start_from_file(stream) : start_from_loads(stream);

	stream->last_pass = true;
	return err;
}
