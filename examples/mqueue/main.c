/*
 * Sorts its arguments over a transport of its own. psort-worker does not know that transport, so
 * the program is its own worker:
 *
 *	mqueue pear apple fig
 */
#include "transport.h"

#include <psort/psort.h>

#include <stdio.h>
#include <string.h>

static int sort_words(char **words, size_t count)
{
	static const char *const worker_argv[] = { "/proc/self/exe", "--worker", NULL };
	const struct psort_options options = { .size = sizeof options,
					       .workers = 2,
					       .transport = &mqueue_transport,
					       .worker_argv = worker_argv };
	const struct psort_key key = { .type = PSORT_CHAR_POINTER, .length = sizeof *words };
	const struct psort_order by = { .row_size = sizeof *words, .keys = &key, .key_count = 1 };
	struct psort_driver *driver;
	int err = psort_driver_new(&driver, &options);

	if (!err)
		err = psort_driver_sort(driver, words, count, &by);
	for (size_t i = 0; i < count && !err; i++)
		puts(words[i]);
	psort_driver_free(driver);
	return err;
}

int main(int argc, char **argv)
{
	const struct psort_transport *const transports[] = { &mqueue_transport, NULL };
	const bool is_worker = argc == 2 && strcmp(argv[1], "--worker") == 0;

	if (is_worker ? psort_worker_run(transports) : sort_words(argv + 1, (size_t)argc - 1)) {
		fprintf(stderr, "mqueue: %s\n", psort_last_error());
		return 1;
	}
	return 0;
}
