/* Forks for each test, and looks at what the process holds. */
#include "faults/harness.h"

#include <dirent.h>
#include <limits.h>
#include <sys/prctl.h>

/* Far longer than any test takes, even on a loaded machine: it only turns a hang into a failure. */
enum { HANG_SECONDS = 300, RUNS_MAX = 256 };

enum medium medium;

struct run {
	const struct test *test;
	enum medium medium;
	char name[128];
};

bool in_full(void)
{
	return getenv("PSORT_TEST_FULL");
}

void left_out(const char *reason)
{
	printf("# left out: %s\n", reason);
}

void pause_ms(long ms)
{
	struct timespec left = { ms / 1000, ms % 1000 * 1000000 };

	while (nanosleep(&left, &left) < 0)
		continue;
}

bool is_readable(int fd, int timeout_ms)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, timeout_ms) == 1;
}

const char *own_directory(void)
{
	const char *const directory = getenv("TMPDIR");

	assert_non_null(directory);
	return directory;
}

pthread_t start_thread(void *(*run)(void *), void *context)
{
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, NULL, run, context), 0);
	return thread;
}

/* Counts the numbered entries of a directory that pass the filter, and lists them if asked. */
static size_t list_numbers(const char *path, bool (*wanted)(int number), int *numbers)
{
	DIR *const directory = opendir(path);
	size_t count = 0;

	if (!directory)
		abort();
	for (const struct dirent *entry; (entry = readdir(directory));) {
		char *end;
		const int number = (int)strtol(entry->d_name, &end, 10);

		if (*end || (wanted && !wanted(number)))
			continue;
		if (numbers && count < CHILDREN_MAX)
			numbers[count] = number;
		count++;
	}
	closedir(directory);
	return count;
}

static bool is_child(int pid)
{
	siginfo_t info;

	return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

size_t list_children(pid_t *pids)
{
	return list_numbers("/proc", is_child, pids);
}

void signal_children(int number)
{
	pid_t pids[CHILDREN_MAX];

	for (size_t i = list_children(pids); i--;)
		kill(pids[i], number);
}

void kill_children(void)
{
	pid_t pids[CHILDREN_MAX];
	siginfo_t info;

	for (size_t i = list_children(pids); i--;) {
		kill(pids[i], SIGKILL);
		while (waitid(P_PID, (id_t)pids[i], &info, WEXITED | WNOWAIT) < 0 && errno == EINTR)
			continue;
	}
}

struct census take_census(void)
{
	return (struct census){ list_numbers("/proc/self/fd", NULL, NULL),
				list_numbers("/proc/self/task", NULL, NULL) };
}

void assert_census(struct census before)
{
	struct census now = take_census();
	siginfo_t info;

	/* A thread stays listed for a moment after it is joined. */
	for (int ms = 0; now.threads > before.threads && ms < 10000; ms++) {
		pause_ms(1);
		now = take_census();
	}
	assert_int_equal(now.descriptors, before.descriptors);
	assert_in_range(now.threads, 1, before.threads);
	assert_int_equal(waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT), -1);
}

static void *note_own_id(void *id)
{
	*(pid_t *)id = gettid();
	return NULL;
}

/* TSan starts a thread of its own along with the program's first. */
static struct census first_census(void)
{
	pid_t id;

	pthread_join(start_thread(note_own_id, &id), NULL);
	while (kill(id, 0) == 0)
		sched_yield();
	return take_census();
}

static void run_in_child(const struct run *run, const char *directory)
{
	/* cmocka would otherwise go on with the next test in this process too. */
	setenv("CMOCKA_TEST_ABORT", "1", 1);
	for (int number = 1; number <= SIGSYS; number++)
		signal(number, SIG_DFL);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	alarm(in_full() ? 0 : HANG_SECONDS);
	setenv("TMPDIR", directory, 1);
	medium = run->medium;

	const struct census before = first_census();

	run->test->run();
	assert_census(before);
	exit(0);
}

static void run_one(void **state)
{
	const char *const usual = getenv("TMPDIR");
	char directory[PATH_MAX];
	int status;

	snprintf(directory, sizeof directory, "%s/psort-faults-XXXXXX", usual ? usual : "/tmp");
	assert_non_null(mkdtemp(directory));
	fflush(NULL);

	const pid_t pid = fork();

	if (!pid)
		run_in_child(*state, directory);
	assert_int_equal(waitpid(pid, &status, 0), pid);

	const bool left_no_file = rmdir(directory) == 0;

	assert_int_equal(status, 0);
	assert_true(left_no_file);
}

int run_isolated(const struct test *tests, size_t count, char **argv)
{
	static const char *const names[] = { "threads", "pipe", "file", "socket", "tcp", "shm" };
	static struct run runs[RUNS_MAX];
	static struct CMUnitTest units[RUNS_MAX];
	size_t total = 0;

	for (const struct test *test = tests; test < tests + count; test++) {
		for (unsigned bit = 0; bit < COUNT(names); bit++) {
			if (total == RUNS_MAX)
				abort();

			struct run *const run = &runs[total];

			*run = (struct run){ test, (enum medium)(1 << bit) };
			snprintf(run->name, sizeof run->name, "%s on %s", test->name, names[bit]);
			if (test->media & run->medium && (!argv[1] || strstr(run->name, argv[1])))
				units[total++] = (struct CMUnitTest){ .name = run->name,
								      .test_func = run_one,
								      .initial_state = run };
		}
	}
	cmocka_set_message_output(CM_OUTPUT_TAP);
	return _cmocka_run_group_tests("faults", units, total, NULL, NULL);
}
