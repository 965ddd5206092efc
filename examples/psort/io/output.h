/* Where the result goes. A failure in any of these calls ends the process. */
#ifndef COMMAND_OUTPUT_H
#define COMMAND_OUTPUT_H

#include "formats/source.h"

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

struct output {
	const char *name; /* for messages */
	int fd;
	int old_fd; /* of a regular file that exists, or -1 */
	bool is_terminal;
	bool is_draft;
	bool is_beside;	       /* the draft lies in the target's directory */
	char target[PATH_MAX]; /* the name with its links followed */
};

/*
 * Takes stdout if path is NULL. A regular file stays as it is until output_commit. directory, which
 * may be NULL, is for a draft that cannot lie beside it.
 */
void output_open(struct output *output, const char *path, const char *directory,
		 const struct inputs *inputs);
void output_write(const struct output *output, const void *data, size_t bytes);
void output_commit(const struct output *output);

#endif
