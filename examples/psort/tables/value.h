/*
 * Reads the value of a cell: a number, a date or a month, as programs and spreadsheets write them.
 *
 * Some cells can be read in two senses. 1,200 is twelve hundred if the decimal mark is a point, and
 * 03/04/2024 is in April if the day comes first. So a reader is told which sense to prefer, and
 * returns what the cell itself shows about the sense of its column.
 *
 * A reader takes a cell without blanks around it. Unless that is a MISFIT, it appends bytes in the
 * manner of encode.h, for ascending order. Their first is from VALUE_LEAST to 256 - VALUE_LEAST.
 */
#ifndef COMMAND_VALUE_H
#define COMMAND_VALUE_H

#include "keys/numbers.h"

enum sense { POINT_OR_DAY, COMMA_OR_MONTH };

enum clue {
	ONLY_POINT_OR_DAY = POINT_OR_DAY,     /* 7.25, 31/12/2024 */
	ONLY_COMMA_OR_MONTH = COMMA_OR_MONTH, /* 7,25, 12/31/2024 */
	LEANING,			      /* to the first sense: 1.200, 03.04.2024 */
	DOUBTFUL,			      /* 1,200, 03/04/2024 */
	SAME_EITHER_WAY,		      /* 01/01/2024, which doubtful ones may follow */
	MISFIT,
	NO_CLUE /* 12, 2024-03-04 */
};

/* Of a key's flags, GENERAL adds hexadecimal numbers, and HUMAN suffixes such as K and MiB. */
enum clue number_read(struct bytes *key, struct span cell, enum sense sense, unsigned flags);
enum clue date_read(struct bytes *key, struct span cell, enum sense sense);
/* Reads the name of a month that the cell starts with. */
enum clue month_read(struct bytes *key, struct span cell);
/* Whether the cell is one of the usual ways to say that there is no value. */
bool is_missing(struct span cell);

#endif
