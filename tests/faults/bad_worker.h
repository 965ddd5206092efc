/* How a test has bad-worker started, and learns what it did. */
#ifndef TESTS_BAD_WORKER_H
#define TESTS_BAD_WORKER_H

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* A tally is a temporary file, to which any process of the test can add a mark. */
static inline const char *tally_path(char path[PATH_MAX], const char *name)
{
	snprintf(path, PATH_MAX, "%s/%s", getenv("TMPDIR"), name);
	return path;
}

/* Returns the number of this mark, from 1. */
static inline long tally_add(const char *name)
{
	char path[PATH_MAX];
	const int fd = open(tally_path(path, name), O_WRONLY | O_APPEND | O_CREAT, 0600);

	if (fd < 0 || write(fd, "|", 1) != 1)
		abort();

	const long marks = (long)lseek(fd, 0, SEEK_CUR);

	close(fd);
	return marks;
}

static inline long tally_count(const char *name)
{
	char path[PATH_MAX];
	struct stat status;

	return stat(tally_path(path, name), &status) == 0 ? (long)status.st_size : 0;
}

/* Returns the count, and starts again from 0. */
static inline long tally_clear(const char *name)
{
	char path[PATH_MAX];
	const long marks = tally_count(name);

	unlink(tally_path(path, name));
	return marks;
}

/* A worker_argv whose workers commit the fault in their first so many replies, between them. */
#define BAD_WORKER(fault, times)                                                             \
	((const char *const[]){ getenv("BAD_WORKER"), options_for(0).transport->name, fault, \
				times, NULL })
/* The tally of those replies, good and bad. */
#define REPLIES "replies"

#endif
