/* Sorting: pushes all rows into a stream, and writes what it gives back. */
#include "cli/options.h"
#include "cli/report.h"
#include "modes/modes.h"
#include "modes/pipeline.h"

#include <psort/psort.h>

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { BUDGET_MIN_BYTES = 1 << 20, BUDGET_ROWS = 8, TASK_ROWS = 8192 };

struct sorter {
	struct job *job;
	struct psort_stream_options options;
	struct psort_stream *stream;
	size_t row_max_bytes; /* that the stream is known to take */
	uint64_t rows_pushed;

	pthread_rwlock_t lent; /* held for reading while rows of the last pull are printed */
	struct psort_run left;
	uint64_t rows_taken;
	struct {
		_Alignas(128) struct psort_run rows;
		struct bytes text;
	} slots[PIPELINE_MAX_THREADS];
};

static atomic_bool spilled, input_ended;

static void observe(const struct psort_event *event, void *context)
{
	(void)context;
	if (event->phase == PSORT_PHASE_RETRY)
		report_warning("trying again: %s", event->reason);
	else if (event->phase == PSORT_PHASE_SPILL)
		spilled = true;
	else if (event->phase == PSORT_PHASE_MERGE && !event->rows_done)
		report_progress("merging", 0, 1);
	else if (event->phase != PSORT_PHASE_MERGE && input_ended && !spilled)
		report_progress("sorting", event->rows_done, event->rows_total);
}

static void report_reading(void *context, uint64_t bytes_read)
{
	report_progress(spilled ? "spilling" : "reading", bytes_read,
			((const struct sorter *)context)->job->inputs.bytes_total);
}

/* Workers are told to end, so that none is left to its launcher. */
static void need(const struct sorter *sorter, int err)
{
	if (!err)
		return;

	char *const message = strdup(psort_last_error());

	psort_driver_free(sorter->job->driver);
	die("%s", message ? message : "out of memory");
}

/* A stream refuses rows that are too wide as soon as it is made, and so can be asked. */
static bool takes_rows_of(const struct sorter *sorter, size_t bytes)
{
	struct psort_stream_options wider = sorter->options;
	struct psort_order order = *wider.order;
	struct psort_stream *stream;

	order.row_size = bytes;
	wider.order = &order;

	const int err = psort_stream_new(&stream, &wider);

	psort_stream_free(stream);
	return err != -EMSGSIZE;
}

/* A line may have any length, so for a long one the rows move to a stream with more memory. */
static void make_room_for(struct sorter *sorter, size_t bytes)
{
	struct psort_stream *const old = sorter->stream;
	const void *rows;

	sorter->row_max_bytes = bytes;
	if (takes_rows_of(sorter, bytes))
		return;
	sorter->options.memory_bytes = least(bytes, SIZE_MAX / 2 / BUDGET_ROWS) * 2 * BUDGET_ROWS;
	need(sorter, psort_stream_new(&sorter->stream, &sorter->options));
	for (size_t count = 1; count;) {
		need(sorter, psort_stream_pull(old, &rows, &count));
		need(sorter, psort_stream_push(sorter->stream, rows, count));
	}
	psort_stream_free(old);
}

static void push_batch(void *context, const struct block *block, const struct batch *batch)
{
	struct sorter *const sorter = context;

	(void)block;
	if (batch->largest > sorter->row_max_bytes)
		make_room_for(sorter, batch->largest);
	need(sorter, psort_stream_push(sorter->stream, batch->rows.data, batch->count));
	sorter->rows_pushed += batch->count;
}

static void pull(struct sorter *sorter)
{
	pthread_rwlock_wrlock(&sorter->lent);
	need(sorter, psort_stream_pull(sorter->stream, &sorter->left.rows, &sorter->left.count));
	pthread_rwlock_unlock(&sorter->lent);
}

static bool take_rows(void *context, unsigned thread)
{
	struct sorter *const sorter = context;
	struct psort_run *const left = &sorter->left;

	if (!left->count)
		pull(sorter);
	if (!left->count)
		return false;

	const size_t count = least(left->count, least(TASK_ROWS, sorter->job->block_bytes / 32));

	pthread_rwlock_rdlock(&sorter->lent);
	sorter->slots[thread].rows = (struct psort_run){ left->rows, count };
	left->rows = (const char *)left->rows + count * sorter->job->layout.order.row_size;
	left->count -= count;
	sorter->rows_taken += count;
	/* On a terminal, the bar would get between the lines. */
	if (!sorter->job->output.is_terminal)
		report_progress(spilled ? "merging" : "writing", sorter->rows_taken,
				sorter->rows_pushed);
	return true;
}

static void write_rows(void *context, unsigned thread, struct turn *turn)
{
	struct sorter *const sorter = context;
	const struct job *const job = sorter->job;
	struct bytes *const text = &sorter->slots[thread].text;

	for (struct psort_run left = sorter->slots[thread].rows; left.count; text->used = 0) {
		const size_t count = job->inputs.format->print(left.rows, left.count, text,
							       4 * job->block_bytes);

		left.rows = (const char *)left.rows + count * job->layout.order.row_size;
		left.count -= count;
		if (!left.count)
			pthread_rwlock_unlock(&sorter->lent);
		turn_await(turn);
		output_write(&job->output, text->data, text->used);
	}
}

static void start(struct sorter *sorter)
{
	const struct job *const job = sorter->job;
	const size_t own = job_own_bytes(job);

	sorter->options = (struct psort_stream_options){
		.size = sizeof sorter->options,
		.order = &job->layout.order,
		.carried = job->layout.carried,
		.carried_count = job->layout.carried_count,
		.memory_bytes =
			options.memory_bytes ?
				greatest(options.memory_bytes, own + BUDGET_MIN_BYTES) - own :
				0,
		.directory = options.directory,
		.limit = options.limit ? options.limit : 1,
		.flags = options.unique ? PSORT_STREAM_UNIQUE : 0,
		.driver = job->driver,
	};
	sorter->row_max_bytes = BUDGET_MIN_BYTES / BUDGET_ROWS;
	need(sorter, psort_stream_new(&sorter->stream, &sorter->options));
}

void run_sort(struct job *job)
{
	struct sorter sorter = { .job = job, .lent = PTHREAD_RWLOCK_INITIALIZER };

	job_start(job, observe);
	start(&sorter);
	job_read(job, push_batch, report_reading, &sorter);

	const char *const ending = job_end_input(job);

	input_ended = true;
	pull(&sorter);
	input_ended = false;
	if (job->output.is_terminal)
		report_clear();
	output_write(&job->output, header_text.data, header_text.used);
	if (options.limit)
		pipeline_run(&(struct pipeline){ take_rows, write_rows, &sorter, job->threads });
	output_write(&job->output, ending, strlen(ending));
	for (unsigned i = 0; i < job->threads; i++)
		free(sorter.slots[i].text.data);
	psort_stream_free(sorter.stream);
}
