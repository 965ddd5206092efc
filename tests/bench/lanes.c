/*
 * What threads cost and what they gain: in a plain call, in a new driver, and beside a busy
 * process.
 */
#include "bench.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_ROWS = 10000000, DRIVERS = 100000, TIMES_MAX = 101 };

enum task { SORT, SORT_SORTED, FIRST_100, MEDIAN, MERGE };

struct kind {
	const char *name;
	size_t row_size;
	struct psort_key key; /* without one, a comparator of the first 8 bytes */
	enum task task;
};

static const struct kind kinds[] = {
	{ "u32", 4, { PSORT_UINT, 0, 0, 4 } },
	{ "u64", 8, { PSORT_UINT, 0, 0, 8 } },
	{ "16 bytes by u64", 16, { PSORT_UINT, 0, 0, 8 } },
	{ "64 bytes by u64", 64, { PSORT_UINT, 0, 0, 8 } },
	{ "a comparator", 8 },
	{ "sorted u64", 8, { PSORT_UINT, 0, 0, 8 }, SORT_SORTED },
	{ "first 100 of 16 bytes", 16, { PSORT_UINT, 0, 0, 8 }, FIRST_100 },
	{ "median u64", 8, { PSORT_UINT, 0, 0, 8 }, MEDIAN },
	{ "merge u64", 8, { PSORT_UINT, 0, 0, 8 }, MERGE },
};

static uint64_t *words;

static int compare(const void *a, const void *b, void *context)
{
	(void)context;
	return *(const uint64_t *)a > *(const uint64_t *)b;
}

static double time_once(const struct kind *kind, size_t count)
{
	static uint64_t state = 1;
	const bool keyed = kind->key.length;
	const struct psort_order order = { kind->row_size, keyed ? &kind->key : NULL, keyed,
					   keyed ? NULL : compare };
	const unsigned char *const rows = (const unsigned char *)words;

	for (size_t i = 0; i < (count * kind->row_size + 7) / 8; i++) {
		state = state * 6364136223846793005U + 1442695040888963407U;
		words[i] = state ^ state >> 32;
	}

	const struct psort_run runs[] = { { words + count, count / 2 },
					  { words + count + count / 2, count - count / 2 } };

	for (size_t i = 0; kind->task == SORT_SORTED && i < count; i++)
		words[i] = i;
	for (size_t i = 0; kind->task == MERGE && i < count; i++)
		words[count + i] = (i < count / 2 ? i : i - count / 2) * 256 + words[i] % 256;

	const size_t sorted = kind->task == FIRST_100 ? 100 : kind->task == MEDIAN ? 0 : count;
	const double start = now_ms();

	check(kind->task == FIRST_100 ? psort_partial_sort(words, count, &order, sorted) :
	      kind->task == MEDIAN    ? psort_select(words, count, &order, count / 2) :
	      kind->task == MERGE     ? psort_merge(words, runs, COUNT(runs), &order) :
					psort_sort(words, count, &order));

	const double ms = now_ms() - start;

	for (size_t i = 1; i < sorted; i += 1 + sorted / 1000)
		if (psort_compare(rows + (i - 1) * order.row_size, rows + i * order.row_size,
				  &order) > 0)
			need(NULL);
	return ms;
}

/* The two take turns, so that both meet the same noise. */
static double all_over_one(const struct kind *kind, size_t count)
{
	const size_t rounds = count > 300000 ? 21 : TIMES_MAX;
	double times[2][TIMES_MAX];

	for (size_t i = 0; i < 2 * rounds; i++) {
		setenv("PSORT_THREADS", i % 2 ? "" : "1", 1);
		times[i % 2][i / 2] = time_once(kind, count);
	}
	return median(times[1], rounds) / median(times[0], rounds);
}

static void compare_with_one_thread(void)
{
	static const size_t counts[] = { 10000, 17000,	25000,	35000,	50000,
					 70000, 100000, 200000, 400000, 1000000 };

	printf("A call on all threads, over its time on one\n\n| rows |");
	for (size_t k = 0; k < COUNT(kinds); k++)
		printf(" %s |", kinds[k].name);
	printf("\n|--:|");
	for (size_t k = 0; k < COUNT(kinds); k++)
		printf("--:|");
	printf("\n");
	for (size_t i = 0; i < COUNT(counts); i++) {
		printf("| %zu |", counts[i]);
		for (size_t k = 0; k < COUNT(kinds); k++)
			printf(" %.2f |", all_over_one(&kinds[k], counts[i]));
		printf("\n");
	}
}

static void *allocate(size_t bytes, size_t alignment, void *context)
{
	(void)context;
	return aligned_alloc(alignment, bytes);
}

static void release(void *memory, size_t bytes, void *context)
{
	(void)bytes;
	(void)context;
	free(memory);
}

static int refuse(void (*task)(void *), void *argument, void *context)
{
	(void)task;
	(void)argument;
	(void)context;
	return -1;
}

static double driver_us(unsigned workers)
{
	const struct psort_host host = { sizeof host, allocate, release, refuse };
	const struct psort_options options = { sizeof options, workers, .host = &host };
	const double start = now_ms();

	for (int i = 0; i < DRIVERS; i++) {
		struct psort_driver *driver;

		check(psort_driver_new(&driver, &options));
		psort_driver_free(driver);
	}
	return (now_ms() - start) * 1000 / DRIVERS;
}

/* A process that spins on the last of this one's CPUs, and so takes half of it. */
static pid_t start_rival(void)
{
	cpu_set_t cpus;
	const pid_t pid = fork();

	if (pid < 0 || sched_getaffinity(0, sizeof cpus, &cpus) < 0)
		need(NULL);
	if (pid)
		return pid;
	for (size_t cpu = 0; CPU_COUNT(&cpus) > 1; cpu++)
		CPU_CLR(cpu, &cpus);
	sched_setaffinity(0, sizeof cpus, &cpus);
	alarm(60);
	for (;;)
		now_ms();
}

static void compare_with_a_rival(void)
{
	printf("\n| %d rows | quiet, ms | beside a busy process, ms | ratio |\n|---|--:|--:|--:|\n",
	       MOST_ROWS);
	for (size_t k = 0; kinds[k].task == SORT; k++) {
		double quiet[ROUNDS], busy[ROUNDS];

		for (size_t i = 0; i < ROUNDS; i++) {
			quiet[i] = time_once(&kinds[k], MOST_ROWS);

			const pid_t rival = start_rival();

			busy[i] = time_once(&kinds[k], MOST_ROWS);
			kill(rival, SIGKILL);
			waitpid(rival, NULL, 0);
		}
		printf("| %s | %.1f | %.1f | %.2f |\n", kinds[k].name, median(quiet, ROUNDS),
		       median(busy, ROUNDS), median(busy, ROUNDS) / median(quiet, ROUNDS));
	}
}

/* An argument picks one part: plain, driver or busy. */
int main(int argc, char **argv)
{
	words = need(calloc(MOST_ROWS, 64));
	if (argc < 2 || strcmp(argv[1], "plain") == 0)
		compare_with_one_thread();
	if (argc < 2 || strcmp(argv[1], "driver") == 0)
		printf("\nMaking and freeing a driver with a host: %.2f us, or %.2f us with "
		       "workers set\n",
		       driver_us(0), driver_us(16));
	if (argc < 2 || strcmp(argv[1], "busy") == 0)
		compare_with_a_rival();
	free(words);
	return 0;
}
