/* The kinds of compressed file, each known by the name of the program that reads and writes it. */
#ifndef COMMAND_COMPRESSED_H
#define COMMAND_COMPRESSED_H

#include <stddef.h>

/* So many bytes are enough for compression_of. */
enum { MAGIC_MAX_BYTES = 10 };

/* The program whose magic number starts these bytes, or NULL. */
const char *compression_of(const char *bytes, size_t length);
/* The program that the end of this name calls for, or NULL. */
const char *compression_named(const char *path);

#endif
