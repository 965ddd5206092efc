/* Callers that allow no threads: PSORT_ONE_THREAD, psort_qsort_serial and PSORT_THREADS. */
#include "faults/harness.h"
#include "support/reference.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* Enough for several lanes, and for scratch that would be mapped. */
enum { ROWS = 150000 };

static struct psort_order alone;

static int by_key(const void *a, const void *b, void *context)
{
	(void)context;
	return psort_compare(a, b, &record_order);
}

/* From here on, malloc needs only brk, and any other system call kills. */
static bool enter_sandbox(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_brk, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	return mallopt(M_MMAP_MAX, 0) && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
	       !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		      &(struct sock_fprog){ COUNT(rules), rules });
}

static bool streams(const struct sample *sample, const struct psort_record *expected)
{
	const struct psort_stream_options options = { sizeof options, &alone,
						      .memory_bytes = 32 << 20, .directory = "/" };
	struct psort_stream *stream;
	const void *rows;
	bool right = !psort_stream_new(&stream, &options) &&
		     !psort_stream_push(stream, sample->input, ROWS);
	size_t at = 0;

	for (size_t count = 1; right && count; at += count)
		right = !psort_stream_pull(stream, &rows, &count) &&
			(!count || !memcmp(rows, expected + at, count * sizeof *expected));
	psort_stream_free(stream);
	return right && at == ROWS;
}

static bool all_calls_work(const struct sample *sample, const struct psort_record *expected)
{
	static size_t indices[ROWS];
	const struct psort_order compared = { sizeof *expected, .compare = by_key,
					      .flags = PSORT_ONE_THREAD };
	const struct psort_run runs[] = { { expected, ROWS / 2 },
					  { expected + ROWS / 2, ROWS / 2 } };
	struct psort_record *const rows = sample->rows;
	size_t count = ROWS;
	bool right = streams(sample, expected);

	for (int call = 0; call < 5 && right; call++) {
		reset_sample(sample);
		if (call < 2)
			right = !psort_sort(rows, ROWS, call ? &compared : &alone);
		else if (call == 2)
			right = !psort_merge(rows, runs, COUNT(runs), &alone);
		else if (call == 3)
			right = !psort_select(rows, ROWS, &alone, 999) &&
				!psort_partial_sort(rows, ROWS, &alone, ROWS);
		else
			psort_qsort_serial_r(rows, ROWS, sizeof *rows, by_key, NULL);
		for (size_t i = 0; i < ROWS && right; i++)
			right = call == 3 ? !by_key(rows + i, expected + i, NULL) :
					    !memcmp(rows + i, expected + i, sizeof *rows);
	}
	return right && !psort_argsort(sample->input, ROWS, &alone, indices) &&
	       !memcmp(&sample->input[indices[0]], expected, sizeof *expected) &&
	       !psort_unique(rows, &count, &alone) && count;
}

static void no_system_call_but_mallocs(void)
{
	enum { NO_SANDBOX = 2 };
	const struct sample sample = new_sample(ROWS);
	struct psort_record *const expected = reference_sort(sample.input, ROWS, &record_order);
	const pid_t child = fork();
	int status;

	/* A sanitizer makes calls of its own. */
	if (!child)
		_exit(!SANITIZED && !enter_sandbox() ? NO_SANDBOX :
						       !all_calls_work(&sample, expected));
	assert_int_equal(waitpid(child, &status, 0), child);
	if (WIFEXITED(status) && WEXITSTATUS(status) == NO_SANDBOX)
		left_out("sorting in a sandbox, which needs seccomp");
	else
		assert_int_equal(status, 0);
	free(expected);
	free_sample(&sample);
}

static pthread_t caller;

static int only_here(const void *a, const void *b, void *context)
{
	assert_true(pthread_equal(caller, pthread_self()));
	return by_key(a, b, context);
}

/* The stream spills. */
static void assert_stream_stays_here(const struct psort_order *order, struct psort_driver *driver,
				     const struct sample *sample)
{
	const struct psort_stream_options options = { sizeof options, order,
						      .memory_bytes = 1 << 20, .driver = driver };
	const struct census census = take_census();
	struct psort_stream *stream;
	const void *rows;

	assert_ok(psort_stream_new(&stream, &options));
	assert_ok(psort_stream_push(stream, sample->input, sample->count));
	for (size_t at = 0, count = 1; count; at += count) {
		assert_ok(psort_stream_pull(stream, &rows, &count));
		if (count)
			memcpy(sample->rows + at, rows, count * sizeof *sample->rows);
	}
	assert_int_equal(take_census().threads, census.threads);
	psort_stream_free(stream);
	assert_sorted(sample);
}

static void drivers_and_streams_keep_to_the_caller(void)
{
	const struct psort_order order = { sizeof(struct psort_record), .compare = only_here,
					   .flags = PSORT_ONE_THREAD };
	const struct sample sample = new_sample((size_t)3 * MANY_ROWS);
	struct psort_driver *const driver = start_driver(options_for(3));

	caller = pthread_self();
	assert_ok(psort_driver_sort(driver, sample.rows, sample.count, &order));
	assert_sorted(&sample);
	assert_stream_stays_here(&order, driver, &sample);
	assert_stream_stays_here(&order, NULL, &sample);
	psort_driver_free(driver);
	free_sample(&sample);
}

static void jobs_and_transports_are_refused(void)
{
	struct psort_driver *const driver = start_driver(options_for(1));
	const struct psort_request request = { sizeof request, .order = &alone };
	const struct psort_stream_options options = { sizeof options, &alone, .driver = driver };
	struct psort_stream *stream;
	struct psort_job *job;

	assert_fails(psort_driver_submit(driver, &request, &job), -EINVAL, "PSORT_ONE_THREAD");
	if (medium != THREADS) {
		assert_fails(psort_driver_run(driver, &request), -EINVAL, "PSORT_ONE_THREAD");
		assert_fails(psort_stream_new(&stream, &options), -EINVAL, "PSORT_ONE_THREAD");
	}
	psort_driver_free(driver);
}

static unsigned lanes_with(const char *variable, unsigned asked)
{
	setenv("PSORT_THREADS", variable, 1);

	struct psort_driver *const driver = start_driver(options_for(asked));
	const unsigned lanes = psort_driver_workers(driver);

	psort_driver_free(driver);
	return lanes;
}

static void the_variable_caps_only_the_default(void)
{
	static const char *const idle[] = { "0", "-1", "1x", "many", "99999999999999999999" };
	const unsigned usual = lanes_with("", 0);
	const struct sample sample = new_sample((size_t)3 * MANY_ROWS);

	for (size_t i = 0; i < COUNT(idle); i++)
		assert_int_equal(lanes_with(idle[i], 0), usual);
	assert_int_equal(lanes_with("1", 3), 3);
	assert_int_equal(lanes_with("1", 0), 1);
	caller = pthread_self();
	psort_qsort_r(sample.rows, sample.count, sizeof *sample.rows, only_here, NULL);
	assert_sorted(&sample);
	free_sample(&sample);
}

int main(int argc, char **argv)
{
	static const struct test tests[] = {
		TEST(no_system_call_but_mallocs, THREADS),
		TEST(drivers_and_streams_keep_to_the_caller, THREADS),
		TEST(jobs_and_transports_are_refused, THREADS | PIPE),
		TEST(the_variable_caps_only_the_default, THREADS),
	};

	(void)argc;
	alone = record_order;
	alone.flags = PSORT_ONE_THREAD;
	return run_isolated(tests, COUNT(tests), argv);
}
