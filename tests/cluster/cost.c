/*
 * What a row costs the driver's machine when a worker over ssh sorts it, against sorting it here.
 * One lane, so that CPU time and the wire's bytes belong to one stream of chunks.
 */
#include "cluster.h"
#include "support/records.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

enum { ROWS = 1 << 21, RUNS = 5 };

/* Running totals. */
struct meter {
	double wall_ns, lane_ns, ssh_ns, worker_ns, bytes_out, bytes_in;
};

static void require(bool condition, const char *why)
{
	if (!condition) {
		fprintf(stderr, "cost: %s\n", why);
		exit(EXIT_FAILURE);
	}
}

static double clock_ns(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static double ended_children_ns(void)
{
	struct rusage usage;

	getrusage(RUSAGE_CHILDREN, &usage);
	return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e9 +
	       (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e3;
}

/* The interface to host1 has 8 counters for what came in, then 8 for what went out; bytes lead. */
static void read_wire(struct meter *meter)
{
	FILE *const file = fopen("/proc/net/dev", "r");
	char line[512], *at = NULL;

	while (file && !at && fgets(line, sizeof line, file))
		at = strstr(line, "to1:");
	require(at, "there is no interface to host1");
	fclose(file);
	meter->bytes_in = strtod(at + strlen("to1:"), &at);
	for (int i = 0; i < 8; i++)
		meter->bytes_out = strtod(at, &at);
}

static void observe(const struct psort_event *event, void *context)
{
	if (event->phase == PSORT_PHASE_WORKER_SORT)
		((struct meter *)context)->worker_ns += (double)(event->end_ns - event->start_ns);
}

/* The totals of one driver's life, with so many sorts in it. */
static struct meter live(struct psort_options options, const struct psort_record *input, int sorts)
{
	struct psort_record *const rows = copy_records(input, ROWS);
	struct meter meter = { .ssh_ns = -ended_children_ns() }, before;
	struct psort_driver *driver;

	options.workers = 1;
	options.observe = observe;
	options.observe_context = &meter;
	read_wire(&before);
	require(psort_driver_new(&driver, &options) == 0, psort_last_error());
	for (int i = 0; i < sorts; i++) {
		memcpy(rows, input, ROWS * sizeof *rows);
		meter.wall_ns -= clock_ns(CLOCK_MONOTONIC);
		meter.lane_ns -= clock_ns(CLOCK_PROCESS_CPUTIME_ID);
		require(!psort_driver_sort(driver, rows, ROWS, &record_order), psort_last_error());
		meter.lane_ns += clock_ns(CLOCK_PROCESS_CPUTIME_ID);
		meter.wall_ns += clock_ns(CLOCK_MONOTONIC);
		if (i == 0) /* the first touch of memory varies widely */
			meter.wall_ns = meter.lane_ns = meter.worker_ns = 0;
	}
	psort_driver_free(driver);
	meter.ssh_ns += ended_children_ns();
	read_wire(&meter);
	meter.bytes_out -= before.bytes_out;
	meter.bytes_in -= before.bytes_in;
	require(is_sort_of(rows, input, ROWS), "the result is wrong");
	free(rows);
	return meter;
}

/* Taking away a life with one sort takes that sort and the login out of ssh's totals. */
static void report(const char *name, struct psort_options options, const struct psort_record *input)
{
	const struct meter base = live(options, input, 1), all = live(options, input, 1 + RUNS);
	const double rows = (double)RUNS * ROWS;

	printf("%-14s %7.1f %7.1f %7.1f %7.1f %7.1f %7.1f\n", name, all.lane_ns / rows,
	       (all.ssh_ns - base.ssh_ns) / rows, all.worker_ns / rows, all.wall_ns / rows,
	       (all.bytes_out - base.bytes_out) / rows, (all.bytes_in - base.bytes_in) / rows);
}

int main(void)
{
	struct psort_record *const input = random_records(ROWS, 3);
	struct psort_options strings = ssh_options(THROUGH_SSH, REMOTE_WORKER);

	strings.codec = psort_codec_string();
	printf("%-14s %7s %7s %7s %7s %7s %7s\n", "per row", "lane ns", "ssh ns", "work ns",
	       "wall ns", "B out", "B in");
	report("thread", (struct psort_options){ .size = sizeof(struct psort_options) }, input);
	report("ssh, buffer", ssh_options(THROUGH_SSH, REMOTE_WORKER), input);
	report("ssh, string", strings, input);
	report("TCP, buffer", ssh_options(DIAL_BACK, REMOTE_WORKER), input);
	free(input);
	return 0;
}
