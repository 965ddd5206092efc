/*
 * -m: writes the least of the files' next rows, again and again. That needs no more input than it
 * has to, and gives sort's output even if a file is not sorted; psort_merge promises neither.
 *
 * Files that are too many to read at once are merged in passes: each group of neighbours becomes
 * one run in a temporary file. The size of the groups never shows in the output, even if a file is
 * not sorted, because a row's place depends only on the greatest row up to it in its own file.
 */
#include "cli/options.h"
#include "cli/report.h"
#include "modes/modes.h"
#include "modes/runs.h"

#include <stdlib.h>
#include <sys/resource.h>

enum { BLOCK_BYTES = 16 << 10, BYTES_PER_FILE = 6 * BLOCK_BYTES, OUTPUT_BYTES = 64 << 10 };

/* So many files take 48 MiB. */
enum { FILES_MAX = 512, OTHER_DESCRIPTORS = 8 };

struct cursor {
	struct block block;
	struct batch batch;
	size_t next;
	const void *row; /* NULL at the end */
};

/* Merges a group of neighbours. */
struct merger {
	struct job *job;
	const struct runs *runs; /* that it reads, unless there are none and it reads the inputs */
	size_t first;
	size_t count;
	struct cursor *cursors;
	size_t *losers;	   /* of a tournament, whose winner is the first */
	struct bytes last; /* row that was given out, under -u */
	bool given;	   /* the winner's row is used up */
};

/* Gives a file's cursor its next batch, which may be empty. Returns false at the end. */
static bool refill(const struct merger *merger, size_t file)
{
	struct inputs *const inputs = &merger->job->inputs;
	struct cursor *const cursor = &merger->cursors[file];
	const size_t index = merger->first + file;

	if (merger->runs->count)
		return runs_read(merger->runs, index, &merger->job->layout, &cursor->batch);
	batch_check(&cursor->block, &cursor->batch);
	while (!cursor->block.source ||
	       !block_parse(inputs, &cursor->block, &cursor->batch, (size_t)2 * BLOCK_BYTES))
		if (!source_read(inputs, &inputs->sources[index], &cursor->block, BLOCK_BYTES))
			return false;
	return true;
}

static void advance(const struct merger *merger, size_t file)
{
	struct cursor *const cursor = &merger->cursors[file];

	for (cursor->row = NULL; cursor->next == cursor->batch.count; cursor->next = 0)
		if (!refill(merger, file))
			return;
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
	size_t *const losers = merger->losers, match = (merger->count + file) / 2;

	for (; match && losers[match] != SIZE_MAX; match /= 2) {
		const size_t rival = losers[match];

		if (beats(merger, rival, file)) {
			losers[match] = file;
			file = rival;
		}
	}
	losers[match] = file;
}

static struct merger start(struct job *job, const struct runs *runs, size_t first, size_t count)
{
	const struct merger merger = { job,
				       runs,
				       first,
				       count,
				       resize(NULL, count, sizeof *merger.cursors),
				       resize(NULL, count, sizeof *merger.losers) };

	/* Whoever writes to several FIFOs may open them all first. */
	for (size_t i = 0; i < count && !runs->count; i++)
		input_open(&job->inputs.sources[first + i].input);
	if (!first && !runs->count)
		inputs_preview(&job->inputs);
	memset(merger.cursors, 0, count * sizeof *merger.cursors);
	memset(merger.losers, 0xff, count * sizeof *merger.losers);
	for (size_t i = 0; i < count; i++) {
		advance(&merger, i);
		play(&merger, i);
	}
	return merger;
}

static void stop(const struct merger *merger)
{
	for (size_t i = 0; i < merger->count && !merger->runs->count; i++)
		input_close(&merger->job->inputs.sources[merger->first + i].input);
	for (size_t i = 0; i < merger->count; i++)
		block_free(&merger->cursors[i].block, &merger->cursors[i].batch);
	free(merger->cursors);
	free(merger->losers);
	free(merger->last.data);
}

/* The row holds until the next call. Returns NULL after the last. */
static const void *next_row(struct merger *merger)
{
	const struct job *const job = merger->job;
	const void *row;

	do {
		if (merger->given) {
			advance(merger, *merger->losers);
			play(merger, *merger->losers);
		}
		merger->given = true;
		row = merger->cursors[*merger->losers].row;
	} while (row && merger->last.used &&
		 !psort_compare(merger->last.data, row, &job->layout.order));
	if (row && options.unique)
		job_keep_row(job, &merger->last, row);
	return row;
}

/* Replaces count runs, or inputs, by one run for each group of them. */
static void merge_groups(struct job *job, struct runs *runs, size_t count, size_t group)
{
	struct runs merged = { 0 };

	for (size_t first = 0; first < count; first += group) {
		struct merger merger = start(job, runs, first, least(group, count - first));
		const void *row;

		runs_begin(&merged);
		for (uint64_t left = options.limit; left && (row = next_row(&merger)); left--)
			runs_add(&merged, &job->layout, row);
		runs_end(&merged);
		stop(&merger);
		report_progress("merging", first, count);
	}
	runs_free(runs);
	*runs = merged;
}

static void write_rows(struct merger *merger)
{
	struct job *const job = merger->job;
	struct bytes text = { 0 };
	const void *row;

	bytes_add(&text, header_text.data, header_text.used);
	for (uint64_t left = options.limit; left && (row = next_row(merger)); left--) {
		job->inputs.format->print(row, 1, &text, SIZE_MAX);
		if (text.used >= OUTPUT_BYTES) {
			output_write(&job->output, text.data, text.used);
			text.used = 0;
			if (!job->output.is_terminal)
				report_progress("merging", job->inputs.bytes_read,
						job->inputs.bytes_total);
		}
	}

	const char *const ending = job_end_input(job);

	bytes_add(&text, ending, strlen(ending));
	output_write(&job->output, text.data, text.used);
	free(text.data);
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
	return greatest(most, 2);
}

/* As in a sort, the first "-" takes all of standard input. */
static void read_stdin_once(const struct inputs *inputs)
{
	bool taken = false;

	for (size_t i = 0; i < inputs->count; i++) {
		struct input *const input = &inputs->sources[i].input;

		if (strcmp(input->path, "-") == 0) {
			input->ended = taken;
			taken = true;
		}
	}
}

void run_merge(struct job *job)
{
	const size_t group = most_files();
	const bool overwrites = inputs_include(&job->inputs, job->output.fd);
	size_t count = job->inputs.count;
	struct runs runs = { 0 };

	read_stdin_once(&job->inputs);
	/* An input that is also the output must be read to its end before anything is written. */
	for (; count > group || (overwrites && !runs.count); count = runs.count)
		merge_groups(job, &runs, count, group);

	struct merger merger = start(job, &runs, 0, count);

	write_rows(&merger);
	stop(&merger);
	runs_free(&runs);
}
