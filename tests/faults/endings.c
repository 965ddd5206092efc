/*
 * However a worker or its launcher behaves, nothing of it is left, and it is asked before it is
 * killed.
 */
#include "faults/bad_worker.h"
#include "faults/harness.h"

#include <sys/prctl.h>

/* The launcher writes to the file "pid" the process that must end. */
static struct psort_driver *launch(const char *script)
{
	struct psort_options options = options_for(1);

	assert_int_equal(chdir(own_directory()), 0);
	options.worker_argv = (const char *const[]){ "sh", "-c", script, NULL };
	return start_driver(options);
}

static void assert_ends(void)
{
	FILE *const file = fopen("pid", "re");
	char line[32];

	assert_true(file && fgets(line, sizeof line, file));
	fclose(file);
	unlink("pid");

	const pid_t pid = (pid_t)strtol(line, NULL, 10);

	for (int ms = 0; ms < 20000 && (waitpid(pid, NULL, WNOHANG), kill(pid, 0) == 0); ms++)
		pause_ms(1);
	assert_int_equal(kill(pid, SIGKILL), -1);
}

static void without_pidfds(void)
{
	inject((struct plan){ .at = 1, .lasting = true, .only = "pidfd_open" });
}

static void the_group_ends_though_the_host_ignores_sigchld(void)
{
	static const char script[] =
		"sleep 600 >/dev/null 2>&1 & echo $! >pid; exec \"$PSORT_WORKER\"";

	assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
	signal(SIGCHLD, SIG_IGN);
	for (int round = 0; round < 6; round++) {
		struct psort_driver *const driver = launch(script);

		if (round % 2)
			kill_children();
		psort_driver_free(driver);
		assert_ends();
		if (round == 1)
			inject((struct plan){
				.at = 1, .lasting = true, .only = "pidfd_send_signal" });
		if (round == 3)
			without_pidfds();
	}
}

static void a_launcher_that_lingers_without_its_pipes_is_killed(void)
{
	without_pidfds();
	psort_driver_free(launch("echo $$ >pid; \"$PSORT_WORKER\"; exec sleep 600 >&- 2>&-"));
	assert_ends();
}

/* As srun does, this launcher must do something to end its work. */
static void a_launcher_is_asked_first(void)
{
	psort_driver_free(launch("echo $$ >pid; trap 'printf x >asked; exit' TERM; "
				 "\"$PSORT_WORKER\"; sleep 600 & wait"));
	assert_ends();
	assert_int_equal(tally_clear("asked"), 1);
}

static void one_that_will_not_hear_is_killed(void)
{
	assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
	psort_driver_free(
		launch("trap '' TERM; sleep 600 & echo $! >pid; \"$PSORT_WORKER\"; wait"));
	assert_ends();
}

/* The harness finds no child left, living or dead. */
static void a_subreaper_is_left_no_zombie(void)
{
	assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
	psort_driver_free(launch("sleep 600 & exec \"$PSORT_WORKER\""));
	psort_driver_free(launch("trap '' TERM; sleep 600 & exec \"$PSORT_WORKER\""));
	assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

int main(int argc, char **argv)
{
	static const struct test tests[] = {
		TEST(the_group_ends_though_the_host_ignores_sigchld, PIPE),
		TEST(a_launcher_that_lingers_without_its_pipes_is_killed, PIPE),
		TEST(a_launcher_is_asked_first, PIPE),
		TEST(one_that_will_not_hear_is_killed, PIPE),
		TEST(a_subreaper_is_left_no_zombie, PIPE),
	};

	(void)argc;
	return run_isolated(tests, COUNT(tests), argv);
}
