/*
 * -m: writes the least of the files' next rows, again and again. That needs no more input than it
 * has to, and gives sort's output even if a file is not sorted; psort_merge promises neither.
 */
#include "cli/options.h"
#include "cli/report.h"
#include "formats/header.h"
#include "modes/modes.h"

#include <stdlib.h>
#include <sys/resource.h>

enum { BLOCK_BYTES = 16 << 10, BYTES_PER_FILE = 6 * BLOCK_BYTES, OUTPUT_BYTES = 64 << 10 };

/* With more files, sorting their rows on all threads is faster. */
enum { FILES_MAX = 512, OTHER_DESCRIPTORS = 8 };

struct cursor {
	struct block block;
	struct batch batch;
	size_t next;
	const void *row; /* NULL at the end */
};

struct merger {
	struct job *job;
	struct cursor *cursors;
	size_t *losers; /* of a tournament, whose winner is the first */
};

static void advance(const struct merger *merger, size_t file)
{
	struct inputs *const inputs = &merger->job->inputs;
	struct cursor *const cursor = &merger->cursors[file];

	for (cursor->row = NULL; cursor->next == cursor->batch.count; cursor->next = 0) {
		batch_check(&cursor->block, &cursor->batch);
		while (!cursor->block.source || !block_parse(inputs, &cursor->block, &cursor->batch,
							     (size_t)2 * BLOCK_BYTES))
			if (!source_read(inputs, &inputs->sources[file], &cursor->block,
					 BLOCK_BYTES))
				return;
	}
	cursor->row = cursor->batch.rows.data + cursor->next++ * merger->job->layout.order.row_size;
}

static bool beats(const struct merger *merger, size_t a, size_t b)
{
	const void *const x = merger->cursors[a].row, *const y = merger->cursors[b].row;

	return x && (!y || psort_compare(x, y, &merger->job->layout.order) < (a < b));
}

/* Plays a file up the tree. While that is being built, it stops at the first empty match. */
static void play(const struct merger *merger, size_t file)
{
	size_t *const losers = merger->losers, match = (merger->job->inputs.count + file) / 2;

	for (; match && losers[match] != SIZE_MAX; match /= 2) {
		const size_t rival = losers[match];

		if (beats(merger, rival, file)) {
			losers[match] = file;
			file = rival;
		}
	}
	losers[match] = file;
}

static void merge(const struct merger *merger)
{
	const struct job *const job = merger->job;
	struct bytes text = { 0 }, last = { 0 };
	const void *row;

	bytes_add(&text, header_text.data, header_text.used);
	for (uint64_t left = options.limit; left && (row = merger->cursors[*merger->losers].row);) {
		if (!last.used || psort_compare(last.data, row, &job->layout.order)) {
			job->inputs.format->print(row, 1, &text, SIZE_MAX);
			if (options.unique)
				job_keep_row(job, &last, row);
			if (!--left)
				break;
		}
		if (text.used >= OUTPUT_BYTES) {
			output_write(&job->output, text.data, text.used);
			text.used = 0;
			if (!job->output.is_terminal)
				report_progress("merging", job->inputs.bytes_read,
						job->inputs.bytes_total);
		}
		advance(merger, *merger->losers);
		play(merger, *merger->losers);
	}

	const char *const ending = job_end_input(job);

	bytes_add(&text, ending, strlen(ending));
	output_write(&job->output, text.data, text.used);
	free(text.data);
	free(last.data);
}

static size_t most_files(void)
{
	size_t most = least(FILES_MAX, options.merged_max_files);
	struct rlimit limit;

	if (options.memory_bytes)
		most = least(most, greatest(16, options.memory_bytes / BYTES_PER_FILE));
	/* The host may have passed on as many descriptors as it names files. */
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
	    limit.rlim_cur < 2 * FILES_MAX + OTHER_DESCRIPTORS)
		most = least(most, (greatest((size_t)limit.rlim_cur, OTHER_DESCRIPTORS) -
				    OTHER_DESCRIPTORS) /
					   2);
	return greatest(most, 1);
}

bool run_merge(struct job *job)
{
	const size_t count = job->inputs.count;
	size_t standard = 0;

	for (size_t i = 0; i < count; i++)
		standard += strcmp(job->inputs.sources[i].input.path, "-") == 0;
	if (count > most_files() || standard > 1 || inputs_include(&job->inputs, job->output.fd))
		return false;
	/* Whoever writes to several FIFOs may open them all first. */
	for (size_t i = 0; i < count; i++)
		input_open(&job->inputs.sources[i].input);

	const struct merger merger = { job, resize(NULL, count, sizeof *merger.cursors),
				       resize(NULL, count, sizeof *merger.losers) };

	memset(merger.cursors, 0, count * sizeof *merger.cursors);
	memset(merger.losers, 0xff, count * sizeof *merger.losers);
	for (size_t i = 0; i < count; i++) {
		advance(&merger, i);
		play(&merger, i);
	}
	merge(&merger);
	for (size_t i = 0; i < count; i++)
		block_free(&merger.cursors[i].block, &merger.cursors[i].batch);
	free(merger.cursors);
	free(merger.losers);
	return true;
}
