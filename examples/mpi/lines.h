/*
 * Lines of text as rows without pointers. A row is a line, zeros up to the length of the longest
 * line, and the line's length in two bytes, high first. So rows order as bytes the way lines do,
 * even lines with NULs in them.
 */
#ifndef LINES_H
#define LINES_H

#include "verdict.h"

/* Without the newline. Every row is as wide as the longest line, so the limit bounds the waste. */
enum { LINE_BYTES_MAX = 1024 };

struct lines {
	unsigned char *rows;
	size_t count;
	size_t row_size;
};

/* Both are collective, and return the error of a verdict that all ranks share. */

/* Reads the lines that start in this rank's share of the file's bytes. Free lines->rows. */
int lines_read(struct lines *lines, const char *path, MPI_Comm comm, struct verdict *verdict);
/* Writes PREFIX.RANK. No rank replaces a file until all have written theirs. */
int lines_write(const struct lines *lines, const char *prefix, MPI_Comm comm,
		struct verdict *verdict);

#endif
