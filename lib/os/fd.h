/* Descriptors that stay out of the host's way: close-on-exec, and never 0, 1 or 2. */
#ifndef PSI_OS_FD_H
#define PSI_OS_FD_H

#include <stdbool.h>
#include <stddef.h>

/* Moves a new descriptor to lowest or above. Passes -1 through; returns -1 with errno set. */
int psi_fd_raise(int fd, int lowest);

/* Keeps the host's reads and writes on a closed stdin, stdout or stderr out of our descriptor. */
static inline int psi_fd_adopt(int fd)
{
	return psi_fd_raise(fd, 3);
}

/* Closes *fd unless it is -1, and sets it to -1. Keeps errno. */
void psi_fd_close(int *fd);
/* Opens a file for reading, or returns -1. */
int psi_open_text(const char *path);

/* Reads lines without stdio, which would allocate. All but fd starts zeroed; -1 has no lines. */
struct psi_lines {
	int fd;
	size_t at;
	size_t end;
	char buffer[1024];
};

/* As fgets. */
bool psi_read_line(struct psi_lines *lines, char *line, size_t size);

#endif
