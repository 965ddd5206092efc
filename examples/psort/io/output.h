/* Where the result goes. A failure in any of these calls ends the process. */
#ifndef COMMAND_OUTPUT_H
#define COMMAND_OUTPUT_H

#include "io/program.h"

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct output {
	const char *name; /* for messages */
	int fd;
	struct program compressor; /* which writes to fd; without a name if there is none */
	int old_fd;		   /* of a regular file that exists, or -1 */
	bool is_forwarded;	   /* to rank 0 */
	bool is_terminal;
	bool is_draft;
	bool is_beside;	       /* the draft lies in the target's directory */
	char target[PATH_MAX]; /* the name with its links followed */
};

struct output_options {
	const char *path;      /* NULL for stdout */
	const char *directory; /* for a draft that cannot lie beside the file, or NULL */
	/* Whether a descriptor is a file that has yet to be read. */
	bool (*is_input)(const void *context, int fd);
	const void *context;
	bool may_pack; /* the file is compressed if its name says so */
};

/* A regular file stays as it is until output_commit. */
void output_open(struct output *output, const struct output_options *wanted);
/* In its place, on a rank that writes to rank 0's output. The bytes are sent there. */
void output_forward(struct output *output, const struct output_options *wanted);
/* Once that rank has set fd to rank 0's draft: it writes there itself, from an offset on. */
void output_join(struct output *output, uint64_t offset);
void output_write(const struct output *output, const void *data, size_t bytes);
/* Waits until a compressor has written all. Any later bytes would not be compressed. */
void output_end_compressor(struct output *output);
/* Meets all failures that it can before output_commit, which follows it. */
void output_finish(struct output *output);
void output_commit(struct output *output);

#endif
