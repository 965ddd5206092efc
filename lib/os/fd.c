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

int psi_open_text(const char *path)
{
	return psi_fd_adopt(open(path, O_RDONLY | O_CLOEXEC));
}

static bool refill(struct psi_lines *lines)
{
	ssize_t got;

	do
		got = read(lines->fd, lines->buffer, sizeof lines->buffer);
	while (got < 0 && errno == EINTR);
	lines->at = 0;
	lines->end = got > 0 ? (size_t)got : 0;
	return got > 0;
}

bool psi_read_line(struct psi_lines *lines, char *line, size_t size)
{
	size_t length = 0;

	while (lines->fd >= 0 && length + 1 < size && (!length || line[length - 1] != '\n') &&
	       (lines->at < lines->end || refill(lines)))
		line[length++] = lines->buffer[lines->at++];
	line[length] = '\0';
	return length;
}
