/* Finds how a table's lines end, and what separates its cells. */
#ifndef COMMAND_SEPARATOR_H
#define COMMAND_SEPARATOR_H

#include "tables/top.h"

/* CR if the first line ends in a CR alone, and otherwise what the options say. */
unsigned char line_end_of(const struct options *options, struct span text);
/*
 * Reads the top with the separator that is given, stated or fits best. If the top of an earlier
 * file is given, its separator wins among equals. Otherwise such a tie ends the process.
 */
void top_choose(const struct options *options, struct top *top, const struct opening *opening,
		struct span text, unsigned char line_end, const struct top *earlier,
		const char *file);
/* Such as "';'" or "a tab". It may lie in room. */
const char *separator_name(int separator, char room[static 8]);
/* Returns where the title's whole records end, and takes them off the opening's count. */
const unsigned char *title_skip(const struct options *options, struct opening *opening,
				struct span text, unsigned char line_end);

#endif
