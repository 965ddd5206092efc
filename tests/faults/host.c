/* The host is left alone, whatever it does with signals, descriptors, threads and children. */
#include "faults/harness.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>

static atomic_long handled;
static atomic_bool finished;

static void count_signal(int number)
{
	(void)number;
	handled++;
}

/* Without SA_RESTART, so that every blocking call on the host's threads is interrupted. */
static void handle(int number, void (*handler)(int))
{
	assert_int_equal(sigaction(number, &(struct sigaction){ .sa_handler = handler }, NULL), 0);
}

/* Sorts, loses every worker, and sorts again. */
static void work(void)
{
	struct psort_driver *const driver = start_driver(options_for(2));

	assert_sorts(driver, MANY_ROWS);
	kill_children();
	assert_sorts(driver, MANY_ROWS);
	kill_children();
	psort_driver_free(driver);
}

static void refuse_retries(const struct psort_event *event, void *context)
{
	(void)context;
	if (event->reason)
		fail_msg("a worker was lost: %s", event->reason);
}

static struct psort_driver *start_without_retries(void)
{
	struct psort_options options = options_for(2);

	options.observe = refuse_retries;
	return start_driver(options);
}

/* The chunks and the goodbye go to dead workers. */
static void sigpipe_at_its_default(void)
{
	struct sigaction actions[2];
	sigset_t masks[2], pending;

	pthread_sigmask(SIG_BLOCK, NULL, &masks[0]);
	work();
	pthread_sigmask(SIG_BLOCK, NULL, &masks[1]);
	sigpending(&pending);
	sigaction(SIGPIPE, NULL, &actions[0]);
	sigaction(SIGCHLD, NULL, &actions[1]);
	assert_true(actions[0].sa_handler == SIG_DFL && actions[1].sa_handler == SIG_DFL);
	for (int number = 1; number <= SIGSYS; number++) {
		assert_int_equal(sigismember(&masks[0], number), sigismember(&masks[1], number));
		assert_false(sigismember(&pending, number));
	}
}

static void sigchld_ignored(void)
{
	handle(SIGCHLD, SIG_IGN);
	work();
	inject((struct plan){ .at = 1, .lasting = true, .only = "pidfd_open" });
	work();
}

static void reap_all(int number)
{
	const int saved = errno;

	(void)number;
	while (waitpid(-1, NULL, WNOHANG) > 0)
		continue;
	errno = saved;
}

static void a_host_that_reaps(void)
{
	struct psort_driver *const driver = start_driver(options_for(2));

	kill_children();
	assert_true(wait(NULL) > 0 && wait(NULL) > 0);
	assert_sorts(driver, MANY_ROWS);
	psort_driver_free(driver);
	handle(SIGCHLD, reap_all);
	work();
}

static void the_hosts_own_child_keeps_its_status(void)
{
	const pid_t pid = fork();
	siginfo_t info;
	int status;

	if (!pid)
		_exit(7);
	assert_int_equal(waitid(P_PID, (id_t)pid, &info, WEXITED | WNOWAIT), 0);
	work();
	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_int_equal(WEXITSTATUS(status), 7);
}

static void descriptors_0_to_2_closed(void)
{
	struct sample sample = new_sample(MANY_ROWS);
	int saved[3], taken = 0;

	for (int fd = 0; fd < 3; fd++)
		saved[fd] = fcntl(fd, F_DUPFD_CLOEXEC, 3);
	for (int fd = 0; fd < 3; fd++)
		close(fd);

	struct psort_driver *const driver = start_without_retries();
	struct psort_job *const job = submit_sample(driver, &sample);

	assert_true(psort_job_fd(job) > 2);
	assert_ok(psort_job_wait(job));
	for (int fd = 0; fd < 3; fd++) {
		taken += fcntl(fd, F_GETFD) >= 0;
		dup2(saved[fd], fd);
		close(saved[fd]);
	}
	assert_int_equal(taken, 0);
	assert_sorted(&sample);
	psort_job_free(job);
	psort_driver_free(driver);
	free_sample(&sample);
}

static void descriptors_above_1024(void)
{
	enum { TAKEN = 1100 };
	struct rlimit limit;
	int fds[TAKEN];

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = TAKEN + 100;
	if (setrlimit(RLIMIT_NOFILE, &limit) < 0) {
		left_out("the hard limit on descriptors is too low");
		return;
	}
	for (size_t i = 0; i < TAKEN; i++)
		fds[i] = open("/dev/null", O_RDONLY);
	assert_true(fds[TAKEN - 1] > 1024);
	work();
	for (size_t i = 0; i < TAKEN; i++)
		close(fds[i]);
}

static void workers_keep_none_of_the_hosts_descriptors(void)
{
	int ends[2];

	assert_int_equal(pipe(ends), 0);

	struct psort_driver *const driver = start_driver(options_for(2));

	close(ends[1]);
	assert_true(is_readable(ends[0], 0));
	close(ends[0]);
	psort_driver_free(driver);
}

static void *storm(void *context)
{
	(void)context;
	while (!finished) {
		kill(getpid(), SIGUSR1);
		nanosleep(&(struct timespec){ .tv_nsec = 20000 }, NULL);
	}
	return NULL;
}

static void a_storm_of_signals(void)
{
	handle(SIGUSR1, count_signal);

	const pthread_t thread = start_thread(storm, NULL);

	do
		work();
	while (handled < 100);
	finished = true;
	pthread_join(thread, NULL);
}

static void signals_are_left_for_the_hosts_threads(void)
{
	struct psort_driver *const driver = start_driver(options_for(2));
	sigset_t signals;
	int number;

	/* On a thread of the driver's, its default action would end the process. */
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	kill(getpid(), SIGTERM);
	assert_sorts(driver, MANY_ROWS);
	assert_int_equal(sigwait(&signals, &number), 0);
	psort_driver_free(driver);
}

static void ctrl_c_to_the_process_group(void)
{
	/* A group of this test's own, so that nobody else hears it. */
	assert_int_equal(setpgid(0, 0), 0);
	handle(SIGINT, count_signal);

	struct psort_driver *const driver = start_without_retries();

	assert_int_equal(kill(-getpid(), SIGINT), 0);
	assert_sorts(driver, MANY_ROWS);
	assert_int_equal(handled, 1);
	psort_driver_free(driver);
}

static void *create(void *context)
{
	struct psort_driver *const driver = start_without_retries();

	(void)context;
	assert_sorts(driver, FEW_ROWS);
	return driver;
}

static void the_creating_thread_exits(void)
{
	void *driver;

	pthread_join(start_thread(create, NULL), &driver);
	for (int i = 0; i < 3; i++)
		assert_sorts(driver, MANY_ROWS);
	psort_driver_free(driver);
}

static void use_after_fork(struct psort_driver *driver, struct psort_job *job)
{
	const struct psort_request request = { .size = sizeof request, .order = &record_order };
	struct psort_job *other;

	assert_int_equal(psort_driver_sort(driver, NULL, 0, &record_order), -ECHILD);
	assert_int_equal(psort_driver_submit(driver, &request, &other), -ECHILD);
	assert_int_equal(psort_job_fd(job), -ECHILD);
	assert_int_equal(psort_job_wait(job), -ECHILD);
	psort_job_cancel(job);
	psort_job_free(job);
	psort_driver_free(driver);
	/* The sanitizers cannot start threads in the child of a threaded process. */
	if (!SANITIZED)
		work();
}

static void the_host_forks(void)
{
	struct psort_driver *const driver = start_without_retries();
	struct sample sample = new_sample(MANY_ROWS);
	struct psort_job *const job = submit_sample(driver, &sample);
	const pid_t pid = fork();
	int status;

	if (!pid) {
		use_after_fork(driver, job);
		_exit(0);
	}
	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_int_equal(status, 0);
	assert_ok(psort_job_wait(job));
	assert_sorted(&sample);
	assert_sorts(driver, MANY_ROWS);
	psort_job_free(job);
	psort_driver_free(driver);
	free_sample(&sample);
}

/* Its child holds the workers' stdin open until the lifeline closes, so they see no end of file. */
static void be_doomed_host(const int lifeline[2])
{
	struct sample sample = new_sample(MANY_ROWS);
	struct psort_driver *const driver = start_driver(options_for(2));

	close(lifeline[1]);
	if (!fork())
		_exit(!is_readable(lifeline[0], -1));
	submit_sample(driver, &sample);
	raise(SIGKILL);
}

static void the_host_is_killed(void)
{
	int lifeline[2], status;

	assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
	assert_int_equal(pipe2(lifeline, O_CLOEXEC), 0);
	if (!fork())
		be_doomed_host(lifeline);
	/* The host, and its two workers. */
	for (int i = 0; i < 3; i++)
		assert_true(wait(&status) > 0 && WIFSIGNALED(status) &&
			    WTERMSIG(status) == SIGKILL);
	close(lifeline[0]);
	close(lifeline[1]);
	assert_true(wait(&status) > 0 && status == 0);
}

static void the_host_is_killed_and_leaves_no_child(void)
{
	unsigned ended = 0;

	assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
	if (!fork()) {
		start_driver(options_for(2));
		raise(SIGKILL);
	}
	while (wait(NULL) > 0)
		ended++;
	/* A worker that is killed as it exits may leave the leak checker's child too. */
	assert_in_range(ended, 3, SANITIZED ? 5 : 3);
}

int main(int argc, char **argv)
{
	static const struct test tests[] = {
		TEST(sigpipe_at_its_default, PROCESSES),
		TEST(sigchld_ignored, PIPE | TCP),
		TEST(a_host_that_reaps, PIPE | TCP),
		TEST(the_hosts_own_child_keeps_its_status, PIPE),
		TEST(descriptors_0_to_2_closed, ALL),
		TEST(descriptors_above_1024, PROCESSES),
		TEST(workers_keep_none_of_the_hosts_descriptors, PIPE | SHM),
		TEST(a_storm_of_signals, ALL),
		TEST(signals_are_left_for_the_hosts_threads, THREADS | PIPE),
		TEST(ctrl_c_to_the_process_group, PIPE | TCP),
		TEST(the_creating_thread_exits, THREADS | PIPE),
		TEST(the_host_forks, ALL),
		TEST(the_host_is_killed_and_leaves_no_child, PROCESSES),
		TEST(the_host_is_killed, ON_LINUX(PROCESSES)),
	};

	(void)argc;
	return run_isolated(tests, COUNT(tests), argv);
}
