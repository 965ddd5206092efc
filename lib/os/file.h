/* Temporary files, which have no name, and whole reads and writes of them. */
#ifndef PSI_OS_FILE_H
#define PSI_OS_FILE_H

#include <errno.h>
#include <stddef.h>
#include <stdint.h>

/* These return -1 and set errno. */

/* The file is its user's alone, and its descriptor is as os/fd.h has them. */
int psi_temporary_file(const char *directory);
/* Past RLIMIT_FSIZE it fails with EFBIG, and raises no signal. */
int psi_write_at(int fd, const void *data, size_t bytes, uint64_t offset);

/* The errno for a file that ends too soon. FreeBSD has no ENODATA. */
#ifdef ENODATA
enum { PSI_FILE_ENDED = ENODATA };
#else
enum { PSI_FILE_ENDED = EIO };
#endif

int psi_read_at(int fd, void *data, size_t bytes, uint64_t offset);

/* The directory that TMPDIR names, or else usual. */
const char *psi_temporary_directory(const char *usual);
/* Writes a path that means the same after a chdir, in PATH_MAX bytes. Returns 0 or -errno. */
int psi_absolute_path(char *whole, const char *path);

#endif
