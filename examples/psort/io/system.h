/* What an output file needs beyond POSIX. These fail as system calls do. */
#ifndef COMMAND_SYSTEM_H
#define COMMAND_SYSTEM_H

#include <sys/types.h>

/* Opens a new file that has no name until name_file gives it one. */
int open_nameless(const char *directory, mode_t mode);
int name_file(int fd, const char *path);
/* Gives a new file the ACL of an old one, or none, and what it may of its other attributes. */
int copy_attributes(int from, int to);
/* Makes sure that the file can grow to this size, if the file system can tell. */
int reserve_space(int fd, off_t size);

#endif
