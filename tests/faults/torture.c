/*
 * Fails each allocation, thread creation and system call in turn, once and then from there on.
 * Every run ends in the right answer or in a clean error, and gives back all that it took. With the
 * argument "worker" this program is a worker, whose own calls fail.
 */
#include "faults/bad_worker.h"
#include "faults/harness.h"

/* From this many rows on, scratch is mapped and not allocated. */
enum { MAPPED_ROWS = 66000 };

/* These make a chunk of four messages, and a reply of two. */
enum { TINY_ROWS = 40, TINY_IO_BYTES = 128 };

static struct sample sample;
static struct psort_options options;
static const struct psort_order *order = &record_order;
static const char *program;

static bool holds(struct holdings before)
{
	return holdings().blocks == before.blocks && holdings().mapped_bytes == before.mapped_bytes;
}

/* Only a process's start is slow under a sanitizer, and most calls are the same read or poll. */
static long io_step(long usual)
{
	return in_full() ? 0 : SANITIZED ? 6 * usual + 1 : usual;
}

static void check(int err)
{
	inject_switch(false);
	if (err) {
		assert_true(err < 0 && *psort_last_error());
		assert_no_row_lost(&sample);
	} else {
		assert_sorted(&sample);
	}
	inject_switch(true);
}

/* Returns whether a call was made to fail. */
static bool run_once(int (*attempt)(void), struct plan plan)
{
	const struct census census = take_census();
	const struct holdings before = holdings();

	reset_sample(&sample);
	inject(plan);

	const int err = attempt();

	inject_switch(false);
	if (!holds(before) || (err && !injected()))
		fail_msg("call %ld (%s) leaked, or failed for no cause: %s", plan.at,
			 injected() ? injected() : "none", psort_last_error());
	assert_census(census);
	return injected();
}

static void torture(int (*attempt)(void), size_t rows, long step)
{
	struct plan plan = { .io_step = io_step(step) };
	long runs = 0;

	sample = new_sample(rows);
	for (int lasting = 0; lasting < 2; lasting++)
		for (plan.lasting = lasting, plan.at = 1; run_once(attempt, plan); plan.at++)
			runs++;
	printf("# %ld runs with a failure\n", runs);
	assert_true(runs >= 2);
	free_sample(&sample);
}

static int sort_in_a_job(struct psort_driver *driver)
{
	const struct psort_request request = {
		.size = sizeof request, .rows = sample.rows, .count = sample.count, .order = order
	};
	struct psort_job *job;
	int err = psort_driver_submit(driver, &request, &job);

	if (!err) {
		const int fd = psort_job_fd(job);

		assert_true(fd > 2 || fd == -EMFILE);
		err = psort_job_wait(job);
	}
	psort_job_free(job);
	return err;
}

static int use_a_driver(void)
{
	struct psort_driver *driver;
	int err = psort_driver_new(&driver, &options);

	if (!err)
		err = sort_in_a_job(driver);
	check(err);
	if (driver && err && !options.worker_argv) {
		inject_switch(false);
		assert_sorts(driver, TINY_ROWS);
		inject_switch(true);
	}
	psort_driver_free(driver);
	return err;
}

/* Naming the key twice keeps the order, but makes the driver build key bytes for each row. */
static void choose_small_messages(void)
{
	static const struct psort_key keys[] = {
		{ PSORT_RECORD, 0, 0, sizeof(struct psort_record) },
		{ PSORT_RECORD, 0, 0, sizeof(struct psort_record) }
	};
	static const struct psort_order twice = { sizeof(struct psort_record), keys, COUNT(keys) };

	order = &twice;
	options = options_for(1);
	options.codec = psort_codec_string();
	options.io_bytes = TINY_IO_BYTES;
}

static void one_lane(void)
{
	choose_small_messages();
	torture(use_a_driver, TINY_ROWS, 1);
}

static void two_lanes(void)
{
	options = options_for(2);
	torture(use_a_driver, MANY_ROWS, 31);
}

static int serve(char **argv)
{
	const struct holdings before = holdings();

	signal(SIGPIPE, SIG_IGN);
	inject((struct plan){ .at = strtol(argv[1], NULL, 10),
			      .lasting = true,
			      .io_step = io_step(1),
			      .noise = strtoul(argv[2], NULL, 10) });

	const int err = psort_worker_run(
		(const struct psort_transport *const[]){ psort_transport_find(argv[0]), NULL });

	inject_switch(false);
	if (injected())
		tally_add("failures");
	if (!holds(before) || (err && !*psort_last_error()))
		tally_add("leaks");
	return err != 0;
}

static void the_workers_calls(void)
{
	const struct census census = take_census();
	char at[32];
	long call = 0;

	choose_small_messages();
	options.worker_argv =
		(const char *const[]){ program, "worker", options.transport->name, at, "0", NULL };
	sample = new_sample(TINY_ROWS);
	for (bool failed = true; failed;) {
		snprintf(at, sizeof at, "%ld", ++call);
		reset_sample(&sample);

		const int err = use_a_driver();

		failed = tally_clear("failures") || err;
		assert_true(!err || err == -EPIPE);
		assert_int_equal(tally_clear("leaks"), 0);
		assert_census(census);
	}
	printf("# %ld runs with a failure\n", call - 1);
	assert_true(call > 5);
	free_sample(&sample);
}

static void short_io_and_eintr_on_both_sides(void)
{
	char seed[32];

	sample = new_sample(FEW_ROWS);
	choose_small_messages();
	options.worker_argv = (const char *const[]){ program, "worker", options.transport->name,
						     "0",     seed,	NULL };
	for (unsigned noise = 1; noise <= (in_full() ? 100 : 8); noise++) {
		snprintf(seed, sizeof seed, "%u", noise);
		options.io_bytes = noise % 2 ? TINY_IO_BYTES : 0;
		assert_false(run_once(use_a_driver, (struct plan){ .noise = noise }));
	}
	assert_int_equal(tally_clear("leaks"), 0);
	free_sample(&sample);
}

/* The calls that need no driver. */

static int sort_plainly(void)
{
	const int err = psort_sort(sample.rows, sample.count, &record_order);

	check(err);
	return err;
}

static int argsort_and_permute(void)
{
	static size_t indices[MANY_ROWS];
	int err = psort_argsort(sample.rows, sample.count, &record_order, indices);

	if (!err)
		err = psort_permute(sample.rows, sample.count, sizeof *sample.rows, indices);
	check(err);
	return err;
}

/* A right partial sort leaves the first rows where a whole one wants them. */
static int sort_partly(void)
{
	enum { LIMIT = 100 };
	struct psort_record front[LIMIT];
	const int err = psort_partial_sort(sample.rows, sample.count, &record_order, LIMIT);

	inject_switch(false);
	assert_no_row_lost(&sample);
	memcpy(front, sample.rows, sizeof front);
	reset_sample(&sample);
	assert_ok(sort_plainly());
	assert_true(err || memcmp(front, sample.rows, sizeof front) == 0);
	return err;
}

static int select_and_sort(void)
{
	const size_t rank = sample.count / 3;
	const int err = psort_select(sample.rows, sample.count, &record_order, rank);
	const struct psort_record chosen = sample.rows[rank];

	inject_switch(false);
	assert_no_row_lost(&sample);
	reset_sample(&sample);
	assert_ok(sort_plainly());
	assert_true(err || memcmp(&chosen, &sample.rows[rank], sizeof chosen) == 0);
	return err;
}

/* Sorts the rows in three runs. */
static void make_runs(struct psort_record *rows, struct psort_run runs[3])
{
	inject_switch(false);
	for (size_t i = 0, first = 0; i < 3; first += runs[i++].count) {
		runs[i] = (struct psort_run){ rows + first, (sample.count - first) / (3 - i) };
		assert_ok(psort_sort(rows + first, runs[i].count, &record_order));
	}
	inject_switch(true);
}

static int sort_runs(void)
{
	struct psort_run runs[3];

	make_runs(sample.rows, runs);
	return sort_plainly();
}

static int merge_runs(void)
{
	static struct psort_record rows[MAPPED_ROWS];
	struct psort_run runs[3];

	make_runs(memcpy(rows, sample.rows, sizeof rows), runs);

	const int err = psort_merge(sample.rows, runs, COUNT(runs), &record_order);

	if (err)
		reset_sample(&sample);
	check(err);
	return err;
}

static int sort_in_a_stream(void)
{
	const struct psort_stream_options wanted = { .size = sizeof wanted,
						     .order = &record_order,
						     .memory_bytes = 1 << 20 };
	struct psort_stream *stream;
	const void *rows;
	int err = psort_stream_new(&stream, &wanted);

	if (!err)
		err = psort_stream_push(stream, sample.rows, sample.count);
	for (size_t at = 0, count = 1; !err && count; at += count)
		if (!(err = psort_stream_pull(stream, &rows, &count)) && count)
			memcpy(sample.rows + at, rows, count * sizeof *sample.rows);
	if (err && stream)
		assert_int_equal(psort_stream_push(stream, NULL, 0), err);
	psort_stream_free(stream);
	if (err)
		reset_sample(&sample);
	check(err);
	return err;
}

static int sort_numbers(void)
{
	static uint32_t numbers[MANY_ROWS];

	/* The step and the count share no factor. */
	for (uint32_t i = 0; i < MANY_ROWS; i++)
		numbers[i] = i * 7919 % MANY_ROWS;
	assert_ok(psort_sort_u32(numbers, MANY_ROWS));
	for (uint32_t i = 0; i < MANY_ROWS; i++)
		assert_int_equal(numbers[i], i);
	return 0;
}

struct pair {
	uint32_t key;
	uint32_t position;
};

static int by_pair_key(const void *a, const void *b)
{
	const struct pair *const x = a, *const y = b;

	return (x->key > y->key) - (x->key < y->key);
}

static int qsort_stably(void)
{
	static struct pair pairs[MANY_ROWS];
	enum { KEYS = 1000, TIES = MANY_ROWS / KEYS };

	/* First the keys go round and round, and then they descend in runs of ties. */
	for (int reversed = 0; reversed < 2; reversed++) {
		for (uint32_t i = 0; i < MANY_ROWS; i++)
			pairs[i] = (struct pair){ reversed ? KEYS - 1 - i / TIES : i % KEYS, i };
		psort_qsort(pairs, MANY_ROWS, sizeof *pairs, by_pair_key);
		for (uint32_t i = 0; i < MANY_ROWS; i++) {
			const uint32_t key = i / TIES, tie = i % TIES;

			if (pairs[i].key != key ||
			    pairs[i].position !=
				    (reversed ? (KEYS - 1 - key) * TIES + tie : tie * KEYS + key))
				fail_msg("row %u is wrong", i);
		}
	}
	return 0;
}

static void plain_sort(void)
{
	torture(sort_plainly, MAPPED_ROWS, 1);
}

static void argsort(void)
{
	torture(argsort_and_permute, MANY_ROWS, 1);
}

static void partial_sort(void)
{
	torture(sort_partly, MANY_ROWS, 1);
}

static void selection(void)
{
	torture(select_and_sort, MANY_ROWS, 1);
}

static void merging(void)
{
	torture(sort_runs, MANY_ROWS, 1);
	torture(merge_runs, MAPPED_ROWS, 1);
}

static void streams(void)
{
	torture(sort_in_a_stream, FEW_ROWS, 1);
	torture(sort_in_a_stream, MANY_ROWS, 1);
	torture(sort_in_a_stream, 2 * MANY_ROWS, 13);
}

static void numbers_cannot_fail(void)
{
	torture(sort_numbers, 0, 1);
}

static void qsort_cannot_fail(void)
{
	torture(qsort_stably, 0, 1);
}

int main(int argc, char **argv)
{
	static const struct test tests[] = {
		TEST(one_lane, PROCESSES),
		TEST(two_lanes, SANITIZED ? THREADS | PIPE : ALL),
		TEST(the_workers_calls, PROCESSES),
		TEST(short_io_and_eintr_on_both_sides, PROCESSES),
		TEST(plain_sort, THREADS),
		TEST(argsort, THREADS),
		TEST(partial_sort, THREADS),
		TEST(selection, THREADS),
		TEST(merging, THREADS),
		TEST(streams, THREADS),
		TEST(numbers_cannot_fail, THREADS),
		TEST(qsort_cannot_fail, THREADS),
	};

	program = argv[0];
	if (argc == 5 && strcmp(argv[1], "worker") == 0)
		return serve(argv + 2);
	return run_isolated(tests, COUNT(tests), argv);
}
