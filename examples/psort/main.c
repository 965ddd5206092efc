/* The psort command: reads a file whole, sorts its rows, and writes them. See psort(1). */
#include "format.h"
#include "input.h"
#include "options.h"
#include "output.h"
#include "report.h"
#include "tasks.h"
#include "writer.h"

#include <psort/psort.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static void observe(const struct psort_event *event, void *context)
{
	(void)context;
	if (event->phase == PSORT_PHASE_RETRY)
		report_warning("trying again: %s", event->reason);
	else
		report_progress("sorting", event->rows_done, event->rows_total);
}

static void sort_table(const struct table *table, const struct options *options)
{
	struct psort_key key = options->format->key;
	const struct psort_order order = { options->format->row_size, &key, 1 };
	struct psort_options driver_options = options->driver;
	struct psort_driver *driver;

	key.flags = options->reverse ? PSORT_DESCENDING : 0;
	driver_options.observe = observe;
	if (psort_driver_new(&driver, &driver_options))
		die("%s", psort_last_error());
	if (psort_driver_sort(driver, table->rows, table->count, &order)) {
		report_warning("%s: %s", table->input.name, psort_last_error());
		psort_driver_free(driver);
		quick_exit(EXIT_TROUBLE);
	}
	psort_driver_free(driver);
	report_clear();
}

int main(int argc, char **argv)
{
	struct options options;
	struct output output;

	/* A limit on file size then fails the write, which is reported and undone. */
	signal(SIGXFSZ, SIG_IGN);
	options_parse(&options, argc, argv);
	report_start();
	tasks_start(options.driver.workers);
	output_open(&output, options.output);

	struct table table = { .input = input_read(options.input) };

	options.format->parse(&table);
	sort_table(&table, &options);
	write_table(&table, options.format, &output);
	output_commit(&output);
	report_clear();

	free(table.keys);
	if (table.rows != table.input.data)
		free(table.rows);
	free(table.input.data);
	options_free(&options);
	return 0;
}
