/* The fault sweep of drivers. With the argument "worker" it is a worker, whose own calls fail. */
#include "faults/bad_worker.h"
#include "faults/failing.h"

/* These make a chunk of four messages, and a reply of two. */
enum { TINY_ROWS = 40, TINY_IO_BYTES = 128 };

static struct psort_options options;
static const struct psort_order *order = &record_order;
static const char *program;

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
	for (unsigned noise = 1; noise <= (in_full() ? 100 : cases(8)); noise++) {
		snprintf(seed, sizeof seed, "%u", noise);
		options.io_bytes = noise % 2 ? TINY_IO_BYTES : 0;
		assert_false(run_once(use_a_driver, (struct plan){ .noise = noise }));
	}
	assert_int_equal(tally_clear("leaks"), 0);
	free_sample(&sample);
}

int main(int argc, char **argv)
{
	const struct test tests[] = {
		TEST(one_lane, PROCESSES),
		TEST(two_lanes, is_brief() ? THREADS | PIPE : ALL),
		TEST(the_workers_calls, is_brief() ? TCP | SHM : PROCESSES),
		TEST(short_io_and_eintr_on_both_sides, PROCESSES),
	};

	program = argv[0];
	if (argc == 5 && strcmp(argv[1], "worker") == 0)
		return serve(argv + 2);
	return run_isolated(tests, COUNT(tests), argv);
}
