/*
 * Finds what stands above a table's rows. From the top, and each optional: a byte-order mark, a
 * spreadsheet's line "sep=;", comments, a title, and the header.
 */
#ifndef COMMAND_TOP_H
#define COMMAND_TOP_H

#include "tables/sample.h"

/* The part that can be found without the separator. */
struct opening {
	struct span comment;	  /* the last, or empty */
	const unsigned char *end; /* after its last line */
	int separator;		  /* that it states, or -1 */
	size_t title_records;	  /* that follow it, as --header counts them */
};

/* The text starts after any byte-order mark. */
struct opening opening_find(const struct options *options, struct span text,
			    unsigned char line_end);

/* How well a separator cuts the rows as it cuts the record above them, from worst to best. */
enum fit {
	ONE_RAGGED_COLUMN,
	ONE_COLUMN,
	CUTS_FIRST,
	CUTS_MOST_LATER, /* alike, but not as it cuts the first, which may be a title */
	CUTS_MOST,
	CUTS_ALL_LATER,
	CUTS_ALL
};

enum header { NO_HEADER, HEADER_BY_OPTION, HEADER_BY_NAMES, HEADER_BY_CELLS };

/* One reading of a table's top. */
struct top {
	struct dialect dialect; /* its cells are 0 if there is no record */
	enum header header;
	struct span first;	   /* the header, or else the first record */
	const unsigned char *rows; /* where they start */
	size_t cells_max;	   /* of a row, with the empty ones after a last separator */
	struct names names;	   /* its text is for free */
	bool lacks_names;	   /* that keys have */
	enum fit fit;
	const char *problem; /* with the first record, or NULL */
};

/* The text follows the opening. A record with the names of known, if any, is a header. */
void top_find(const struct options *options, struct top *top, const struct opening *opening,
	      struct span text, const struct dialect *dialect, const struct names *known);

#endif
