/*
 * Sorts 1.1 million names with qsort, on threads and over each transport, checks every result and
 * prints the times. An argument sets another number of names.
 */
#include "names.h"

#include <psort/psort.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { DEFAULT_COUNT = 1100000, RUNS = 3 };

struct demo {
	size_t count;
	struct psort_record *names;
	struct psort_record *expected;
	struct psort_record *rows;
	double qsort_ms;
};

static const struct psort_key key = { .type = PSORT_RECORD, .length = sizeof(struct psort_record) };
static const struct psort_order order = { .row_size = sizeof(struct psort_record),
					  .keys = &key,
					  .key_count = 1 };

static double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Ids count up, so breaking ties by them makes qsort's result the stable one. */
static int by_name_then_id(const void *a, const void *b)
{
	const struct psort_record *const x = a, *const y = b;
	const int sign = memcmp(x->key, y->key, x->length < y->length ? x->length : y->length);

	if (sign)
		return sign;
	if (x->length != y->length)
		return x->length - y->length;
	return psort_record_id(x) - psort_record_id(y);
}

static void print_row(const struct demo *demo, const char *way, const char *codec, double ms,
		      const char *result)
{
	printf("%-10s %-7s %9.1f %8.1fx   %s\n", way, codec, ms, demo->qsort_ms / ms, result);
	fflush(stdout);
}

static void time_qsort(struct demo *demo)
{
	for (int run = 0; run < RUNS; run++) {
		memcpy(demo->expected, demo->names, demo->count * sizeof *demo->names);

		const double start = now_ms();

		qsort(demo->expected, demo->count, sizeof *demo->expected, by_name_then_id);

		const double ms = now_ms() - start;

		if (!run || ms < demo->qsort_ms)
			demo->qsort_ms = ms;
	}
	print_row(demo, "qsort", "", demo->qsort_ms, "the reference");
}

/* The name "threads" finds no transport, and "" no codec. Returns whether all went well. */
static bool time_driver(const struct demo *demo, const char *transport, const char *codec)
{
	const struct psort_options options = { .size = sizeof options,
					       .transport = psort_transport_find(transport),
					       .codec = psort_codec_find(codec) };
	const size_t bytes = demo->count * sizeof *demo->rows;
	struct psort_driver *driver;
	int err = psort_driver_new(&driver, &options);
	double best_ms = 0;
	bool right = true;

	for (int run = 0; run < RUNS && !err; run++) {
		memcpy(demo->rows, demo->names, bytes);

		const double start = now_ms();

		err = psort_driver_sort(driver, demo->rows, demo->count, &order);

		const double ms = now_ms() - start;

		if (!run || ms < best_ms)
			best_ms = ms;
		right = right && memcmp(demo->rows, demo->expected, bytes) == 0;
	}
	if (err)
		fprintf(stderr, "demo: %s: %s\n", transport, psort_last_error());
	else
		print_row(demo, transport, codec, best_ms, right ? "same bytes" : "WRONG");
	psort_driver_free(driver);
	return !err && right;
}

static bool time_all(struct demo *demo)
{
	static const char *const transports[] = { "shm", "file", "socket", "pipe", NULL };

	printf("Sorting %zu names, best of %d runs. Each transport leads to worker processes.\n\n",
	       demo->count, RUNS);
	printf("%-10s %-7s %9s %9s   %s\n", "way", "codec", "ms", "speed", "result");
	time_qsort(demo);

	bool right = time_driver(demo, "threads", "");

	for (const char *const *transport = transports; *transport; transport++) {
		right &= time_driver(demo, *transport, "buffer");
		right &= time_driver(demo, *transport, "string");
	}
	return right;
}

int main(int argc, char **argv)
{
	char *end = NULL;
	const long long count = argc > 1 ? strtoll(argv[1], &end, 10) : DEFAULT_COUNT;

	if (argc > 2 || (end && *end) || count < 1 || count > INT32_MAX) {
		fputs("Usage: demo [NAMES], a number from 1 to 2147483647\n", stderr);
		return 2;
	}

	struct demo demo = { .count = (size_t)count,
			     .names = make_names((size_t)count, 1),
			     .expected = calloc((size_t)count, sizeof *demo.expected),
			     .rows = calloc((size_t)count, sizeof *demo.rows) };
	bool right = false;

	if (demo.names && demo.expected && demo.rows)
		right = time_all(&demo);
	else
		perror("demo");
	free(demo.names);
	free(demo.expected);
	free(demo.rows);
	return !right;
}
