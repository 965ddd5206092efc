/* Reads the inputs, a block at a time. A failure ends the process. */
#ifndef COMMAND_SOURCE_H
#define COMMAND_SOURCE_H

#include "cli/options.h"
#include "formats/format.h"

#include <stdatomic.h>

struct inputs {
	const struct options *options;
	const struct format *format;
	struct parser parser;
	struct source *sources;
	size_t count;
	bool counts_lines;    /* for messages */
	uint64_t bytes_total; /* 0 if one is no plain file */
	_Atomic uint64_t bytes_read;
	_Atomic uint64_t blocks_read;
	uint64_t preview_room; /* for inputs that cannot be read twice */
	struct bytes names;
	struct bytes owned; /* pointers that are for free */
};

/* Lists the inputs that the options name, and checks that each can be read; but see share.h. */
void inputs_list(struct inputs *inputs, const struct options *given, const struct format *format);
/* Whether fd is a regular file that is also an input. */
bool inputs_include(const struct inputs *inputs, int fd);
/* Returns the memory, which now lasts as long as the inputs. */
void *inputs_own(struct inputs *inputs, void *memory);
void inputs_free(struct inputs *inputs);
/*
 * Shows the format as much of the inputs as it wants to see. They are then read from their start.
 * Returns whether it would have liked to see more of them.
 */
bool inputs_preview(struct inputs *inputs);
/* Only takes the top off a source, ahead of its turn. */
void source_start(struct inputs *inputs, struct source *source);
/* Has a named file that has started be read anew, from its first_record. */
void source_resume(struct source *source);

/*
 * Reads a block of about so many bytes, or one long record. Unless it is patient, it takes what a
 * pipe has at once. Returns false after the last. One thread at a time reads a source.
 */
bool source_read(struct inputs *inputs, struct source *source, struct block *block, size_t bytes,
		 bool patient);
/* Any thread may read some of a plain file into a block before its turn. */
void source_read_ahead(const struct source *source, struct block *block, uint64_t offset,
		       size_t bytes);
/* As source_read, in that block's turn. */
void source_read_on(struct inputs *inputs, struct source *source, struct block *block,
		    uint64_t offset);

#endif
