/*
 * What files, pipes and memory need beyond POSIX. Those that return an int fail as system calls do.
 */
#ifndef COMMAND_SYSTEM_H
#define COMMAND_SYSTEM_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Opens a new file that has no name until name_file gives it one. */
int open_nameless(const char *directory, mode_t mode);
int name_file(int fd, const char *path);
/* Writes a path by which other processes on this machine can open the file, or else "". */
void path_for_others(char *path, size_t room, int fd);
/* Gives a new file the ACL and other extended attributes of an old one, and no others. */
bool copy_attributes(int from, int to);
/* Whether two files are known to agree in those, and in their flags and project. */
bool same_attributes(int a, int b);
/* Both ends close on exec. */
int open_pipe(int ends[2]);
/* A bit for each core that this process may run on. All are set if that is not known. */
struct cores {
	uint64_t bits[16];
};
struct cores cores_allowed(void);
/* The least limit of this process's control groups, or UINT64_MAX. */
uint64_t memory_allowed(void);
/* Keeps malloc from holding much more than is in use. It comes before any thread. */
void restrain_malloc(void);

#endif
