/* A numeric cell must be one number, and a column must leave no doubt what its commas mean. */
#ifndef COMMAND_CSV_NUMBER_H
#define COMMAND_CSV_NUMBER_H

#include "cli/bytes.h"

#include <stdint.h>

/* A mark is doubtful if it might as well separate thousands, as in 1,234. */
enum mark { POINT, DOUBTFUL_POINT, COMMA, DOUBTFUL_COMMA, NO_MARK };

/*
 * Rewrites a cell without blanks as sort's -n, -h or -g reads it, and sets its decimal mark.
 * Returns false if it is anything else. The number is followed by a NUL.
 */
bool number_read(struct span cell, unsigned flags, struct bytes *number, enum mark *mark);

/*
 * Takes a line that has each mark in a column, or 0. Returns what is wrong and its line, or NULL.
 */
const char *marks_problem(const uint64_t lines[NO_MARK], unsigned char separator, uint64_t *line);

#endif
