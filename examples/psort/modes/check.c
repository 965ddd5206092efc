/*
 * -c and -C: finds the first row that is out of order. Lanes check their blocks side by side, and
 * then in turn the seam with the block before. The stream only lends its lanes, and gets no row.
 */
#include "cli/report.h"
#include "modes/modes.h"
#include "modes/reader.h"
#include "modes/trail.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A block is looked at once, so it should stay in the cache. */
enum { BLOCK_BYTES = 256 << 10 };

struct lane {
	struct trail trail; /* its row is the block's last, or the first that is out of order */
	struct trail first; /* only holds the block's first row */
	uint64_t rows;	    /* before that */
	bool has_disorder;
};

struct checker {
	const struct job *job;
	struct lane *lanes;
	struct trail trail; /* of the blocks that are done */
	uint64_t rows;
	uint64_t bad_line; /* the first that is out of order, or 0 */
	struct bytes bad_text;
};

static bool is_disorder(const struct checker *checker, int sign)
{
	return sign >= !checker->job->options->unique;
}

static struct psort_run check_rows(void *context, unsigned index, struct block *block)
{
	const struct checker *const checker = context;
	struct lane *const lane = &checker->lanes[index];

	for (size_t i = 0; i < block->count; i++) {
		const void *const row = block->rows.data + i * checker->job->order.row_size;

		if (!lane->first.row)
			trail_advance(&lane->first, row);

		/* Even after a disorder, the comparison has a table check its records. */
		const int sign = trail_compare(&lane->trail, row);

		if (lane->has_disorder)
			continue;
		trail_advance(&lane->trail, row);
		lane->has_disorder = is_disorder(checker, sign);
		lane->rows += !lane->has_disorder;
	}
	return (struct psort_run){ 0 };
}

static _Noreturn void report_disorder(const struct checker *checker)
{
	const struct bytes text = checker->bad_text;

	if (checker->job->options->check == 'C')
		_exit(EXIT_DISORDER);
	report_begin("%s:%" PRIu64 ": disorder%s", checker->job->inputs.sources->input.path,
		     checker->bad_line, text.used ? ": " : "\n");
	if (text.used)
		fwrite(text.data, 1, text.used, stderr);
	_exit(EXIT_DISORDER);
}

/* Only the whole of a table shows whether its cells were read right. */
static void note_disorder(struct checker *checker, const struct block *block, const void *row,
			  uint64_t rows_before)
{
	const struct format *const format = checker->job->inputs.format;

	if (!format->print) {
		bytes_add(&checker->bad_text, line_of(row).at, span_length(line_of(row)));
		bytes_put(&checker->bad_text, block->source->line_end);
	} else if (checker->job->options->format != BUFFER_RECORDS) {
		format->print(row, 1, &checker->bad_text);
	}
	checker->bad_line = format->print ? rows_before + 1 : block_line(block, line_of(row).at);
	if (checker->job->options->format != TABLE)
		report_disorder(checker);
}

static void check_seam(void *context, unsigned index, struct block *block)
{
	struct checker *const checker = context;
	struct lane *const lane = &checker->lanes[index];

	if (lane->first.row && !checker->bad_line) {
		if (is_disorder(checker, trail_compare(&checker->trail, lane->first.row)))
			note_disorder(checker, block, lane->first.row, checker->rows);
		else if (lane->has_disorder)
			note_disorder(checker, block, lane->trail.row, checker->rows + lane->rows);
		trail_compare(&checker->trail, lane->trail.row);
		trail_advance(&checker->trail, lane->trail.row);
		trail_keep(&checker->trail);
	}
	checker->rows += lane->rows;
	lane->rows = 0;
	lane->trail.row = lane->first.row = NULL;
	lane->has_disorder = false;
}

void run_check(struct job *job)
{
	if (job->inputs.count > 1)
		die("-%c checks one file, but '%s' is a second", job->options->check,
		    job->inputs.sources[1].input.path);
	job_start(job, PLAIN_ROWS);

	const unsigned count = psort_stream_lanes(job->stream);
	struct checker checker = { job,
				   resize(NULL, count, sizeof *checker.lanes),
				   { &job->order } };

	for (unsigned i = 0; i < count; i++)
		checker.lanes[i] = (struct lane){ { &job->order }, { &job->order } };
	read_inputs(job, &(struct reading){ .step = "checking",
					    .bytes_max = BLOCK_BYTES,
					    .is_hasty = true,
					    .convert = check_rows,
					    .conclude = check_seam,
					    .context = &checker });
	job_end_input(job);
	if (checker.bad_line)
		report_disorder(&checker);
	for (unsigned i = 0; i < count; i++)
		trail_free(&checker.lanes[i].trail);
	trail_free(&checker.trail);
	free(checker.lanes);
}
