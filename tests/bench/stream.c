/*
 * stream [memory]: a stream's time, peak memory, disk and delay in cancelling, on 32-byte rows that
 * are made as they are pushed. Fails if the memory or the disk is over its bound.
 */
#include "bench.h"
#include "os/base.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIB = 1 << 20, BATCH = 2000, SLACK_MIB = 8, CANCELS = 20 };

struct row {
	uint64_t key;
	struct psort_slice text;
	uint64_t position;
};

enum keys { RANDOM, SORTED, TEXT };

struct trial {
	size_t budget_mib;
	size_t times; /* the budget */
	enum keys keys;
	size_t batch;
};

static const char filler[] = "0123456789abcdefghijklmnopqrstuvwxyz0123456789abcdefghijklmnop";

static size_t rows_of(struct trial trial)
{
	return trial.budget_mib * trial.times * MIB / (trial.keys == TEXT ? 64 : 32) / BATCH *
	       BATCH;
}

static struct psort_stream *new_stream(struct trial trial)
{
	static const struct psort_key keys[] = { PSORT_KEY(struct row, text, 0),
						 PSORT_KEY(struct row, key, 0) };
	const bool text = trial.keys == TEXT;
	const struct psort_order order = { sizeof(struct row), keys + !text, 1 + (size_t)text };
	struct psort_stream *stream;

	check(psort_stream_new(&stream, &(struct psort_stream_options){
						.size = sizeof(struct psort_stream_options),
						.order = &order,
						.memory_bytes = trial.budget_mib * MIB }));
	return stream;
}

static int run(struct psort_stream *stream, struct trial trial)
{
	static struct row rows[BATCH];
	const size_t total = rows_of(trial);
	uint64_t sum = 0, last = 0;
	const void *pulled;
	int err = 0;

	for (size_t at = 0; at < total && !err; at += BATCH) {
		for (size_t i = 0; i < BATCH; i++) {
			const uint64_t key = trial.keys == SORTED ? at + i : psi_scramble(at + i);

			rows[i] = (struct row){ key, { filler + (key >> 60), 32 }, at + i };
			sum += key;
		}
		for (size_t i = 0; i < BATCH && !err; i += trial.batch)
			err = psort_stream_push(stream, rows + i, trial.batch);
	}
	/* The texts rise with the keys' top bits. */
	for (size_t count = 1; count && !err;) {
		err = psort_stream_pull(stream, &pulled, &count);
		for (size_t i = 0; i < count; i++) {
			const uint64_t key = ((const struct row *)pulled)[i].key;

			sum -= key < last ? 0 : key;
			last = key;
		}
	}
	if (!err && sum)
		abort();
	return err;
}

static double disk_bytes(void)
{
	struct stat status;

	for (int fd = 3; fd < 16; fd++)
		if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && !status.st_nlink)
			return (double)status.st_size;
	return 0;
}

/* The first peak, and the least time: a virtual machine's first use of a page can be slow. */
static bool measure(struct trial trial, int rounds)
{
	static const char *const names[] = { "random", "sorted", "32 bytes of text" };
	double least_ms = HUGE_VAL, disk = 0;
	struct rusage usage = { 0 };

	for (int round = 0; round < rounds; round++) {
		const double start = now_ms();
		struct psort_stream *const stream = new_stream(trial);

		check(run(stream, trial));
		disk = disk_bytes() / (double)(trial.budget_mib * trial.times * MIB);
		psort_stream_free(stream);
		least_ms = fmin(least_ms, now_ms() - start);
		if (!round)
			getrusage(RUSAGE_SELF, &usage);
	}
	printf("| %s%s | %zu | %zu | %.1f | %.1f | %.3f |\n", names[trial.keys],
	       trial.batch == 1 ? ", a row a push" : "", trial.budget_mib, trial.times,
	       least_ms * 1e6 / (double)rows_of(trial), (double)usage.ru_maxrss / 1024, disk);
	return (size_t)usage.ru_maxrss <= (trial.budget_mib + SLACK_MIB) * 1024 && disk <= 1.1;
}

struct canceller {
	struct psort_stream *stream;
	double after_ms;
	double at_ms;
};

static void *cancel_later(void *context)
{
	struct canceller *const canceller = context;

	usleep((useconds_t)(canceller->after_ms * 1000));
	canceller->at_ms = now_ms();
	psort_stream_cancel(canceller->stream);
	return NULL;
}

static void measure_cancelling(struct trial trial)
{
	double whole_ms = 0, longest_ms = 0;

	for (int i = 0; i < CANCELS; i++) {
		struct canceller canceller = { new_stream(trial), whole_ms * i / CANCELS };
		const double start = now_ms();
		pthread_t thread;

		if (i && pthread_create(&thread, NULL, cancel_later, &canceller))
			abort();

		const int err = run(canceller.stream, trial);
		const double end = now_ms();

		if (i)
			pthread_join(thread, NULL);
		else
			whole_ms = end - start;
		if (err == -ECANCELED && end - canceller.at_ms > longest_ms)
			longest_ms = end - canceller.at_ms;
		psort_stream_free(canceller.stream);
	}
	printf("\nThe longest of %d cancels, in a budget of %zu MiB: %.1f ms\n", CANCELS - 1,
	       trial.budget_mib, longest_ms);
}

int main(int argc, char **argv)
{
	enum { TESTED = 3 };
	static const struct trial trials[] = {
		{ 64, 10, RANDOM, BATCH }, { 1, 400, RANDOM, BATCH },  { 16, 10, TEXT, BATCH },
		{ 16, 10, RANDOM, BATCH }, { 16, 100, RANDOM, BATCH }, { 1, 10, RANDOM, BATCH },
		{ 1, 100, RANDOM, BATCH }, { 64, 10, RANDOM, 1 },      { 64, 10, SORTED, BATCH },
	};
	const bool only_memory = argc > 1 && strcmp(argv[1], "memory") == 0;
	int failed = 0, status;

	puts("| keys | budget, MiB | data / budget | ns a row | peak, MiB | disk / data |\n"
	     "|---|--:|--:|--:|--:|--:|");
	for (size_t i = 0; i < (only_memory ? TESTED : COUNT(trials)); i++) {
		fflush(stdout);

		/* A peak cannot be reset, so each trial has a process of its own. */
		const pid_t pid = fork();

		if (!pid)
			return !measure(trials[i], only_memory ? 1 : 4);
		failed |= pid < 0 || waitpid(pid, &status, 0) < 0 || status;
	}
	if (!only_memory)
		measure_cancelling((struct trial){ 1024, 2, RANDOM, BATCH });
	return failed;
}
