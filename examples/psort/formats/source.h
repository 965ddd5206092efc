/* Reads the inputs, a block at a time. A failure ends the process. */
#ifndef COMMAND_SOURCE_H
#define COMMAND_SOURCE_H

#include "formats/format.h"

struct inputs {
	const struct format *format;
	struct source *sources;
	size_t count;
	uint64_t bytes_total; /* 0 if one is no plain file */
	uint64_t bytes_read;
	uint64_t blocks_read;
	struct bytes names;
};

/* Lists the inputs that the options name, and checks that each can be read. */
void inputs_list(struct inputs *inputs, const struct format *format);
/* Whether fd is a regular file that is also an input. */
bool inputs_include(const struct inputs *inputs, int fd);
void inputs_free(struct inputs *inputs);

/* Shows the format as much of the inputs as it wants to see. They are then read from their start.
 */
void inputs_preview(struct inputs *inputs);
/* Reads a block of about so many bytes, or one long record. Returns false after the last. */
bool source_read(struct inputs *inputs, struct source *source, struct block *block, size_t bytes);

/* Parses the block's next rows into the batch. Returns false if the block is used up. */
bool block_parse(const struct inputs *inputs, struct block *block, struct batch *batch,
		 size_t bytes);
/* Ends the process if the rows of the batch were followed by a bad record. */
void batch_check(const struct block *block, const struct batch *batch);
void block_free(struct block *block, struct batch *batch);

#endif
