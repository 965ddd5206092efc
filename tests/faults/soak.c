/* Many sorts on one driver whose workers are killed at random. Nothing goes wrong or piles up. */
#include "faults/harness.h"

enum { WORKERS = 2, LARGEST_ROWS = 2 * MANY_ROWS };

enum { EVENTS_A_KILL = 40 };

static uint64_t seed = 1;
static bool may_kill;
static long kills, retries;

static void kill_at_random(const struct psort_event *event, void *context)
{
	pid_t pids[CHILDREN_MAX];
	siginfo_t info;

	(void)context;
	retries += event->phase == PSORT_PHASE_RETRY;
	if (!may_kill || random_below(&seed, EVENTS_A_KILL))
		return;

	const size_t count = list_children(pids);

	if (!count)
		return;

	const pid_t victim = pids[random_below(&seed, count)];

	kill(victim, SIGKILL);
	waitid(P_PID, (id_t)victim, &info, WEXITED | WNOWAIT);
	may_kill = false;
	kills++;
}

static long resident_kib(void)
{
	FILE *const file = fopen("/proc/self/statm", "re");
	char line[128] = "", *rest;

	if (!file || !fgets(line, sizeof line, file))
		abort();
	fclose(file);
	strtol(line, &rest, 10);
	return strtol(rest, NULL, 10) * (sysconf(_SC_PAGESIZE) / 1024);
}

struct state {
	struct holdings holdings;
	struct census census;
	long resident_kib;
};

/* Has the workers replaced, and sorts until none is missing. */
static struct state settle(struct psort_driver *driver)
{
	may_kill = false;
	for (const long before = retries; retries == before || list_children(NULL) < WORKERS;) {
		if (retries == before)
			kill_children();
		assert_sorts(driver, LARGEST_ROWS);
	}
	return (struct state){ holdings(), take_census(), resident_kib() };
}

static void soak(void)
{
	const int sorts = in_full() ? 10000 : (int)cases(120);
	struct psort_options options = options_for(WORKERS);
	uint64_t sizes = 2;

	options.observe = kill_at_random;

	struct psort_driver *const driver = start_driver(options);
	const struct state first = settle(driver);

	for (int i = 0; i < sorts; i++) {
		/* One kill, and one left over from the last sort, cost at most two attempts. */
		may_kill = true;
		assert_sorts(driver, random_below(&sizes, i % 8 ? 3000 : LARGEST_ROWS));
	}

	const struct state last = settle(driver);

	printf("# %d sorts, %ld kills, %ld retries; descriptors %zu to %zu, blocks %+ld, resident "
	       "KiB %ld to %ld\n",
	       sorts, kills, retries, first.census.descriptors, last.census.descriptors,
	       last.holdings.blocks - first.holdings.blocks, first.resident_kib, last.resident_kib);
	assert_true(kills > 0);
	assert_int_equal(last.census.descriptors, first.census.descriptors);
	assert_int_equal(last.census.threads, first.census.threads);
	/* A lane allocates its words with its first chunk. */
	assert_true(labs(last.holdings.blocks - first.holdings.blocks) <= WORKERS);
	assert_int_equal(last.holdings.mapped_bytes, first.holdings.mapped_bytes);
	assert_true(SANITIZED || last.resident_kib < first.resident_kib + (8 << 10));
	psort_driver_free(driver);
}

int main(int argc, char **argv)
{
	static const struct test tests[] = { TEST(soak, PROCESSES) };

	(void)argc;
	return run_isolated(tests, COUNT(tests), argv);
}
