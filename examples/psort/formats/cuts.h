/* Finds where records start in the bytes of a file that several ranks share. */
#ifndef COMMAND_CUTS_H
#define COMMAND_CUTS_H

#include "formats/source.h"

/* What the bytes so far make of the next one. */
enum quote_state { CELL_START, IN_CELL, IN_QUOTES, AFTER_QUOTE, QUOTE_STATES };

/* What a stretch of a file is, if it starts in some state. */
struct passage {
	enum quote_state state; /* at its end */
	uint64_t cut;		/* after the first line end that ends a record, or 0 */
	uint64_t cut_lines;	/* in the stretch, before that */
	bool joins_lines;	/* a line ends between quotes */
};

struct stretch {
	size_t source; /* SIZE_MAX if there is no stretch */
	uint64_t lines;
	struct passage passages[QUOTE_STATES];
};

/* Reads the bytes from one offset to another of a plain file that has started. */
struct stretch stretch_scan(const struct inputs *inputs, size_t source, uint64_t from, uint64_t to);
/*
 * Narrows a source to the records that are this rank's, given the stretches of all ranks in their
 * order, of which one is its own. It may be left with none.
 */
void stretch_take(const struct inputs *inputs, const struct stretch *all, size_t count,
		  const struct stretch *own);

#endif
