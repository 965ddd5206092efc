/* -c and -C: finds the first row that is out of order. */
#include "cli/options.h"
#include "cli/report.h"
#include "modes/modes.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct checker {
	const struct job *job;
	struct bytes last; /* row of the batch before */
	uint64_t rows;
	uint64_t bad_line; /* the first that is out of order, or 0 */
	struct bytes bad_text;
};

static _Noreturn void report_disorder(const struct checker *checker)
{
	const struct bytes text = checker->bad_text;

	if (options.check == 'C')
		_exit(EXIT_DISORDER);
	report_begin("%s:%" PRIu64 ": disorder%s", checker->job->inputs.sources->input.path,
		     checker->bad_line, text.used ? ": " : "\n");
	if (text.used)
		fwrite(text.data, 1, text.used, stderr);
	_exit(EXIT_DISORDER);
}

/* Only the whole of a table shows whether its cells were read right. */
static void note_disorder(struct checker *checker, const struct block *block, const void *row)
{
	const struct psort_slice *const line = row;

	if (options.format != BUFFER_RECORDS)
		checker->job->inputs.format->print(row, 1, &checker->bad_text, SIZE_MAX);
	checker->bad_line = options.format == TABLE || options.format == LINES ?
				    block_line(block, line->data) :
				    checker->rows + 1;
	if (options.format != TABLE)
		report_disorder(checker);
}

static void check_batch(void *context, const struct block *block, const struct batch *batch)
{
	struct checker *const checker = context;
	const struct psort_order *const order = &checker->job->layout.order;
	const unsigned char *before = checker->last.data;

	for (size_t i = 0; i < batch->count && !checker->bad_line; i++, checker->rows++) {
		const unsigned char *const row = batch->rows.data + i * order->row_size;

		if (before && psort_compare(before, row, order) >= !options.unique)
			note_disorder(checker, block, row);
		before = row;
	}
	if (batch->count && !checker->bad_line)
		job_keep_row(checker->job, &checker->last, before);
}

static void report_checking(void *context, uint64_t bytes_read)
{
	report_progress("checking", bytes_read,
			((const struct checker *)context)->job->inputs.bytes_total);
}

void run_check(struct job *job)
{
	struct checker checker = { job };

	if (job->inputs.count > 1)
		die("-%c checks one file, but '%s' is a second", options.check,
		    job->inputs.sources[1].input.path);
	job_start(job, NULL);
	job_read(job, check_batch, report_checking, &checker);
	job_end_input(job);
	if (checker.bad_line)
		report_disorder(&checker);
	free(checker.last.data);
}
