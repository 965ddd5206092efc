/* system.h on Linux. */
#include "io/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ACL "system.posix_acl_access"

enum { ATTRIBUTE_MAX_BYTES = 1 << 16 };

int open_nameless(const char *directory, mode_t mode)
{
	return access("/proc/self/fd", X_OK) ?
		       -1 :
		       open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
}

int name_file(int fd, const char *path)
{
	char link[32];

	snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
	return linkat(AT_FDCWD, link, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

/* Capabilities and signatures belong to the old contents. */
int copy_attributes(int from, int to)
{
	static char names[ATTRIBUTE_MAX_BYTES], value[ATTRIBUTE_MAX_BYTES];
	const ssize_t length = flistxattr(from, names, sizeof names);

	if (length < 0)
		return errno == ENOTSUP ? 0 : -1;
	fremovexattr(to, ACL);
	for (const char *name = names; name < names + length; name += strlen(name) + 1) {
		if (strncmp(name, "security.", 9) == 0 && strcmp(name, "security.selinux") != 0)
			continue;

		const ssize_t bytes = fgetxattr(from, name, value, sizeof value);

		if ((bytes < 0 || fsetxattr(to, name, value, (size_t)bytes, 0)) &&
		    strcmp(name, ACL) == 0)
			return -1;
	}
	return 0;
}

int reserve_space(int fd, off_t size)
{
	return !size || fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, size) == 0 || errno == EOPNOTSUPP ?
		       0 :
		       -1;
}
