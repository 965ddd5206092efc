/* Turns the inputs into batches of rows, on all threads. */
#include "modes/job.h"

#include "cli/options.h"
#include "cli/report.h"
#include "modes/pipeline.h"

#include <psort/error.h>

enum { BLOCK_MIN_BYTES = 16 << 10, BLOCK_MAX_BYTES = 256 << 10 };

/* A batch has rows and keys of up to twice a block, and each buffer has room to spare. */
enum { BATCH_BLOCKS = 2, BLOCKS_PER_THREAD = 8 };

/* The blocks get about this share of -S. */
enum { OWN_SHARE = 10 };

void job_start(struct job *job, void (*observe)(const struct psort_event *event, void *context))
{
	const size_t own = options.memory_bytes ? options.memory_bytes / OWN_SHARE : SIZE_MAX;

	options.driver.observe = observe;
	if (psort_driver_new(&job->driver, &options.driver))
		die("%s", psort_last_error());
	job->threads =
		(unsigned)least(least(psort_driver_workers(job->driver), PIPELINE_MAX_THREADS),
				greatest(2, own / BLOCKS_PER_THREAD / BLOCK_MIN_BYTES));
	job->block_bytes = greatest(BLOCK_MIN_BYTES,
				    least(BLOCK_MAX_BYTES, own / BLOCKS_PER_THREAD / job->threads));
}

size_t job_own_bytes(const struct job *job)
{
	return job->block_bytes * BLOCKS_PER_THREAD * job->threads;
}

struct reading {
	struct job *job;
	void (*consume)(void *context, const struct block *block, const struct batch *batch);
	void (*report)(void *context, uint64_t bytes_read);
	void *context;
	size_t source;
	struct {
		_Alignas(128) struct block block;
		struct batch batch;
	} slots[PIPELINE_MAX_THREADS];
};

static bool take_block(void *context, unsigned thread)
{
	struct reading *const reading = context;
	struct inputs *const inputs = &reading->job->inputs;

	while (reading->source < inputs->count &&
	       !source_read(inputs, &inputs->sources[reading->source],
			    &reading->slots[thread].block, reading->job->block_bytes))
		reading->source++;
	reading->report(reading->context, inputs->bytes_read);
	return reading->source < inputs->count;
}

static void parse_block(void *context, unsigned thread, struct turn *turn)
{
	struct reading *const reading = context;
	const struct job *const job = reading->job;
	struct block *const block = &reading->slots[thread].block;
	struct batch *const batch = &reading->slots[thread].batch;

	if (job->inputs.format->parses_in_turn)
		turn_await(turn);
	while (block_parse(&job->inputs, block, batch, BATCH_BLOCKS * job->block_bytes)) {
		turn_await(turn);
		reading->consume(reading->context, block, batch);
		batch_check(block, batch);
	}
}

void job_read(struct job *job,
	      void (*consume)(void *context, const struct block *block, const struct batch *batch),
	      void (*report)(void *context, uint64_t bytes_read), void *context)
{
	struct reading reading = { job, consume, report, context };

	inputs_preview(&job->inputs);
	pipeline_run(&(struct pipeline){ take_block, parse_block, &reading, job->threads });
	for (unsigned i = 0; i < job->threads; i++)
		block_free(&reading.slots[i].block, &reading.slots[i].batch);
}

const char *job_end_input(const struct job *job)
{
	return job->inputs.format->finish ? job->inputs.format->finish() : "";
}

/* The keys, and then what is carried. Returns NULL after the last. */
static const struct psort_key *field_at(const struct row_layout *layout, size_t index)
{
	const size_t keys = layout->order.key_count;

	if (index < keys)
		return &layout->keys[index];
	return index - keys < layout->carried_count ? &layout->carried[index - keys] : NULL;
}

void row_copy_texts(const struct row_layout *layout, const void *row, struct bytes *texts)
{
	const struct psort_key *field;

	for (size_t i = 0; (field = field_at(layout, i)); i++) {
		if (field->type != PSORT_SLICE)
			continue;

		const struct psort_slice *const text =
			(const void *)((const char *)row + field->offset);

		bytes_add(texts, text->data, text->length);
	}
}

const unsigned char *row_link_texts(const struct row_layout *layout, void *row,
				    const unsigned char *texts)
{
	const struct psort_key *field;

	for (size_t i = 0; (field = field_at(layout, i)); i++) {
		if (field->type != PSORT_SLICE)
			continue;

		struct psort_slice *const text = (void *)((char *)row + field->offset);

		text->data = texts;
		texts += text->length;
	}
	return texts;
}

void job_keep_row(const struct job *job, struct bytes *kept, const void *row)
{
	const struct row_layout *const layout = &job->layout;

	kept->used = 0;
	bytes_add(kept, row, layout->order.row_size);
	row_copy_texts(layout, row, kept);
	row_link_texts(layout, kept->data, kept->data + layout->order.row_size);
}
