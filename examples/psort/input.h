/* The input, whole, in memory. */
#ifndef COMMAND_INPUT_H
#define COMMAND_INPUT_H

#include <stddef.h>

/* So many bytes after the input may be read and written. */
enum { INPUT_SLACK = 64 };

struct input {
	const char *name; /* for messages */
	char *data;	  /* for free */
	size_t length;
};

/* Reads stdin if path is NULL or "-". Ends the process on failure. */
struct input input_read(const char *path);

#endif
