/* What the modes share: the inputs, their order, and the stream whose lanes do all the work. */
#ifndef COMMAND_JOB_H
#define COMMAND_JOB_H

#include "formats/source.h"
#include "io/output.h"

#include <psort/psort.h>

/* A line, and the number of lines that tie with it. */
struct counted_row {
	struct psort_slice line;
	uint64_t count;
};

/* A line of a merge. If it is out of order it is "late", and sorts as a line before it does. */
struct merged_row {
	struct psort_slice line;
	struct psort_slice late; /* if its data is set, this is the line to write */
};

enum row_kind { PLAIN_ROWS, COUNTED_ROWS, MERGED_ROWS };

/* How the ranks write the output; see joint.c. */
enum way { OWN_OUTPUT, SIDE_BY_SIDE, IN_TURN, THROUGH_FIRST };

struct job {
	const struct options *options;
	struct inputs inputs;
	struct output output;
	enum way way;
	uint64_t output_offset;	  /* where this rank starts in a draft that all write */
	struct psort_order order; /* of the format's rows */
	enum row_kind row_kind;	  /* in the stream */
	size_t row_size;
	struct psort_driver *driver;
	struct psort_stream *stream;
	atomic_bool has_spilled;
};

/* Looks at the inputs, and makes the stream. */
void job_start(struct job *job, enum row_kind row_kind);
/* Ends the process if err is the library's error. */
void job_need(const struct job *job, int err);
/* Returns what follows the last row. */
const char *job_end_input(struct job *job);
void job_free(struct job *job);

#endif
