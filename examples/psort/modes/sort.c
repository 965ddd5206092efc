/* Sorting: feeds all rows to the stream, and writes what it gives back. */
#include "modes/modes.h"
#include "modes/reader.h"
#include "modes/writer.h"

static struct psort_run give_counts(void *context, unsigned lane, struct block *block)
{
	struct counted_row *rows;

	(void)context, (void)lane;
	block->texts.used = 0;
	rows = (void *)bytes_room(&block->texts, block->count * sizeof *rows);
	for (size_t i = 0; i < block->count; i++)
		rows[i] = (struct counted_row){
			((const struct psort_slice *)(void *)block->rows.data)[i], 1
		};
	return (struct psort_run){ rows, block->count };
}

void run_sort(struct job *job)
{
	job_start(job, job->options->count ? COUNTED_ROWS : PLAIN_ROWS);
	read_inputs(job, &(struct reading){ .step = "reading",
					    .convert = job->options->count ? give_counts : NULL });
	write_rows(job, job_end_input(job));
}
