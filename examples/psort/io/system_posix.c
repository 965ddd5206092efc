/* system.h with POSIX alone. */
#include "io/system.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

int open_nameless(const char *directory, mode_t mode)
{
	(void)directory, (void)mode;
	errno = ENOTSUP;
	return -1;
}

void path_for_others(char *path, size_t room, int fd)
{
	(void)room, (void)fd;
	*path = '\0';
}

int name_file(int fd, const char *path)
{
	(void)fd, (void)path;
	errno = ENOTSUP;
	return -1;
}

/* POSIX cannot see an ACL, so any file may have one. */
bool copy_attributes(int from, int to)
{
	(void)from, (void)to;
	return false;
}

bool same_attributes(int a, int b)
{
	(void)a, (void)b;
	return false;
}

int open_pipe(int ends[2])
{
	if (pipe(ends))
		return -1;
	fcntl(ends[0], F_SETFD, FD_CLOEXEC);
	fcntl(ends[1], F_SETFD, FD_CLOEXEC);
	return 0;
}

struct cores cores_allowed(void)
{
	struct cores cores;

	memset(&cores, 0xff, sizeof cores);
	return cores;
}

uint64_t memory_allowed(void)
{
	return UINT64_MAX;
}

void restrain_malloc(void)
{
}
