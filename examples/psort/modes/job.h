/* What the three things that the command does have in common. */
#ifndef COMMAND_JOB_H
#define COMMAND_JOB_H

#include "formats/source.h"
#include "io/output.h"

#include <psort/driver.h>

struct job {
	struct inputs inputs;
	struct row_layout layout;
	struct output output;
	struct psort_driver *driver;
	unsigned threads;
	size_t block_bytes;
};

/* Starts the driver, and sizes the threads' blocks. observe may be NULL. */
void job_start(struct job *job, void (*observe)(const struct psort_event *event, void *context));
/* The memory that the threads may take for their blocks. */
size_t job_own_bytes(const struct job *job);
/* Reads all inputs, on all threads, and hands over their rows in order. */
void job_read(struct job *job,
	      void (*consume)(void *context, const struct block *block, const struct batch *batch),
	      void (*report)(void *context, uint64_t bytes_read), void *context);
/* Has the format check what it has seen, and returns what follows the last row. */
const char *job_end_input(const struct job *job);

/* Appends the texts that a row points to. */
void row_copy_texts(const struct row_layout *layout, const void *row, struct bytes *texts);
/* Points a row at such a copy, and returns where that ends. */
const unsigned char *row_link_texts(const struct row_layout *layout, void *row,
				    const unsigned char *texts);
/* Copies a row, and then its texts, over what kept has. */
void job_keep_row(const struct job *job, struct bytes *kept, const void *row);

#endif
