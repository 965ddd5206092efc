/* system.h with POSIX alone, which has none of it. */
#include "io/system.h"

#include <errno.h>

int open_nameless(const char *directory, mode_t mode)
{
	(void)directory, (void)mode;
	errno = ENOTSUP;
	return -1;
}

int name_file(int fd, const char *path)
{
	(void)fd, (void)path;
	errno = ENOTSUP;
	return -1;
}

int copy_attributes(int from, int to)
{
	(void)from, (void)to;
	return 0;
}

int reserve_space(int fd, off_t size)
{
	(void)fd, (void)size;
	return 0;
}
