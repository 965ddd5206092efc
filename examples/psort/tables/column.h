/*
 * What a key makes of one column: its kind, and the sense in which doubtful cells are read.
 *
 * Both must be known before the first row gets its key, so a preview shows the column its first
 * cells, for as long as it asks for more. After that the choice is fixed, and threads only report
 * what they meet. At the end a verdict says whether the whole column bore the choice out.
 */
#ifndef COMMAND_COLUMN_H
#define COMMAND_COLUMN_H

#include "cli/options.h"
#include "tables/value.h"

#include <stdatomic.h>

enum kind {
	UNDECIDED,
	TEXTS,
	NUMBERS,
	DATES,
	MONTH_NAMES,
	SORT_FIELDS /* a position outside --csv and --tsv, which means what it means to sort */
};

/* Counts cells that are not missing. Starts zeroed. */
struct tally {
	size_t cells, numbers, dates;
};

void tally_add(struct tally *tally, struct span cell);
/* The kind of most of the cells, which is UNDECIDED if there are none. */
enum kind tally_kind(const struct tally *tally);

/* The first cell that gave some clue. */
struct sighting {
	_Atomic uint64_t block; /* its rank in the input, or UINT64_MAX if there is no such cell */
	const char *file;
	uint64_t line;
	char text[41];
};

struct column {
	const struct options *options;
	const struct keydef *key;
	size_t index;  /* from 0 */
	int separator; /* of the table */
	bool inferred; /* the key has no letter for its kind */
	enum kind kind;
	enum sense sense;

	struct tally tally;
	unsigned number_clues, date_clues; /* a bit for each that the preview met */

	struct sighting first[NO_CLUE];
	_Atomic int64_t surplus; /* of the cells that fit a key's letter over those that do not */
};

void column_start(const struct options *options, struct column *column, const struct keydef *key,
		  size_t index, int separator);
/* The characters of the cell that the key takes. */
struct span column_part(const struct column *column, struct span cell);
/* As the readers of value.h, by the column's kind and sense. */
enum clue column_read(const struct column *column, struct bytes *key, struct span cell);

void column_preview(struct column *column, struct span cell, struct bytes *spare);
/* Whether more cells could change the choice, after so many records. */
bool column_wants_more(const struct column *column, uint64_t records);
void column_decide(struct column *column);

/* Keeps the cell if its block is the first with that clue so far. Runs on any thread. */
void column_note(struct column *column, enum clue clue, struct span cell, uint64_t block,
		 const char *file, uint64_t line);
/* Warns of misfits, and ends the process if the order may be wrong. */
void column_judge(const struct column *column);
/* For --debug, such as "numbers, with a decimal comma". */
const char *column_describe(const struct column *column);

#endif
