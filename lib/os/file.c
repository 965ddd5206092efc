/* Files. */
#include "os/file.h"

#include "os/error.h"
#include "os/fd.h"
#include "os/machine.h"
#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

int psi_temporary_file(const char *directory)
{
	char path[PATH_MAX];
	int fd = psi_open_nameless(directory);

	if (fd >= 0 || errno != EOPNOTSUPP)
		return psi_fd_adopt(fd);
	if (snprintf(path, sizeof path, "%s/psort-XXXXXX", directory) >= (int)sizeof path) {
		errno = ENAMETOOLONG;
		return -1;
	}
	fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0)
		unlink(path);
	return psi_fd_adopt(fd);
}

int psi_write_at(int fd, const void *data, size_t bytes, uint64_t offset)
{
	const size_t limit = psi_resource_limit(RLIMIT_FSIZE);

	if (limit != SIZE_MAX && offset + bytes > limit) {
		errno = EFBIG;
		return -1;
	}
	for (size_t done = 0; done < bytes;) {
		const ssize_t put =
			pwrite(fd, (const char *)data + done, bytes - done, (off_t)(offset + done));

		if (!put)
			errno = ENOSPC;
		if (put > 0)
			done += (size_t)put;
		else if (errno != EINTR)
			return -1;
	}
	return 0;
}

int psi_read_at(int fd, void *data, size_t bytes, uint64_t offset)
{
	for (size_t done = 0; done < bytes;) {
		const ssize_t got =
			pread(fd, (char *)data + done, bytes - done, (off_t)(offset + done));

		if (!got)
			errno = PSI_FILE_ENDED;
		if (got > 0)
			done += (size_t)got;
		else if (errno != EINTR)
			return -1;
	}
	return 0;
}

const char *psi_temporary_directory(const char *usual)
{
	const char *const chosen = psi_trusted_variable("TMPDIR");

	return chosen ? chosen : usual;
}

int psi_absolute_path(char *whole, const char *path)
{
	char here[PATH_MAX] = "";

	if (*path == '/' || getcwd(here, sizeof here)) {
		if (snprintf(whole, PATH_MAX, "%s%s%s", here, *here ? "/" : "", path) < PATH_MAX)
			return 0;
		errno = ENAMETOOLONG;
	}
	return psi_fail_errno("cannot tell where %s is", path);
}
