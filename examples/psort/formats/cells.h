/*
 * Reads the records of RFC 4180. A quote inside a cell that starts with none is an ordinary byte.
 */
#ifndef COMMAND_CELLS_H
#define COMMAND_CELLS_H

#include "cli/bytes.h"

struct cell {
	struct span text; /* without its quotes */
	bool has_pairs;	  /* of quotes, each of which stands for one */
};

/* Starts zeroed. The cells are for free. */
struct record {
	struct cell *cells;
	size_t count;
	size_t room;
	struct span text; /* without its LF */
	const char *problem;
	const unsigned char *problem_at;
};

/*
 * Moves *text past a record, which ends in LF or with the text. Returns false if it is malformed,
 * and then sets the problem.
 */
bool record_read(struct record *record, struct span *text, unsigned char separator);
/* The place after the last LF that lies outside quotes, or the start. */
const unsigned char *records_end(struct span text, unsigned char separator);
/* A cell's value, which may lie in spare. A cell that the record does not have is empty. */
struct span record_cell(const struct record *record, size_t index, struct bytes *spare);
/* The number of cells up to the last that has more than blanks. */
size_t record_filled(const struct record *record);

#endif
