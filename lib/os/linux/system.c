/* os/system.h on Linux. */
#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

const char *psi_trusted_variable(const char *name)
{
	const char *const value = secure_getenv(name);

	return value && *value ? value : NULL;
}

/* NFS and some overlays have no O_TMPFILE. */
int psi_open_nameless(const char *directory)
{
	return open(directory, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
}

void psi_read_ahead(int fd, uint64_t offset, size_t bytes)
{
	posix_fadvise(fd, (off_t)offset, (off_t)bytes, POSIX_FADV_WILLNEED);
}
