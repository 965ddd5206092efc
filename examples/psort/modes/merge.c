/*
 * -m: each input is a source of the stream.
 *
 * sort -m writes the least of the files' next lines, again and again, even if a file is not sorted.
 * A line that is less than an earlier one of its file then follows its predecessor at once. So it
 * gets the same place if it sorts as the greatest line before it does, and with that every source
 * is in order. The same rows may as well be sorted stably, which is done where the inputs cannot
 * all be open, and among ranks.
 */
#include "cli/ranks.h"
#include "modes/modes.h"
#include "modes/reader.h"
#include "modes/trail.h"
#include "modes/writer.h"

#include <stdlib.h>
#include <sys/resource.h>

enum { BLOCK_MIN_BYTES = 8 << 10, BLOCK_MAX_BYTES = 128 << 10, BLOCKS_PER_BUDGET = 16 };

/* With more files, sorting their rows is faster. */
enum { FILES_MAX = 512, OTHER_DESCRIPTORS = 8 };

/* What is known of one input's order. */
struct history {
	const struct source *source;
	uint64_t rows;
	struct trail greatest;
	uint64_t rows_needed; /* of one input, where all are read in turn */
};

struct strand {
	struct job *job;
	struct source *source;
	size_t block_bytes;
	struct block block;
	struct history history;
};

/* A late row points to the greatest line. That must lie in its own block, or in a copy there. */
static struct psort_slice greatest_for(struct block *block, const struct trail *greatest)
{
	const struct span line = line_of(greatest->row);

	if (line.at != greatest->text.data)
		return greatest->copy.line;
	if (!block->has_kept) {
		block->kept.used = 0;
		memcpy(bytes_room(&block->kept, span_length(line)), line.at, span_length(line));
		block->has_kept = true;
	}
	return (struct psort_slice){ block->kept.data, span_length(line) };
}

static struct psort_run mark_late_rows(struct history *history, struct block *block)
{
	const struct psort_slice *const lines = (const void *)block->rows.data;
	struct trail *const greatest = &history->greatest;
	struct merged_row *rows;

	if (history->source != block->source)
		greatest->row = NULL;
	history->rows = (history->source == block->source ? history->rows : 0) + block->count;
	history->source = block->source;
	block->texts.used = 0;
	rows = (void *)bytes_room(&block->texts, block->count * sizeof *rows);
	for (size_t i = 0; i < block->count; i++) {
		if (trail_compare(greatest, &lines[i]) > 0) {
			rows[i] = (struct merged_row){ greatest_for(block, greatest), lines[i] };
		} else {
			rows[i] = (struct merged_row){ lines[i] };
			trail_advance(greatest, &lines[i]);
		}
	}
	/* A long line must not leave each input with a long buffer. */
	if (greatest->text.capacity > BLOCK_MAX_BYTES &&
	    greatest->copy.line.data != greatest->text.data) {
		free(greatest->text.data);
		greatest->text = (struct bytes){ 0 };
	}
	return (struct psort_run){ rows, block->count };
}

static struct psort_run convert(void *context, unsigned lane, struct block *block)
{
	struct history *const history = context;
	const struct psort_run run = mark_late_rows(history, block);

	(void)lane;
	if (block->parsed)
		trail_keep(&history->greatest);
	/* No more of this input can reach the output, and it may be endless. */
	if (history->rows >= history->rows_needed)
		block->source->input.ended = true;
	return run;
}

static bool read_block(struct strand *strand)
{
	trail_keep(&strand->history.greatest);
	return source_read(&strand->job->inputs, strand->source, &strand->block,
			   strand->block_bytes, false);
}

static int next_rows(const void **rows, size_t *count, void *context)
{
	struct strand *const strand = context;
	const struct format *const format = strand->job->inputs.format;
	struct block *const block = &strand->block;
	struct psort_run run = { 0 };

	block_check(block);
	while (!run.count && (!block->parsed || read_block(strand))) {
		format->parse(block);
		run = format->print ? (struct psort_run){ block->rows.data, block->count } :
				      mark_late_rows(&strand->history, block);
		if (format->leave)
			format->leave(block);
		if (!run.count || !format->print)
			block_check(block);
	}
	*rows = run.rows;
	*count = run.count;
	return 0;
}

static size_t most_files(const struct job *job)
{
	size_t most = least(FILES_MAX, job->options->merged_max_files);
	struct rlimit limit;

	if (job->options->memory_bytes)
		most = least(most, greatest(16, job->options->memory_bytes / BLOCKS_PER_BUDGET /
							BLOCK_MIN_BYTES));
	/* The host may have passed on as many descriptors as it names files. */
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
	    limit.rlim_cur < 2 * FILES_MAX + OTHER_DESCRIPTORS)
		most = least(most, (greatest((size_t)limit.rlim_cur, OTHER_DESCRIPTORS) -
				    OTHER_DESCRIPTORS) /
					   2);
	return most;
}

static bool can_be_sources(const struct job *job)
{
	size_t standard = 0;

	for (size_t i = 0; i < job->inputs.count; i++)
		standard += strcmp(job->inputs.sources[i].input.path, "-") == 0;
	return !ranks.group && job->inputs.count <= most_files(job) && standard <= 1 &&
	       !inputs_include(&job->inputs, job->output.fd);
}

static void merge_sources(struct job *job, enum row_kind row_kind)
{
	const size_t count = job->inputs.count;
	const size_t share = job->options->memory_bytes ?
				     job->options->memory_bytes / BLOCKS_PER_BUDGET / count :
				     SIZE_MAX;
	struct strand *const strands = resize(NULL, count, sizeof *strands);

	/* Whoever writes to several FIFOs may open them all first. */
	for (size_t i = 0; i < count; i++)
		input_open(&job->inputs.sources[i].input);
	job_start(job, row_kind);
	/* Their headers are taken here, in order. */
	for (size_t i = 0; i < count; i++) {
		strands[i] =
			(struct strand){ job, &job->inputs.sources[i],
					 greatest(BLOCK_MIN_BYTES, least(BLOCK_MAX_BYTES, share)),
					 .history.greatest.order = &job->order };
		strands[i].block.parsed = !read_block(&strands[i]);
		job_need(job, psort_stream_add_source(job->stream, next_rows, &strands[i]));
	}
	write_rows(job, "");
	/* After a limit, a lane may still be fetching. */
	psort_stream_free(job->stream);
	job->stream = NULL;
	for (size_t i = 0; i < count; i++) {
		block_free(&strands[i].block);
		trail_free(&strands[i].history.greatest);
	}
	free(strands);
}

void run_merge(struct job *job)
{
	const enum row_kind row_kind = job->inputs.format->print ? PLAIN_ROWS : MERGED_ROWS;

	if (can_be_sources(job)) {
		merge_sources(job, row_kind);
	} else {
		struct history history = { .greatest.order = &job->order,
					   .rows_needed = job->options->unique ?
								  UINT64_MAX :
								  job->options->limit };

		job_start(job, row_kind);
		read_inputs(job,
			    &(struct reading){ .step = "reading",
					       .parses_in_turn = true,
					       .convert = row_kind == MERGED_ROWS ? convert : NULL,
					       .context = &history });
		trail_free(&history.greatest);
		/* Ranks must agree on the end of the input before they write. */
		write_rows(job, ranks.group ? job_end_input(job) : "");
	}
	if (ranks.group)
		return;

	const char *const ending = job_end_input(job);

	output_write(&job->output, ending, strlen(ending));
}
