/*
 * Each thread prints a block of rows into its own buffer, and writes it when its turn comes. So
 * gathering overlaps writing, and the output may be a pipe.
 */
#include "writer.h"

#include "report.h"
#include "tasks.h"

#include <psort/codec.h>

#include <pthread.h>
#include <stdlib.h>

/* A block stays in the cache until it is written. The buffer has room for one above average. */
enum { BLOCK_BYTES = 512 << 10, SINK_BYTES = 2 * BLOCK_BYTES };

struct writer {
	struct sink sinks[TASK_THREADS_MAX];
	const struct table *table;
	const struct format *format;
	const struct output *output;
	size_t block_rows;
	pthread_mutex_t lock;
	pthread_cond_t turn_changed;
	size_t turn; /* the block that may write */
};

static void flush(struct sink *sink)
{
	struct writer *const writer = sink->writer;

	pthread_mutex_lock(&writer->lock);
	while (writer->turn != sink->block)
		pthread_cond_wait(&writer->turn_changed, &writer->lock);
	pthread_mutex_unlock(&writer->lock);
	output_write(writer->output, sink->data, sink->used);
	sink->used = 0;
}

void sink_make_room(struct sink *sink, size_t bytes)
{
	if (sink->used)
		flush(sink);
	if (sink->capacity < bytes) {
		free(sink->data);
		sink->capacity = bytes > SINK_BYTES ? bytes : SINK_BYTES;
		sink->data = allocate(sink->capacity, 1);
	}
}

static void write_block(void *context, size_t block, unsigned thread)
{
	struct writer *const writer = context;
	const struct table *const table = writer->table;
	struct sink *const sink = &writer->sinks[thread];
	const size_t first = block * writer->block_rows;
	const size_t count = least(writer->block_rows, table->count - first);

	sink->writer = writer;
	sink->block = block;
	writer->format->print((const char *)table->rows + first * writer->format->row_size, count,
			      sink);
	flush(sink);
	/* Any other output may be on its way to the screen, as through a pager. */
	if (writer->output->is_file)
		report_progress("writing", first + count, table->count);

	pthread_mutex_lock(&writer->lock);
	writer->turn++;
	pthread_cond_broadcast(&writer->turn_changed);
	pthread_mutex_unlock(&writer->lock);
}

void write_table(const struct table *table, const struct format *format,
		 const struct output *output)
{
	const size_t row_bytes = table->count ? divide_up(table->input.length, table->count) : 1;
	struct writer writer = { .table = table,
				 .format = format,
				 .output = output,
				 .block_rows = divide_up(BLOCK_BYTES, row_bytes),
				 .lock = PTHREAD_MUTEX_INITIALIZER,
				 .turn_changed = PTHREAD_COND_INITIALIZER };

	tasks_run(divide_up(table->count, writer.block_rows), write_block, &writer);
	if (table->ends_in_eot)
		output_write(output, &(char){ PSORT_EOT }, 1);
	for (size_t i = 0; i < TASK_THREADS_MAX; i++)
		free(writer.sinks[i].data);
}
