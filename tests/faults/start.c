/* A program that is no worker is refused at the start, with nothing left running. */
#include "faults/harness.h"

#include <sys/prctl.h>

#define ARGV(...) ((const char *const[]){ __VA_ARGS__, NULL })

static void refuse(const char *const *argv, int error, const char *words)
{
	struct psort_options options = options_for(2);

	options.worker_argv = argv;
	assert_refused(options, error, words);
}

static void other_programs(void)
{
	refuse(ARGV("cat"), -EPROTO, "echoes its input");
	assert_null(strstr(psort_last_error(), "psort-driver"));
	refuse(ARGV("yes"), -EPROTO, "it printed \"y\" in place of a greeting");
	refuse(ARGV("true"), -EPIPE, "ended without greeting");
	refuse(ARGV("/nonexistent/worker"), -ENOENT, "cannot run /nonexistent/worker");
	refuse(ARGV("echo", "psort-worker 2"), -EPROTO, "protocol version 2, and this library 1");
}

static void other_output(void)
{
	refuse(ARGV("yes", ""), -EPROTO, "in place of a greeting");
	refuse(ARGV("cat", "/dev/zero"), -EPROTO, "in place of a greeting");
	refuse(ARGV("printf", "\\n\\nWelcome\\n"), -EPROTO, "it printed \"Welcome\"");
	refuse(ARGV("printf", "work"), -EPROTO, "it printed \"work\"");
	refuse(ARGV("printf", "Password: "), -EPROTO, "it printed \"Password: \"");
	refuse(ARGV("printf", "psort-worker 1\\r\\n"), -EPROTO, "a terminal alters its output");
	refuse(ARGV("printf", "psort-wor"), -EPIPE, "ended without greeting");
	refuse(ARGV("sh", "-c", "echo no route >&2"), -EPIPE, "its stderr: no route");
	refuse(ARGV("/"), -EACCES, "cannot run /");
	refuse(ARGV(getenv("PSORT_WORKER"), "--help"), -EPIPE, "with no arguments");
}

static void a_greeting_alone_proves_nothing(void)
{
	refuse(ARGV("echo", "psort-worker 1"), -EPIPE, "it ended");
}

static void a_worker_without_the_transport(void)
{
	refuse(ARGV(getenv("BAD_WORKER"), "pipe", "none", "0"), -EPIPE, "no transport named");
}

static void a_launcher_that_drops_the_descriptor(void)
{
	refuse(ARGV("sh", "-c", "exec \"$PSORT_WORKER\" 3<&-"), -EPIPE, "did not reach the worker");
}

static void a_silent_program(void)
{
	struct psort_options options = options_for(2);

	options.worker_argv = ARGV("sleep", "600");
	options.timeout_ms = 30;
	assert_refused(options, -ETIMEDOUT, "was silent for 30 ms");
}

static void one_failure_ends_the_other_starts(void)
{
	struct psort_options options = options_for(2);

	options.worker_argv = ARGV("sleep", "{host}");
	options.hosts = ARGV("600", "0");
	options.timeout_ms = UINT64_MAX;
	assert_refused(options, -EPIPE, "worker 1 (sleep, host 0)");
}

static void the_children_of_a_refused_program_end_too(void)
{
	struct psort_options options = options_for(1);
	struct psort_driver *driver;
	int status;

	options.worker_argv = ARGV("sh", "-c", "sleep 600 & echo started; wait");
	assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
	assert_int_equal(psort_driver_new(&driver, &options), -EPROTO);
	/* The shell may have reaped it already. */
	assert_true(wait(&status) < 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM));
}

static void a_wrong_worker_variable_is_not_passed_over(void)
{
	setenv("PSORT_WORKER", "/nonexistent/worker", 1);
	refuse(NULL, -ENOENT, "PSORT_WORKER is /nonexistent/worker");
}

static void a_missing_worker_lists_what_was_tried(void)
{
	unsetenv("PSORT_WORKER");
	inject((struct plan){ .at = 1, .lasting = true, .only = "access" });
	refuse(NULL, -ENOENT, "set PSORT_WORKER or worker_argv; tried /");
	assert_message("/psort/psort-worker");
}

static void a_relative_worker_outlasts_a_chdir(void)
{
	static const char *const argv[] = { "./psort-worker", NULL };
	char directory[4096];
	struct psort_options options = options_for(1);

	snprintf(directory, sizeof directory, "%s", getenv("PSORT_WORKER"));
	*strrchr(directory, '/') = '\0';
	setenv("PSORT_WORKER", "psort-worker", 1);
	for (int named = 0; named < 2; named++) {
		assert_int_equal(chdir(directory), 0);
		options.worker_argv = named ? argv : NULL;

		struct psort_driver *const driver = start_driver(options);

		assert_int_equal(chdir("/"), 0);
		kill_children();
		assert_sorts(driver, FEW_ROWS);
		psort_driver_free(driver);
	}
}

int main(int argc, char **argv)
{
	static const struct test tests[] = {
		TEST(other_programs, PROCESSES),
		TEST(other_output, PIPE),
		TEST(a_greeting_alone_proves_nothing, PROCESSES),
		TEST(a_worker_without_the_transport, SHM),
		TEST(a_launcher_that_drops_the_descriptor, SHM),
		TEST(a_silent_program, PIPE | TCP),
		TEST(one_failure_ends_the_other_starts, PIPE | TCP),
		TEST(the_children_of_a_refused_program_end_too, PIPE),
		TEST(a_relative_worker_outlasts_a_chdir, PIPE),
		TEST(a_wrong_worker_variable_is_not_passed_over, PIPE),
		TEST(a_missing_worker_lists_what_was_tried, PIPE),
	};

	(void)argc;
	return run_isolated(tests, COUNT(tests), argv);
}
