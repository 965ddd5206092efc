/* The affinity mask and the cgroups, of which sysconf knows nothing. */
#include "os/quota.h"

#include "os/base.h"
#include "os/fd.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#define CGROUP_ROOT "/sys/fs/cgroup"

/* Reads up to two numbers from a file. A missing one, "max" and -1 all read as 0. */
static void read_numbers(const char *directory, const char *name, size_t numbers[2])
{
	char path[PATH_MAX], text[64];
	FILE *file = NULL;

	numbers[0] = numbers[1] = 0;
	if (snprintf(path, sizeof path, "%s/%s", directory, name) < (int)sizeof path)
		file = psi_open_text(path);
	if (!file)
		return;
	if (fgets(text, sizeof text, file) && text[0] != '-') {
		char *rest;

		numbers[0] = strtoul(text, &rest, 10);
		numbers[1] = strtoul(rest, NULL, 10);
	}
	fclose(file);
}

struct controller {
	const char *name;
	size_t (*limit)(const char *directory, bool version2);
};

static size_t cpu_limit(const char *directory, bool version2)
{
	size_t quota[2], period[2];

	read_numbers(directory, version2 ? "cpu.max" : "cpu.cfs_quota_us", quota);
	if (!quota[0])
		return SIZE_MAX;
	period[0] = quota[1];
	if (!version2)
		read_numbers(directory, "cpu.cfs_period_us", period);
	return period[0] ? psi_divide_up(quota[0], period[0]) : SIZE_MAX;
}

/* Above memory.high a group is not killed, but throttled. */
static size_t memory_limit(const char *directory, bool version2)
{
	size_t most[2], high[2] = { 0 };

	read_numbers(directory, version2 ? "memory.max" : "memory.limit_in_bytes", most);
	if (version2)
		read_numbers(directory, "memory.high", high);
	return psi_min(most[0] ? most[0] : SIZE_MAX, high[0] ? high[0] : SIZE_MAX);
}

/* A container mounts its own group as the root, where the walk up from a missing path ends. */
static size_t least_limit(struct controller controller, const char *group, bool version2)
{
	char directory[PATH_MAX];
	const size_t root = (size_t)snprintf(directory, sizeof directory, CGROUP_ROOT "%s%s",
					     version2 ? "" : "/", version2 ? "" : controller.name);
	size_t least = SIZE_MAX;

	snprintf(directory + root, sizeof directory - root, "%s",
		 strcmp(group, "/") != 0 ? group : "");
	for (;;) {
		char *const slash = strrchr(directory + root, '/');

		least = psi_min(least, controller.limit(directory, version2));
		if (!slash)
			return least;
		*slash = '\0';
	}
}

/* A line of /proc/self/cgroup is "id:controllers:path"; version 2 names no controllers. */
static size_t line_limit(struct controller controller, char *line)
{
	strsep(&line, ":");

	char *names = strsep(&line, ":");
	const char *const group = strsep(&line, "\n");

	if (!names || !group)
		return SIZE_MAX;
	if (!*names)
		return least_limit(controller, group, true);
	for (const char *name; (name = strsep(&names, ","));)
		if (strcmp(name, controller.name) == 0)
			return least_limit(controller, group, false);
	return SIZE_MAX;
}

static size_t group_limit(struct controller controller)
{
	FILE *const groups = psi_open_text("/proc/self/cgroup");
	char line[PATH_MAX];
	size_t least = SIZE_MAX;

	if (!groups)
		return least;
	while (fgets(line, sizeof line, groups))
		least = psi_min(least, line_limit(controller, line));
	fclose(groups);
	return least;
}

size_t psi_cpu_quota(void)
{
	cpu_set_t sets[8]; /* Linux has at most 8192 CPUs */

	if (sched_getaffinity(0, sizeof sets, sets) < 0)
		return 1;

	const size_t count = (size_t)CPU_COUNT_S(sizeof sets, sets);

	return count > 1 ? psi_min(count, group_limit((struct controller){ "cpu", cpu_limit })) : 1;
}

size_t psi_memory_quota(void)
{
	return group_limit((struct controller){ "memory", memory_limit });
}
