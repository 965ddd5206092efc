/* Workers that fail are replaced, and a chunk gets three attempts. */
#include "faults/bad_worker.h"
#include "faults/harness.h"

struct fault {
	const char *name;
	unsigned media;
	int error;
	const char *words;
};

static const struct fault faults[] = {
	{ "kill", PROCESSES, -EPIPE, "it ended" },
	{ "complain", PIPE | SHM, -EPIPE, "its stderr: out of ?[1mcheese" },
	{ "half", PIPE | SOCKET | TCP, -EPIPE, "it ended" },
	{ "half", TEMPORARY_FILE | SHM, -EPROTO, "only part of one" },
	{ "swap", PROCESSES, -EBADMSG, "out of order at row 1 " },
	{ "repeat", PIPE | SHM, -EBADMSG, "out of order at row 1 " },
	{ "outside", PIPE | SHM, -EBADMSG, "outside the chunk" },
	{ "short", PROCESSES, -EBADMSG, "fewer ids" },
	{ "long", PROCESSES, -EBADMSG, "more ids" },
	{ "oversized", PROCESSES, -EPROTO, "4294967295 bytes, over the limit" },
	{ "garbage", PIPE | SHM, -EPROTO, "no frame" },
	{ "type", PIPE | SHM, -EPROTO, "type 1 in place of 4" },
	{ "unended", PIPE | SHM, -EPROTO, "does not end where it says" },
	{ "note", TEMPORARY_FILE | SHM, -EPROTO, "announced a message" },
	{ "truncate", TEMPORARY_FILE, -ENODATA, "cannot read the temporary file" },
};

struct retries {
	int count;
	char reason[1024];
};

static void count_retries(const struct psort_event *event, void *context)
{
	struct retries *const retries = context;

	assert_true(event->start_ns <= event->end_ns);
	assert_int_equal(event->reason != NULL, event->phase == PSORT_PHASE_RETRY);
	if (event->reason) {
		retries->count++;
		snprintf(retries->reason, sizeof retries->reason, "%s", event->reason);
	}
}

static struct psort_options watched(unsigned workers, const char *const *argv,
				    struct retries *retries)
{
	struct psort_options options = options_for(workers);

	options.worker_argv = argv;
	options.observe = count_retries;
	options.observe_context = retries;
	return options;
}

/* Of five bad replies, three fail the first job and two only delay the second. */
static void suffer(const struct fault *fault)
{
	struct retries retries = { 0 };
	struct psort_driver *const driver =
		start_driver(watched(1, BAD_WORKER(fault->name, "5"), &retries));
	const struct sample sample = new_sample(FEW_ROWS);
	const int err = sort_sample(driver, &sample);

	assert_message(fault->words);
	assert_message("a chunk failed 3 times");
	assert_message("worker 0 (");
	assert_int_equal(err, fault->error);
	assert_int_equal(retries.count, 2);
	assert_non_null(strstr(retries.reason, fault->words));
	assert_no_row_lost(&sample);
	assert_sorts(driver, FEW_ROWS);
	assert_int_equal(retries.count, 4);
	psort_driver_free(driver);
	assert_int_equal(tally_clear(REPLIES), 6);
	free_sample(&sample);
}

static void each_fault_gets_three_attempts(void)
{
	for (size_t i = 0; i < COUNT(faults); i++)
		if (faults[i].media & medium)
			suffer(&faults[i]);
}

static void a_job_of_many_chunks_fails_with_every_row(void)
{
	struct retries retries = { 0 };
	struct psort_options options = watched(2, BAD_WORKER("swap", "1000"), &retries);
	const struct sample sample = new_sample(MANY_ROWS);

	options.dispatch = medium == SHM ? PSORT_DISPATCH_SERIES : PSORT_DISPATCH_CONCURRENT;

	struct psort_driver *const driver = start_driver(options);

	assert_int_equal(sort_sample(driver, &sample), -EBADMSG);
	assert_no_row_lost(&sample);
	psort_driver_free(driver);
	assert_in_range(tally_clear(REPLIES), 3, 6);
	free_sample(&sample);
}

/*
 * The third attempt goes to the third host. Nothing but that failure can end the first's silence.
 */
static void one_lanes_failure_ends_the_others_wait(void)
{
	struct psort_options options = options_for(2);
	const struct sample sample = new_sample((size_t)4 * MANY_ROWS);

	options.worker_argv = BAD_WORKER("{host}", "1000");
	options.hosts = (const char *const[]){ "silent", "swap", "swap", NULL };
	options.timeout_ms = UINT64_MAX;

	struct psort_driver *const driver = start_driver(options);

	assert_int_equal(sort_sample(driver, &sample), -EBADMSG);
	assert_no_row_lost(&sample);
	psort_driver_free(driver);
	tally_clear(REPLIES);
	free_sample(&sample);
}

/* A loaded machine can make a sound worker miss a short timeout too, so a miss doubles it. */
static void outwait(const char *fault)
{
	bool done = false;

	for (uint64_t timeout_ms = 100; !done; timeout_ms *= 2) {
		struct retries retries = { 0 };
		struct psort_options options = watched(1, BAD_WORKER(fault, "1"), &retries);
		const struct sample sample = new_sample(FEW_ROWS);
		struct psort_driver *driver;

		options.timeout_ms = timeout_ms;

		int err = psort_driver_new(&driver, &options);

		if (!err)
			err = sort_sample(driver, &sample);
		psort_driver_free(driver);
		done = tally_clear(REPLIES) > 1 && !err;
		assert_true(done || err == -ETIMEDOUT || retries.count);
		if (done) {
			assert_non_null(strstr(retries.reason, "was silent for"));
			assert_sorted(&sample);
		}
		free_sample(&sample);
	}
}

static void a_stopped_worker_is_replaced(void)
{
	outwait("stop");
}

static void a_silent_worker_is_replaced(void)
{
	outwait("silent");
}

static void words_on_stderr_do_not_count_as_an_answer(void)
{
	outwait("babble");
}

static void odd_but_right_answers_need_no_retry(void)
{
	static const char *const oddities[] = { "chatter", "time", "trickle" };

	for (size_t i = 0; i < COUNT(oddities); i++) {
		struct retries retries = { 0 };
		struct psort_driver *const driver =
			start_driver(watched(1, BAD_WORKER(oddities[i], "1"), &retries));

		assert_sorts(driver, 20);
		assert_int_equal(retries.count, 0);
		psort_driver_free(driver);
		assert_int_equal(tally_clear(REPLIES), 1);
	}
}

static void cancel_while(const char *fault, size_t rows)
{
	struct retries retries = { 0 };
	struct psort_options options = watched(1, BAD_WORKER(fault, "1"), &retries);
	struct sample sample = new_sample(rows);

	options.timeout_ms = UINT64_MAX;

	struct psort_driver *const driver = start_driver(options);
	struct psort_job *const job = submit_sample(driver, &sample);

	while (!tally_count(REPLIES))
		pause_ms(1);
	psort_job_cancel(job);
	assert_int_equal(psort_job_wait(job), -ECANCELED);
	assert_int_equal(list_children(NULL), 0);
	assert_no_row_lost(&sample);
	assert_sorts(driver, FEW_ROWS);
	assert_int_equal(retries.count, 0);
	psort_job_free(job);
	psort_driver_free(driver);
	tally_clear(REPLIES);
	free_sample(&sample);
}

static void cancelling_does_not_wait_for_a_stopped_worker(void)
{
	cancel_while("stop", MANY_ROWS);
}

/* The whole reply would take half a minute. */
static void cancelling_does_not_wait_for_a_slow_link(void)
{
	cancel_while("trickle", 8000);
}

static void workers_killed_while_idle_are_replaced(void)
{
	struct psort_driver *const driver = start_driver(options_for(2));

	kill_children();
	assert_sorts(driver, MANY_ROWS);
	kill_children();
	psort_driver_free(driver);
}

static void freeing_ends_stopped_workers(void)
{
	struct psort_driver *const driver = start_driver(options_for(2));

	signal_children(SIGSTOP);
	psort_driver_free(driver);
	assert_int_equal(list_children(NULL), 0);
}

static void a_worker_that_cannot_restart_fails_only_the_job(void)
{
	struct psort_driver *const driver = start_driver(options_for(1));
	const struct sample sample = new_sample(MANY_ROWS);

	kill_children();
	inject((struct plan){ .at = 1, .lasting = true, .only = "posix_spawn" });
	assert_int_equal(sort_sample(driver, &sample), -EAGAIN);
	inject_switch(false);
	assert_message("failed 3 times, at last so: cannot run");
	assert_no_row_lost(&sample);
	assert_sorts(driver, FEW_ROWS);
	psort_driver_free(driver);
	free_sample(&sample);
}

static void no_pidfds(void)
{
	inject((struct plan){ .at = 1, .lasting = true, .only = "pidfd_open" });
	suffer(&faults[0]);
	cancel_while("stop", FEW_ROWS);
	assert_non_null(injected());
}

static void no_waiting_for_pidfds(void)
{
	inject((struct plan){ .at = 1, .lasting = true, .only = "waitid" });
	suffer(&faults[0]);
	if (!injected())
		left_out("there are no pidfds here");
}

int main(int argc, char **argv)
{
	static const struct test tests[] = {
		TEST(each_fault_gets_three_attempts, PROCESSES),
		TEST(a_job_of_many_chunks_fails_with_every_row, PIPE | SHM),
		TEST(one_lanes_failure_ends_the_others_wait, PIPE),
		TEST(a_stopped_worker_is_replaced, PROCESSES),
		TEST(a_silent_worker_is_replaced, PIPE | TCP),
		TEST(words_on_stderr_do_not_count_as_an_answer, PIPE),
		TEST(odd_but_right_answers_need_no_retry, PIPE),
		TEST(cancelling_does_not_wait_for_a_stopped_worker, PROCESSES),
		TEST(cancelling_does_not_wait_for_a_slow_link, PIPE),
		TEST(workers_killed_while_idle_are_replaced, PROCESSES),
		TEST(freeing_ends_stopped_workers, PIPE),
		TEST(a_worker_that_cannot_restart_fails_only_the_job, PIPE),
		TEST(no_pidfds, ON_LINUX(PIPE | SHM)),
		TEST(no_waiting_for_pidfds, ON_LINUX(PIPE)),
	};

	(void)argc;
	return run_isolated(tests, COUNT(tests), argv);
}
