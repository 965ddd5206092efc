/*
 * memory [MOST_ROWS]: peak memory beside the array, for each kind of sort. Fails if one is over the
 * bound in docs/architecture.md.
 */
#include "bench.h"
#include "names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIB = 1 << 20, WORKERS = 2 };

enum kind { RECORDS, STRUCTS, STRINGS, COMPARATOR, ARGSORT, NUMBERS };

static const struct sort {
	const char *name;
	enum kind kind;
	size_t rows; /* and then ten times as many */
	const char *transport;
	const char *codec;
} sorts[] = {
	{ "records", RECORDS, NAMES },
	{ "records over shm", RECORDS, NAMES, "shm", "buffer" },
	{ "records over pipes, as text", RECORDS, NAMES, "pipe", "string" },
	{ "structs by two keys", STRUCTS, 1000000 },
	{ "strings", STRINGS, 1000000 },
	{ "by a comparator", COMPARATOR, 1000000 },
	{ "argsort of records", ARGSORT, 1000000 },
	{ "u64", NUMBERS, 1000000 },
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
	return *(const uint64_t *)a > *(const uint64_t *)b;
}

/* Names serve as any kind of row: their bytes are numbers too. */
static struct psort_order order_for(enum kind kind)
{
	static const struct psort_key string = { PSORT_CHAR_POINTER, 0, 0, sizeof(char *) };
	static const struct psort_key numbers[] = { { PSORT_UINT, 0, 0, 8 },
						    { PSORT_INT, 0, 8, 8 } };

	if (kind == STRUCTS)
		return (struct psort_order){ sizeof(struct psort_record), numbers, 2 };
	if (kind == STRINGS)
		return (struct psort_order){ sizeof(char *), &string, 1 };
	if (kind == COMPARATOR)
		return (struct psort_order){ sizeof(uint64_t), .compare = compare_words };
	return kind == NUMBERS ? (struct psort_order){ sizeof(uint64_t), numbers, 1 } :
				 record_order;
}

static bool measure(const struct sort *sort, size_t count)
{
	const struct psort_order order = order_for(sort->kind);
	struct psort_options options = options_for(sort->transport, sort->codec);
	struct psort_driver *driver;
	struct psort_job *job;

	/* First, because a worker's peak starts from its parent's. */
	options.workers = WORKERS;
	check(psort_driver_new(&driver, &options));

	struct psort_record *const names = need(make_names(count, 1));
	size_t *const pointers = need(calloc(count, sizeof *pointers));
	const struct psort_request request = { .size = sizeof request,
					       .rows = sort->kind == STRINGS ? (void *)pointers :
									       names,
					       .count = count,
					       .order = &order,
					       .indices = sort->kind == ARGSORT ? pointers : NULL };

	for (size_t i = 0; i < count; i++)
		pointers[i] = (uintptr_t)names[i].key;

	const double before = peak_mib(RUSAGE_SELF);

	check(psort_driver_submit(driver, &request, &job));
	check(psort_job_wait(job));
	psort_job_free(job);
	psort_driver_free(driver);

	const double array = (double)(count * order.row_size) / MIB;
	const double used = peak_mib(RUSAGE_SELF) - before + WORKERS * peak_mib(RUSAGE_CHILDREN);
	const double per_row = sort->kind == STRINGS || sort->kind == ARGSORT ? 16 : 2;
	const double bound = sort->kind == NUMBERS ?
				     32 * WORKERS :
				     1.25 * array + per_row * (double)count / MIB + 16 * WORKERS;

	printf("| %s | %zu | %.0f | %.0f | %.0f |\n", sort->name, count, array, used, bound);
	free(pointers);
	free(names);
	return used <= bound;
}

int main(int argc, char **argv)
{
	const size_t most_rows = argc > 1 ? strtoul(argv[1], NULL, 10) : SIZE_MAX;
	int failed = 0;

	printf("MiB, with %d workers\n\n| sort | rows | array | beside it | bound "
	       "|\n|---|--:|--:|--:|--:|\n",
	       WORKERS);
	for (size_t i = 0; i < 2 * COUNT(sorts); i++) {
		const size_t count = sorts[i / 2].rows * (i % 2 ? 10 : 1);
		int status;

		if (count > most_rows)
			continue;
		fflush(stdout);

		/* A peak cannot be reset, so each sort has a process of its own. */
		const pid_t pid = fork();

		if (!pid)
			return !measure(&sorts[i / 2], count);
		failed |= pid < 0 || waitpid(pid, &status, 0) < 0 || status;
	}
	return failed;
}
