/* Cuts the text of a table into records, and those into cells. */
#ifndef COMMAND_CELLS_H
#define COMMAND_CELLS_H

#include "cli/bytes.h"

enum { RECORD_MAX_BYTES = 256 << 20 };

/* As a separator: any run of blanks. The last column then takes the rest of the line. */
enum { BLANKS = -1 };

enum quoting {
	NO_QUOTES,
	/* As in RFC 4180. A quote inside a cell that starts with none is an ordinary byte. */
	QUOTES,
	/*
	 * Spreadsheets quote between tabs, and most programs do not. So quotes join cells or lines
	 * only where that gives a good record and the lines alone do not.
	 */
	QUOTES_IF_NEEDED
};

struct dialect {
	int separator; /* a byte, or BLANKS */
	enum quoting quoting;
	unsigned char line_end; /* LF, which may have a CR before it; or CR; or NUL */
	size_t cells;		/* of the header or the first record, or 0 while unknown */
};

struct cell {
	struct span text; /* without its quotes */
	bool has_pairs;	  /* of quotes, each of which stands for one */
};

/* Starts zeroed, or with room for some cells. */
struct record {
	struct cell *cells;
	size_t count;
	size_t room;
	bool is_borrowed; /* that room */
	struct span text; /* without its line_end */
	const char *problem;
	const unsigned char *problem_at;
};

static inline struct record record_in(struct cell *cells, size_t room)
{
	return (struct record){ cells, 0, room, true };
}

static inline void record_free(struct record *record)
{
	if (!record->is_borrowed)
		free(record->cells);
}

/*
 * Moves *text past a record, which ends with a line or with the text. Returns false if it is
 * malformed, and then sets the problem.
 */
bool record_read(struct record *record, struct span *text, const struct dialect *dialect);
/* The same, but faster, for a text that is one record without its line end. */
bool record_parse(struct record *record, struct span text, const struct dialect *dialect);
/* Where the last record ends that is whole whatever follows the text. That may be the start. */
const unsigned char *records_end(struct span text, const struct dialect *dialect);
/* The text of a cell with one quote for each pair. It lies in spare. */
struct span cell_unpaired(struct span text, struct bytes *spare);

/* A cell's value, which may lie in spare. A cell that the record does not have is empty. */
static inline struct span record_cell(const struct record *record, size_t index,
				      struct bytes *spare)
{
	if (index >= record->count)
		return (struct span){ record->text.end, record->text.end };
	return record->cells[index].has_pairs ? cell_unpaired(record->cells[index].text, spare) :
						record->cells[index].text;
}

/* The number of cells up to the last that has more than blanks. */
size_t record_filled(const struct record *record);
/* Whether the record is a line with nothing but blanks. */
bool record_is_empty_line(const struct record *record);

#endif
