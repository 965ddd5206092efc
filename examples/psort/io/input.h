/*
 * The bytes of one input: standard input, or a file, decompressed if its name says so. A failure
 * ends the process.
 */
#ifndef COMMAND_INPUT_H
#define COMMAND_INPUT_H

#include "cli/bytes.h"
#include "io/program.h"

#include <stdint.h>
#include <sys/types.h>

struct input {
	const char *path;
	const char *name; /* for messages */
	dev_t device;
	ino_t inode;
	uint64_t size;
	bool is_plain_file; /* it gives the size bytes of a regular file, and can be read again */
	bool is_named_file; /* it is a regular file, perhaps compressed, that others can open too */
	uint64_t stored_bytes;	     /* of that */
	bool ends_at_size;	     /* though the file goes on */
	struct program decompressor; /* without a name if there is none */
	int fd;
	uint64_t offset; /* in a plain file, of the next byte */
	bool opened;
	bool ended;
	/* Of an input that is to be read again. */
	bool keeps;
	uint64_t bytes_given, bytes_forgotten;
	struct kept_bytes *first_kept, *last_kept;
	bool ends_after_kept;
};

/*
 * Checks that the file can be read, without opening it. The path "-" is standard input. Without
 * may_unpack, a name does not make a file a compressed one.
 */
struct input input_at(const char *path, bool may_unpack);
/* Reading does this too. */
void input_open(struct input *input);
/* Appends up to so many bytes, and returns their number, which is 0 at the end. */
size_t input_read(struct input *input, struct bytes *text, size_t most);
/* Any thread may read bytes that an open plain file has. That does not move its offset. */
void input_read_at(const struct input *input, unsigned char *to, size_t count, uint64_t offset);
/* Moves the offset of an open plain file. */
void input_seek(struct input *input, uint64_t offset);
/* Leaves out all of a plain file from an offset on. */
void input_end_at(struct input *input, uint64_t offset);
/*
 * From input_keep, which comes before any read, to input_rewind, an input that is no plain file
 * holds in memory all that it gives. After input_rewind it gives the same bytes again.
 */
void input_keep(struct input *input);
/* Meanwhile: the first so many of those bytes are not to come again. */
void input_forget(struct input *input, size_t count);
void input_rewind(struct input *input);
/* Closes a named file, to read it anew: from an offset if it is plain, and else from its start. */
void input_reopen(struct input *input, uint64_t offset);
/* Lets go of an input, which need not have been read to its end. It may be called again. */
void input_close(struct input *input);
/* The same, and of the bytes that it has kept. */
void input_drop(struct input *input);

#endif
