/* Descriptors. */
#include "os/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

int psi_fd_raise(int fd, int lowest)
{
	if (fd < 0 || fd >= lowest)
		return fd;

	const int raised = fcntl(fd, F_DUPFD_CLOEXEC, lowest);

	if (raised < 0 && errno == EINVAL) /* the limit on descriptors is under lowest */
		errno = EMFILE;
	psi_fd_close(&fd);
	return raised;
}

void psi_fd_close(int *fd)
{
	const int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

FILE *psi_open_text(const char *path)
{
	int fd = psi_fd_adopt(open(path, O_RDONLY | O_CLOEXEC));
	FILE *const file = fd < 0 ? NULL : fdopen(fd, "r");

	if (!file)
		psi_fd_close(&fd);
	return file;
}
