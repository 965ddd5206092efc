/*
 * How many times as fast psort_sort would be with a core for each of 16 threads, seen from outside.
 *
 * A child sorts with all its threads on one core, where they take short turns. From another core,
 * this process keeps counting those that could run. CPU time that is spent while n could run would
 * take 1/n as long on n cores. So every serial step and every wait counts; the limits of memory do
 * not, and spinning passes for work. It needs two CPUs, and Linux 6.12 for the short turns.
 */
#include "bench.h"
#include "names.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 16, ROWS = 20000000, TURN_NS = 100 * 1000 };

enum input { BARE_NUMBERS, PAIRS, RECORDS };

/* The first version of struct sched_attr, which few C libraries declare. */
struct scheduling {
	uint32_t size, policy;
	uint64_t flags;
	int32_t nice;
	uint32_t priority;
	uint64_t runtime_ns, deadline_ns, period_ns;
};

static cpu_set_t allowed;

static void must(bool done, const char *what)
{
	if (!done) {
		perror(what);
		exit(1);
	}
}

static void keep_to_cpu(int rank)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &allowed) && !rank--)
			CPU_SET(cpu, &one);
	must(sched_setaffinity(0, sizeof one, &one) == 0, "two CPUs are needed");
}

static void *make_rows(enum input input, size_t row_size)
{
	if (input == RECORDS)
		return need(make_names(ROWS, 1));

	uint64_t *const words = need(malloc(ROWS * row_size));
	uint64_t state = 1;

	for (size_t i = 0; i < ROWS * row_size / 8; i++) {
		state = state * 6364136223846793005U + 1442695040888963407U;
		words[i] = state ^ state >> 32;
	}
	return words;
}

/* It stops itself before the sort and after it. */
static int sort_in_child(enum input input)
{
	static const struct psort_key key = { PSORT_UINT, 0, 0, 8 };
	const struct psort_order order =
		input == RECORDS ? record_order :
				   (struct psort_order){ input == PAIRS ? 16 : 8, &key, 1 };
	const struct scheduling turns = { sizeof turns, SCHED_BATCH, .runtime_ns = TURN_NS };
	unsigned char *const rows = make_rows(input, order.row_size);
	struct psort_driver *driver;

	keep_to_cpu(0);
	must(syscall(SYS_sched_setattr, 0, &turns, 0) == 0, "sched_setattr");
	check(psort_driver_new(&driver,
			       &(struct psort_options){ sizeof(struct psort_options), THREADS }));
	psort_driver_use(driver);
	raise(SIGSTOP);
	check(psort_sort(rows, ROWS, &order));
	psort_driver_free(driver);
	raise(SIGSTOP);
	for (size_t i = 1; i < ROWS; i++)
		if (psort_compare(rows + (i - 1) * order.row_size, rows + i * order.row_size,
				  &order) > 0)
			return 1;
	return 0;
}

/* In a thread's stat, the state follows the name, which is in brackets. */
static bool can_run(int tasks, const char *thread)
{
	char path[300], text[128];

	snprintf(path, sizeof path, "%s/stat", thread);

	const int fd = openat(tasks, path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return false;

	const ssize_t got = read(fd, text, sizeof text - 1);

	close(fd);
	text[got > 0 ? got : 0] = '\0';
	return strstr(text, ") R ");
}

static unsigned count_runnable(DIR *tasks)
{
	unsigned count = 0;

	rewinddir(tasks);
	for (const struct dirent *entry; (entry = readdir(tasks));)
		count += *entry->d_name != '.' && can_run(dirfd(tasks), entry->d_name);
	return count ? count : 1;
}

static double cpu_ms(clockid_t clock)
{
	struct timespec time;

	must(clock_gettime(clock, &time) == 0, "clock_gettime");
	return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static void measure(const char *name, enum input input)
{
	const pid_t child = fork();
	char path[64];
	clockid_t clock;
	int status;

	if (!child)
		_exit(sort_in_child(input));
	must(child > 0 && waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status),
	     "the child");
	errno = clock_getcpuclockid(child, &clock);
	must(!errno, "clock_getcpuclockid");
	snprintf(path, sizeof path, "/proc/%ld/task", (long)child);

	DIR *const tasks = need(opendir(path));
	const double start = cpu_ms(clock);
	double seen = start, elapsed = 0;

	kill(child, SIGCONT);
	while (!waitpid(child, &status, WUNTRACED | WNOHANG)) {
		const unsigned runnable = count_runnable(tasks);
		const double now = cpu_ms(clock);

		elapsed += (now - seen) / runnable;
		seen = now;
	}
	closedir(tasks);
	kill(child, SIGCONT);
	must(waitpid(child, &status, 0) == child && !status, "the sort");
	printf("| %s | %.0f | %.1f |\n", name, seen - start, (seen - start) / elapsed);
	fflush(stdout);
}

int main(void)
{
	must(sched_getaffinity(0, sizeof allowed, &allowed) == 0, "sched_getaffinity");
	keep_to_cpu(1);
	printf("| %d rows | CPU time, ms | speed-up on %d threads |\n|---|--:|--:|\n", ROWS,
	       THREADS);
	fflush(stdout);
	measure("u64", BARE_NUMBERS);
	measure("16 bytes by u64", PAIRS);
	measure("names", RECORDS);
	return 0;
}
