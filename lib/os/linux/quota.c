/* The affinity mask and the cgroups, of which sysconf knows nothing. */
#include "os/quota.h"

#include "os/base.h"
#include "os/fd.h"
#include "os/memo.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

/* Reads up to two numbers from a file. A missing one, "max" and -1 all read as 0. */
static void read_numbers(const char *directory, const char *name, size_t numbers[2])
{
	char path[PATH_MAX], text[64];
	struct psi_lines file = { -1 };

	numbers[0] = numbers[1] = 0;
	if (snprintf(path, sizeof path, "%s/%s", directory, name) < (int)sizeof path)
		file.fd = psi_open_text(path);
	if (psi_read_line(&file, text, sizeof text) && text[0] != '-') {
		char *rest;

		numbers[0] = strtoul(text, &rest, 10);
		numbers[1] = strtoul(rest, NULL, 10);
	}
	psi_fd_close(&file.fd);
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

/* Of a list with commas, which it cuts up. */
static bool has_word(char *list, const char *word)
{
	for (const char *item; (item = strsep(&list, ","));)
		if (strcmp(item, word) == 0)
			return true;
	return false;
}

struct group {
	bool version2;
	char path[PATH_MAX]; /* empty if there is no group */
};

/*
 * A line of /proc/self/cgroup is "id:controllers:path". Version 2 names no controllers, and has
 * those that version 1 has not taken.
 */
static void find_group(const char *controller, struct group *group)
{
	struct psi_lines groups = { psi_open_text("/proc/self/cgroup") };
	char line[PATH_MAX];

	group->version2 = true;
	*group->path = '\0';
	while (group->version2 && psi_read_line(&groups, line, sizeof line)) {
		char *rest = line;

		strsep(&rest, ":");

		char *const names = strsep(&rest, ":");
		const char *const path = strsep(&rest, "\n");

		if (path && (!*names || has_word(names, controller))) {
			group->version2 = !*names;
			snprintf(group->path, sizeof group->path, "%s", path);
		}
	}
	psi_fd_close(&groups.fd);
}

/* In the list of mounts, a blank, a newline or a backslash is a backslash and 3 octal digits. */
static void unescape(char *path)
{
	for (const char *from = path; (*path = *from++); path++)
		if (*path == '\\' && strspn(from, "01234567") >= 3) {
			*path = (char)((from[0] - '0') << 6 | (from[1] - '0') << 3 |
				       (from[2] - '0'));
			from += 3;
		}
}

/* The rest of a path under root, which is empty or starts with a slash; or NULL. */
static const char *path_under(const char *root, const char *path)
{
	const size_t length = strcmp(root, "/") != 0 ? strlen(root) : 0;

	if (strncmp(path, root, length) != 0 || (path[length] && path[length] != '/'))
		return NULL;

	const char *const rest = path + length;

	/* A group outside the cgroup namespace starts with "/..". */
	if (strncmp(rest, "/..", 3) == 0 && (!rest[3] || rest[3] == '/'))
		return NULL;
	return strcmp(rest, "/") != 0 ? rest : "";
}

/*
 * A line of /proc/self/mountinfo is "id parent device root point options ... - type source
 * options". If that mount shows the group, writes the group's directory and returns the length of
 * the mount point in it; else 0. In a container, root is often the container's own group.
 */
static size_t find_directory(char *line, const char *controller, const struct group *group,
			     char directory[PATH_MAX])
{
	char *tail = strstr(line, " - ");

	if (!tail)
		return 0;
	*tail = '\0';
	tail += strlen(" - ");

	const char *const type = strsep(&tail, " ");

	strsep(&tail, " ");
	if (strcmp(type, group->version2 ? "cgroup2" : "cgroup") != 0 ||
	    (!group->version2 && !has_word(strsep(&tail, "\n"), controller)))
		return 0;
	for (int field = 0; field < 3; field++)
		strsep(&line, " ");

	char *const root = strsep(&line, " "), *const point = strsep(&line, " ");

	if (!point)
		return 0;
	unescape(root);
	unescape(point);

	const char *const rest = path_under(root, group->path);

	return rest && snprintf(directory, PATH_MAX, "%s%s", point, rest) < PATH_MAX ?
		       strlen(point) :
		       0;
}

/* The least limit of the process's group, and of those above it that its mount shows. */
static size_t group_limit(struct controller controller)
{
	char line[PATH_MAX], directory[PATH_MAX];
	size_t point_length = 0, least = SIZE_MAX;
	struct group group = { 0 };

	find_group(controller.name, &group);

	struct psi_lines mounts = { *group.path ? psi_open_text("/proc/self/mountinfo") : -1 };

	while (!point_length && psi_read_line(&mounts, line, sizeof line))
		point_length = find_directory(line, controller.name, &group, directory);
	psi_fd_close(&mounts.fd);
	while (point_length) {
		char *const slash = strrchr(directory + point_length, '/');

		least = psi_min(least, controller.limit(directory, group.version2));
		if (!slash)
			break;
		*slash = '\0';
	}
	return least;
}

static size_t group_cpus(void)
{
	return group_limit((struct controller){ "cpu", cpu_limit });
}

static size_t group_bytes(void)
{
	return group_limit((struct controller){ "memory", memory_limit });
}

size_t psi_cpu_quota(void)
{
	static struct psi_memo memo;
	cpu_set_t sets[8]; /* Linux has at most 8192 CPUs */

	if (sched_getaffinity(0, sizeof sets, sets) < 0)
		return 1;

	const size_t count = (size_t)CPU_COUNT_S(sizeof sets, sets);

	return count > 1 ? psi_min(count, psi_recall(&memo, group_cpus)) : 1;
}

size_t psi_memory_quota(void)
{
	static struct psi_memo memo;

	return psi_recall(&memo, group_bytes);
}
