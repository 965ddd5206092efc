/* Timing and checking for the benchmarks. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Small sorts are repeated on fresh parts of the input, so that no branch history helps them. */
enum { ROUND_MIN_ROWS = 1 << 17 };

static const struct psort_key record_key = { PSORT_RECORD, 0, 0, sizeof(struct psort_record) };
const struct psort_order record_order = { .row_size = sizeof(struct psort_record),
					  .keys = &record_key,
					  .key_count = 1 };
const char *const transport_names[4] = { "shm", "file", "socket", "pipe" };

static _Noreturn void die(const char *cause)
{
	fprintf(stderr, "%s\n", cause);
	exit(1);
}

void check(int err)
{
	if (err)
		die(psort_last_error());
}

void *need(void *memory)
{
	if (!memory)
		die("out of memory");
	return memory;
}

double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

double median(double *times, size_t count)
{
	check(psort_sort_f64(times, count));
	return times[count / 2];
}

struct psort_options options_for(const char *transport, const char *codec)
{
	return (struct psort_options){ .size = sizeof(struct psort_options),
				       .transport = psort_transport_find(transport),
				       .codec = psort_codec_find(codec) };
}

/* Rows of the input, strictly increasing by key and then id, are the one right answer. */
static void verify(const struct psort_record *rows, const struct psort_record *input, size_t first,
		   size_t count)
{
	for (size_t i = first; i < first + count; i++) {
		const size_t id = (size_t)psort_record_id(&rows[i]);
		const int sign = i > first ?
					 strncmp((const char *)rows[i - 1].key,
						 (const char *)rows[i].key, PSORT_RECORD_KEY_MAX) :
					 -1;

		if (id - first >= count || memcmp(&rows[i], &input[id], sizeof *rows) != 0 ||
		    sign > 0 || (!sign && (size_t)psort_record_id(&rows[i - 1]) >= id))
			die("wrong result");
	}
}

double time_driver(const struct psort_options *options, const struct psort_record *input,
		   size_t count)
{
	const size_t sorts = count < ROUND_MIN_ROWS ? ROUND_MIN_ROWS / count : 1;
	struct psort_record *const rows = need(calloc(sorts * count, sizeof *rows));
	struct psort_driver *driver;
	double times[ROUNDS];

	check(psort_driver_new(&driver, options));
	for (size_t round = 0; round < ROUNDS; round++) {
		memcpy(rows, input, sorts * count * sizeof *rows);

		const double start = now_ms();

		for (size_t i = 0; i < sorts; i++)
			check(psort_driver_sort(driver, rows + i * count, count, &record_order));
		times[round] = (now_ms() - start) / (double)sorts;
	}
	for (size_t i = 0; i < sorts; i++)
		verify(rows, input, i * count, count);
	psort_driver_free(driver);
	free(rows);
	return median(times, ROUNDS);
}
