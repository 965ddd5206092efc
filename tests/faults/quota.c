/* Quotas in every layout of cgroups, from files that are made up, on a machine of 8 CPUs. */
#include "os/quota.h"
#include "os/fd.h"
#include "support/test.h"

#include <sched.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define GROUPS "/proc/self/cgroup"
#define MOUNTS "/proc/self/mountinfo"
#define V2(path) ("/sys/fs/cgroup" path)
#define V1(path) ("/sys/fs/cgroup/cpu" path)

/* A path, its text, the next path, and so on. */
static const char *const *files;
static size_t opened;
static time_t seconds;

__typeof__(psi_open_text) __wrap_psi_open_text;
__typeof__(clock_gettime) __wrap_clock_gettime;
__typeof__(sched_getaffinity) __wrap_sched_getaffinity;

int __wrap_psi_open_text(const char *path)
{
	int ends[2];

	opened++;
	for (const char *const *file = files; *file; file += 2) {
		if (strcmp(path, file[0]) != 0)
			continue;
		assert_int_equal(pipe(ends), 0);
		assert_int_equal(write(ends[1], file[1], strlen(file[1])), strlen(file[1]));
		close(ends[1]);
		return ends[0];
	}
	return -1;
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
	(void)clock;
	*now = (struct timespec){ .tv_sec = seconds };
	return 0;
}

int __wrap_sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set)
{
	(void)pid;
	CPU_ZERO_S(size, set);
	for (size_t i = 0; i < 8; i++)
		CPU_SET_S(300 * i, size, set);
	return 0;
}

/* These follow a test's own files, which therefore win. */
#define USUAL_MOUNTS                                                                  \
	MOUNTS, "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n"                               \
		"21 20 0:21 / /sys/fs/cgroup rw shared:9 - cgroup2 cgroup2 rw\n"      \
		"22 21 0:22 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"   \
		"23 21 0:23 / /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpuacct,cpu\n" \
		"24 21 0:24 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n"
#define WITH(...) (seconds += 10, files = (const char *const[]){ __VA_ARGS__, USUAL_MOUNTS, NULL })
#define CPUS_WITH(...) (WITH(__VA_ARGS__), psi_cpu_quota())
#define BYTES_WITH(...) (WITH(__VA_ARGS__), psi_memory_quota())

static void version_2(void **state)
{
	(void)state;
	assert_int_equal(CPUS_WITH(GROUPS, "0::/a\n", V2("/a/cpu.max"), "250000 100000\n"), 3);
	assert_int_equal(CPUS_WITH(GROUPS, "0::/a\n", V2("/a/cpu.max"), "1000 100000\n"), 1);
	assert_int_equal(CPUS_WITH(GROUPS, "0::/a\n", V2("/a/cpu.max"), "max 100000\n"), 8);
	assert_int_equal(CPUS_WITH(GROUPS, "0::/a\n", V2("/a/cpu.max"), "9900000 100000\n"), 8);
	assert_int_equal(CPUS_WITH(GROUPS, "0::/a:b/c\n", V2("/a:b/c/cpu.max"), "400 100\n",
				   V2("/a:b/cpu.max"), "200 100\n"),
			 2);
}

static void version_1(void **state)
{
	(void)state;
	assert_int_equal(CPUS_WITH(GROUPS, "3:cpuset:/\n2:cpuacct,cpu:/a\n0::/\n",
				   V1("/a/cpu.cfs_quota_us"), "200000\n",
				   V1("/a/cpu.cfs_period_us"), "50000\n"),
			 4);
	assert_int_equal(CPUS_WITH(GROUPS, "1:cpu:/\n", V1("/cpu.cfs_quota_us"), "-1\n",
				   V1("/cpu.cfs_period_us"), "100000\n"),
			 8);
}

static void a_container_sees_its_group_as_the_root(void **state)
{
	(void)state;
	assert_int_equal(CPUS_WITH(GROUPS, "0::/\n", V2("/cpu.max"), "200 100\n"), 2);
	assert_int_equal(CPUS_WITH(GROUPS, "0::/unseen/path\n", V2("/cpu.max"), "200 100\n"), 2);
}

static void the_mounts_say_where_a_group_is(void **state)
{
	(void)state;
	assert_int_equal(CPUS_WITH(GROUPS, "1:cpu,cpuacct:/a\n", MOUNTS,
				   "9 1 0:9 / /cg/cpu,cpuacct rw - cgroup none rw,cpu,cpuacct\n",
				   "/cg/cpu,cpuacct/a/cpu.cfs_quota_us", "300\n",
				   "/cg/cpu,cpuacct/a/cpu.cfs_period_us", "100\n"),
			 3);
	assert_int_equal(
		CPUS_WITH(GROUPS, "0::/a b/c\n", MOUNTS,
			  "9 1 0:9 /a\\040b /my\\040groups rw master:1 - cgroup2 none rw\n",
			  "/my groups/c/cpu.max", "300 100\n"),
		3);
	assert_int_equal(BYTES_WITH(GROUPS, "1:memory:/box/12/job\n", MOUNTS,
				    ("8 1 0:9 /box/1 /other rw - cgroup none rw,memory\n"
				     "9 1 0:9 /box/12 /own rw - cgroup none rw,memory\n"),
				    "/other/memory.limit_in_bytes", "1024\n",
				    "/own/memory.limit_in_bytes", "8192\n",
				    "/own/job/memory.limit_in_bytes", "4096\n"),
			 4096);
	assert_int_equal(CPUS_WITH(GROUPS, "0::/../a\n", V2("/cpu.max"), "200 100\n"), 8);
	assert_int_equal(CPUS_WITH(GROUPS, "0::/\n", MOUNTS, "nonsense\n9 - cgroup2\n",
				   V2("/cpu.max"), "200 100\n"),
			 8);
}

static void missing_or_odd_files_set_no_limit(void **state)
{
	(void)state;
	assert_int_equal(CPUS_WITH("/another", "file"), 8);
	assert_int_equal(CPUS_WITH(GROUPS, "nonsense\n"), 8);
	assert_int_equal(CPUS_WITH(GROUPS, "0::/\n", V2("/cpu.max"), "200 0\n"), 8);
}

static void memory_limits(void **state)
{
	(void)state;
	assert_int_equal(BYTES_WITH(GROUPS, "0::/a/b\n", V2("/a/b/memory.max"), "max\n",
				    V2("/a/memory.max"), "8192\n"),
			 8192);
	assert_int_equal(BYTES_WITH(GROUPS, "0::/a\n", V2("/a/memory.max"), "8192\n",
				    V2("/a/memory.high"), "4096\n"),
			 4096);
	assert_int_equal(BYTES_WITH(GROUPS, "2:cpu:/b\n1:memory:/a\n",
				    V2("/memory/a/memory.limit_in_bytes"), "12288\n"),
			 12288);
	assert_int_equal(BYTES_WITH(GROUPS, "0::/\n", V2("/memory.max"), "max\n"), SIZE_MAX);
}

static void the_files_are_read_once_in_ten_seconds(void **state)
{
	(void)state;
	assert_int_equal(CPUS_WITH(GROUPS, "0::/\n", V2("/cpu.max"), "200 100\n"), 2);
	assert_int_equal(psi_memory_quota(), SIZE_MAX);
	opened = 0;
	seconds += 9;
	assert_int_equal(psi_cpu_quota(), 2);
	assert_int_equal(psi_memory_quota(), SIZE_MAX);
	assert_int_equal(opened, 0);
	seconds -= 9;
	assert_int_equal(CPUS_WITH(GROUPS, "0::/\n", V2("/cpu.max"), "300 100\n"), 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(version_2),
		cmocka_unit_test(version_1),
		cmocka_unit_test(a_container_sees_its_group_as_the_root),
		cmocka_unit_test(the_mounts_say_where_a_group_is),
		cmocka_unit_test(memory_limits),
		cmocka_unit_test(the_files_are_read_once_in_ten_seconds),
		cmocka_unit_test(missing_or_odd_files_set_no_limit),
	};

	return RUN_TESTS(tests);
}
