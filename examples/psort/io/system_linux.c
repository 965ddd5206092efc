/* system.h on Linux. */
#include "io/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

/* The kernel's limit for a value, and for the list of names. */
enum { ATTRIBUTE_MAX_BYTES = 1 << 16 };

/* As in <linux/fs.h>, which does not come with every libc. */
struct file_settings {
	uint32_t flags, extent_bytes, extents, project, copy_extent_bytes, padding[2];
};
#define GET_FLAGS _IOR('f', 1, long)
#define GET_SETTINGS _IOR('X', 31, struct file_settings)
/* The flags that only tell how the content is stored: huge file, extents and inline data. */
enum { STORAGE_FLAGS = 0x40000 | 0x80000 | 0x10000000 };

int open_nameless(const char *directory, mode_t mode)
{
	return access("/proc/self/fd", X_OK) ?
		       -1 :
		       open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
}

void path_for_others(char *path, size_t room, int fd)
{
	snprintf(path, room, "/proc/%ld/fd/%d", (long)getpid(), fd);
}

int name_file(int fd, const char *path)
{
	char link[32];

	snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
	return linkat(AT_FDCWD, link, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

/* Capabilities and signatures go with the old content, also when it is overwritten. */
static bool belongs_to_content(const char *name)
{
	return strcmp(name, "security.capability") == 0 || strcmp(name, "security.ima") == 0 ||
	       strcmp(name, "security.evm") == 0;
}

/* Whether visit succeeds for each attribute that the file a has. */
static bool each_attribute(int a, int b, bool (*visit)(int a, int b, const char *name))
{
	static char names[ATTRIBUTE_MAX_BYTES];
	const ssize_t length = flistxattr(a, names, sizeof names);

	if (length < 0)
		return errno == ENOTSUP;
	for (const char *name = names; name < names + length; name += strlen(name) + 1)
		if (!belongs_to_content(name) && !visit(a, b, name))
			return false;
	return true;
}

static bool is_shared(int a, int b, const char *name)
{
	static char ours[ATTRIBUTE_MAX_BYTES], theirs[ATTRIBUTE_MAX_BYTES];
	const ssize_t bytes = fgetxattr(a, name, ours, sizeof ours);

	return bytes >= 0 && fgetxattr(b, name, theirs, sizeof theirs) == bytes &&
	       memcmp(ours, theirs, (size_t)bytes) == 0;
}

static bool remove_if_extra(int fd, int model, const char *name)
{
	return fgetxattr(model, name, NULL, 0) >= 0 || fremovexattr(fd, name) == 0;
}

/* A security label may be right already, and yet not ours to set. */
static bool share(int from, int to, const char *name)
{
	static char value[ATTRIBUTE_MAX_BYTES];

	if (is_shared(from, to, name))
		return true;

	const ssize_t bytes = fgetxattr(from, name, value, sizeof value);

	return bytes >= 0 && fsetxattr(to, name, value, (size_t)bytes, 0) == 0;
}

bool copy_attributes(int from, int to)
{
	return each_attribute(to, from, remove_if_extra) && each_attribute(from, to, share);
}

/* What chattr sets, or 0 on a file system without it. The libcs disagree on ioctl's types. */
static uint64_t flags_and_project(int fd)
{
	struct file_settings settings = { 0 };
	uint32_t flags[2] = { 0 }; /* the kernel writes an int, but FUSE may write a long */

	syscall(SYS_ioctl, fd, GET_FLAGS, flags);
	syscall(SYS_ioctl, fd, GET_SETTINGS, &settings);
	return (uint64_t)settings.project << 32 | (flags[0] & ~(uint32_t)STORAGE_FLAGS);
}

bool same_attributes(int a, int b)
{
	return each_attribute(a, b, is_shared) && each_attribute(b, a, is_shared) &&
	       flags_and_project(a) == flags_and_project(b);
}

int open_pipe(int ends[2])
{
	return pipe2(ends, O_CLOEXEC);
}

struct cores cores_allowed(void)
{
	struct cores cores;

	if (sched_getaffinity(0, sizeof cores, (cpu_set_t *)&cores))
		memset(&cores, 0xff, sizeof cores);
	return cores;
}

/* Lowers a limit to that of a group, and to those of the groups above it. It uses up the path. */
static uint64_t lower_to_group(uint64_t limit, const char *mount, char *group, const char *setting)
{
	for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
		char path[2 * PATH_MAX], text[32], *rest;

		*end = '\0';
		snprintf(path, sizeof path, "/sys/fs/cgroup%s%s/%s", mount, group, setting);

		FILE *const file = fopen(path, "re");

		if (!file)
			continue;
		if (fgets(text, sizeof text, file)) {
			const uint64_t bytes = strtoull(text, &rest, 10);

			limit = rest > text && bytes < limit ? bytes : limit;
		}
		fclose(file);
	}
	return limit;
}

uint64_t memory_allowed(void)
{
	FILE *const groups = fopen("/proc/self/cgroup", "re");
	uint64_t limit = UINT64_MAX;

	for (char line[PATH_MAX], *found; groups && fgets(line, sizeof line, groups);)
		if (strncmp(line, "0::", strlen("0::")) == 0)
			limit = lower_to_group(limit, "", line + strlen("0::"), "memory.max");
		else if ((found = strstr(line, ":memory:")))
			limit = lower_to_group(limit, "/memory", found + strlen(":memory:"),
					       "memory.limit_in_bytes");
	if (groups)
		fclose(groups);
	return limit;
}

/*
 * Once a long line has been freed, glibc would keep blocks of its size, for each thread apart. It
 * also reserves 64 MiB of addresses for each thread.
 */
void restrain_malloc(void)
{
#ifdef __GLIBC__
	struct rlimit limit;

	mallopt(M_MMAP_THRESHOLD, 512 << 10);
	mallopt(M_TRIM_THRESHOLD, 1 << 20);
	if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
		mallopt(M_ARENA_MAX, 1);
#endif
}
