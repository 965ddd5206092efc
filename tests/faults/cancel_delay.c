/*
 * cancel-delay ROWS ROW_BYTES [TRANSPORT]: a benchmark. Sorts rows by a 64-bit key, and prints the
 * longest time that cancelling takes, at each eighth of the sort's time, for each kind of key.
 */
#include "os/base.h"

#include <psort/psort.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum keys { RANDOM, THREE, NANS, REVERSED, TWO_RUNS, KINDS };

static enum keys keys;

static uint64_t key_of(size_t i, size_t count)
{
	return keys == THREE	? psi_scramble(i) % 3 :
	       keys == REVERSED ? (count - i) / 3 :
	       keys == TWO_RUNS ? i % (count / 2 + 1) :
				  psi_scramble(i);
}

static void check(int err)
{
	if (err && err != -ECANCELED) {
		fprintf(stderr, "cancel-delay: %s\n", psort_last_error());
		exit(1);
	}
}

/* Returns the time from the cancel to the job's end, or with 0 for after_ns, the whole sort's. */
static uint64_t time_ns(struct psort_driver *driver, const struct psort_request *request,
			uint64_t after_ns)
{
	struct psort_job *job;

	for (size_t i = 0; i < request->count; i++)
		psi_store64((char *)request->rows + i * request->order->row_size,
			    key_of(i, request->count));
	check(psort_driver_submit(driver, request, &job));
	nanosleep(&(struct timespec){ (time_t)(after_ns / 1000000000),
				      (long)(after_ns % 1000000000) },
		  NULL);

	const uint64_t start_ns = psi_now_ns();

	if (after_ns)
		psort_job_cancel(job);
	check(psort_job_wait(job));

	const uint64_t end_ns = psi_now_ns();

	psort_job_free(job);
	return end_ns - start_ns;
}

int main(int argc, char **argv)
{
	static const char *const names[] = { "random", "three keys", "floats with NaNs", "reversed",
					     "two runs" };
	struct psort_key key = { PSORT_UINT, 0, 0, sizeof(uint64_t) };
	const struct psort_order order = { argc > 2 ? strtoul(argv[2], NULL, 10) : 0, &key, 1 };
	const struct psort_options options = {
		.size = sizeof options, .transport = argc > 3 ? psort_transport_find(argv[3]) : NULL
	};
	struct psort_request request = { .size = sizeof request, .order = &order };
	struct psort_driver *driver;

	if (order.row_size < key.length || (argc > 3 && !options.transport)) {
		fputs("usage: cancel-delay ROWS ROW_BYTES [TRANSPORT], with rows of 8 bytes or "
		      "more\n",
		      stderr);
		return 2;
	}
	request.count = strtoul(argv[1], NULL, 10);
	request.rows = calloc(request.count, order.row_size);
	check(psort_driver_new(&driver, &options));
	printf("| keys | the whole sort, ms | the longest delay, ms |\n|---|--:|--:|\n");
	for (keys = RANDOM; keys < KINDS; keys++) {
		key.type = keys == NANS ? PSORT_FLOAT : PSORT_UINT;

		const uint64_t whole_ns = time_ns(driver, &request, 0);
		uint64_t longest_ns = 0;

		for (unsigned step = 1; step < 8; step++) {
			const uint64_t delay_ns = time_ns(driver, &request, whole_ns / 8 * step);

			longest_ns = delay_ns > longest_ns ? delay_ns : longest_ns;
		}
		printf("| %s | %.0f | %.1f |\n", names[keys], (double)whole_ns / 1e6,
		       (double)longest_ns / 1e6);
		fflush(stdout);
	}
	psort_driver_free(driver);
	free(request.rows);
	return 0;
}
