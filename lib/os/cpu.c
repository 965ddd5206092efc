/* Counts usable CPUs. sysconf knows neither affinity nor cgroup quotas. */
#include "os/cpu.h"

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

static size_t group_quota(const char *directory, bool version2)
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

/* A container mounts its own group as the root, where the walk up from a missing path ends. */
static size_t least_quota(const char *group, bool version2)
{
	const char *const root = version2 ? CGROUP_ROOT : CGROUP_ROOT "/cpu";
	char directory[PATH_MAX];
	size_t least = SIZE_MAX;

	snprintf(directory, sizeof directory, "%s%s", root, strcmp(group, "/") != 0 ? group : "");
	for (;;) {
		char *const slash = strrchr(directory + strlen(root), '/');

		least = psi_min(least, group_quota(directory, version2));
		if (!slash)
			return least;
		*slash = '\0';
	}
}

/* A line of /proc/self/cgroup is "id:controllers:path"; version 2 names no controllers. */
static size_t line_quota(char *line)
{
	strsep(&line, ":");

	char *controllers = strsep(&line, ":");
	const char *const group = strsep(&line, "\n");

	if (!controllers || !group)
		return SIZE_MAX;
	if (!*controllers)
		return least_quota(group, true);
	for (const char *name; (name = strsep(&controllers, ","));)
		if (strcmp(name, "cpu") == 0)
			return least_quota(group, false);
	return SIZE_MAX;
}

unsigned psi_cpu_count(void)
{
	cpu_set_t sets[8]; /* Linux has at most 8192 CPUs */
	char line[PATH_MAX];

	if (sched_getaffinity(0, sizeof sets, sets) < 0)
		return 1;

	size_t count = psi_min((size_t)CPU_COUNT_S(sizeof sets, sets), PSI_LANES_MAX);
	FILE *const groups = count > 1 ? psi_open_text("/proc/self/cgroup") : NULL;

	if (groups) {
		while (fgets(line, sizeof line, groups))
			count = psi_min(count, line_quota(line));
		fclose(groups);
	}
	return (unsigned)count;
}
