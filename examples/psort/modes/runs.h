/* Rows that wait in a temporary file for the next pass of a merge. A failure ends the process. */
#ifndef COMMAND_RUNS_H
#define COMMAND_RUNS_H

#include "modes/job.h"

#include <stdio.h>

/* What is left to read of a run. */
struct run {
	off_t at;
	off_t end;
};

/* Runs that follow each other in one file. Starts zeroed. */
struct runs {
	FILE *file;
	struct run *list;
	size_t count;
	struct bytes rows;  /* that are not yet written */
	struct bytes texts; /* of those rows */
};

/* Rows are added between these two calls, which make one run of them. */
void runs_begin(struct runs *runs);
void runs_end(struct runs *runs);
void runs_add(struct runs *runs, const struct row_layout *layout, const void *row);
/* Puts a run's next rows in the batch. Returns false at its end. */
bool runs_read(const struct runs *runs, size_t index, const struct row_layout *layout,
	       struct batch *batch);
void runs_free(struct runs *runs);

#endif
