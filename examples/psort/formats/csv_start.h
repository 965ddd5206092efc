/* What the first records of a CSV file say about it. */
#ifndef COMMAND_CSV_START_H
#define COMMAND_CSV_START_H

#include "formats/format.h"

/* Set by the first file that has a record, before any is parsed. */
struct csv_shape {
	unsigned char separator;
	size_t columns;	     /* 0 until then */
	size_t cells;	     /* with a header's unnamed ones at its end */
	uint64_t first_line; /* which has so many */
};

extern struct csv_shape csv_shape;

/* A longer record is taken for a quote that is not closed. */
enum { CSV_RECORD_MAX_BYTES = 256 << 20 };

/* As a format's start. */
bool csv_start(struct block *block);

#endif
