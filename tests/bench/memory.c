/*
 * memory [MOST_ROWS]: peak memory beside the array, for each kind of sort, its worker processes'
 * included. Fails if one is over the bound in docs/architecture.md.
 */
#include "bench.h"
#include "os/base.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIB = 1 << 20, WORKERS = 2, LANE_MIB = 24, SIZES = 3 };

enum keys { RANDOM, THREE, ONE_BUCKET, TWO_RUNS, MANY_RUNS, NANS, TEXT };
enum call { SORT, COMPARE, TOP, ARGSORT, ARGSORT_TOP, PERMUTE };

static const struct sort {
	const char *name;
	size_t row_size;
	enum keys keys;
	enum call call;
	const char *transport;
	const char *codec;
} sorts[] = {
	{ "random keys", 32 },
	{ "three keys", 32, THREE },
	{ "one giant bucket", 32, ONE_BUCKET },
	{ "two runs", 32, TWO_RUNS },
	{ "over shm", 32, RANDOM, SORT, "shm", "buffer" },
	{ "over pipes, as text", 32, ONE_BUCKET, SORT, "pipe", "string" },
	{ "text in the row", 32, TEXT },
	{ "by a comparator", 32, RANDOM, COMPARE },
	{ "32 runs of 4-byte rows, by a comparator", 4, MANY_RUNS, COMPARE },
	{ "the first tenth", 32, RANDOM, TOP },
	{ "rows of 100 bytes", 100 },
	{ "rows of 4,000 bytes", 4000 },
	{ "u64", 8 },
	{ "f64 with NaNs", 8, NANS },
	{ "argsort", 32, RANDOM, ARGSORT },
	{ "argsort of bytes, the first tenth", 1, RANDOM, ARGSORT_TOP },
	{ "permute", 32, RANDOM, PERMUTE },
};

static double peak_mib(int who)
{
	struct rusage usage;

	getrusage(who, &usage);
	return (double)usage.ru_maxrss / 1024;
}

static int compare_words(const void *a, const void *b, void *context)
{
	(void)context;
	return psi_load32(a) > psi_load32(b);
}

static void fill(const struct sort *sort, unsigned char *rows, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const uint64_t random = psi_scramble(i);
		const uint64_t words[4] = { sort->keys == THREE	     ? random % 3 :
					    sort->keys == ONE_BUCKET ? (random % 100 ? 0 : random) :
					    sort->keys == TWO_RUNS   ? i % (count / 2) :
					    sort->keys == MANY_RUNS  ? i % (count / 32) :
								       random,
					    sort->keys == ONE_BUCKET ? random : 0, random, random };

		for (size_t at = 0; at < sort->row_size; at += sizeof words)
			memcpy(rows + i * sort->row_size + at, words,
			       psi_min(sizeof words, sort->row_size - at));
	}
}

static void run(const struct sort *sort, struct psort_driver *driver, void *rows, size_t count,
		size_t *indices)
{
	const enum psort_type type = sort->keys == NANS ? PSORT_FLOAT :
				     sort->keys == TEXT ? PSORT_CHAR_ARRAY :
							  PSORT_UINT;
	const struct psort_key keys[] = { { type, 0, 0,
					    psi_min(sort->row_size, sort->keys == TEXT ? 32 : 8) },
					  { PSORT_UINT, 0, 8, 8 } };
	const struct psort_order order = { sort->row_size, keys,
					   sort->call == COMPARE ?
						   0 :
						   1 + (size_t)(sort->keys == ONE_BUCKET),
					   sort->call == COMPARE ? compare_words : NULL };
	const struct psort_request request = {
		.size = sizeof request,
		.rows = rows,
		.count = count,
		.order = &order,
		.indices = indices,
		.limit = sort->call == TOP || sort->call == ARGSORT_TOP ? count / 10 : 0
	};
	struct psort_job *job;

	if (sort->call == PERMUTE) {
		check(psort_permute(rows, count, sort->row_size, indices));
		return;
	}
	check(psort_driver_submit(driver, &request, &job));
	check(psort_job_wait(job));
	psort_job_free(job);
}

/* Wide rows are fewer, so that the array is no larger than one of 32-byte rows. */
static bool measure(const struct sort *sort, size_t rows_wanted)
{
	const size_t count = rows_wanted * 32 / psi_max(32, sort->row_size);
	struct psort_options options = options_for(sort->transport, sort->codec);
	struct psort_driver *driver;

	/* First, because a worker's peak starts from its parent's. */
	options.workers = WORKERS;
	check(psort_driver_new(&driver, &options));

	unsigned char *const rows = need(calloc(count, sort->row_size));
	size_t *const indices = sort->call >= ARGSORT ? need(calloc(count, sizeof *indices)) : NULL;

	fill(sort, rows, count);
	for (size_t i = 0; indices && i < count; i++)
		indices[i] = (size_t)((uint64_t)i * 7919 % count); /* the two share no factor */

	const double before = peak_mib(RUSAGE_SELF);

	run(sort, driver, rows, count, indices);
	psort_driver_free(driver);

	const double array = (double)(count * sort->row_size) / MIB;
	const double used = peak_mib(RUSAGE_SELF) - before + WORKERS * peak_mib(RUSAGE_CHILDREN);
	const double per_row = sort->call == ARGSORT_TOP ? 8 : 0;
	const double bound = array / 8 + per_row * (double)count / MIB + LANE_MIB * WORKERS;

	printf(" %.0f of %.0f%s |", used, bound, used > bound ? ": OVER" : "");
	free(indices);
	free(rows);
	return used <= bound;
}

int main(int argc, char **argv)
{
	static const size_t counts[SIZES] = { 1100000, 3000000, 100000000 };
	const size_t most_rows = argc > 1 ? strtoul(argv[1], NULL, 10) : SIZE_MAX;
	size_t sizes = 0;
	int failed = 0, status;

	printf("MiB beside the array, of the bound, with %d workers\n\n| sort |", WORKERS);
	for (; sizes < SIZES && counts[sizes] <= most_rows; sizes++)
		printf(" %.3g million rows |", (double)counts[sizes] / 1e6);
	printf("\n|---|%.*s\n", (int)(4 * sizes), "--:|--:|--:|");
	for (const struct sort *sort = sorts; sort < sorts + COUNT(sorts); sort++) {
		printf("| %s |", sort->name);
		for (size_t i = 0; i < sizes; i++) {
			fflush(stdout);

			/* A peak cannot be reset, so each sort has a process of its own. */
			const pid_t pid = fork();

			if (!pid)
				return !measure(sort, counts[i]);
			failed |= pid < 0 || waitpid(pid, &status, 0) < 0 || status;
		}
		putchar('\n');
	}
	return failed;
}
