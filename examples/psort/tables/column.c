/* Chooses how to read a column, and checks that choice against all of its cells. */
#include "tables/column.h"

#include "cli/report.h"
#include "keys/alphabet.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

/*
 * A kind is chosen from KIND_CELLS. The preview goes past USUAL_RECORDS only for a column that
 * could not be sorted otherwise, and then FEW_CELLS are enough.
 */
enum { KIND_CELLS = 1000, USUAL_RECORDS = 8192, FEW_CELLS = 20 };

enum { PROOFS = 1 << ONLY_POINT_OR_DAY | 1 << ONLY_COMMA_OR_MONTH };

static void tally_clues(struct tally *tally, enum clue as_number, enum clue as_date)
{
	tally->cells++;
	tally->numbers += as_number != MISFIT;
	tally->dates += as_date != MISFIT;
}

void tally_add(struct tally *tally, struct span cell)
{
	struct bytes spare = { 0 };

	cell = trim_blanks(cell);
	if (!is_missing(cell))
		tally_clues(tally, number_read(&spare, cell, POINT_OR_DAY, 0),
			    date_read(&spare, cell, POINT_OR_DAY));
	free(spare.data);
}

enum kind tally_kind(const struct tally *tally)
{
	if (!tally->cells)
		return UNDECIDED;
	if (2 * tally->numbers > tally->cells)
		return NUMBERS;
	return 2 * tally->dates > tally->cells ? DATES : TEXTS;
}

static enum kind kind_of_letters(const struct options *options, const struct keydef *key)
{
	if (!key->name && !options->syntax)
		return SORT_FIELDS;
	if (key->flags & ANY_NUMBER)
		return NUMBERS;
	if (key->flags & (DATE | MONTH))
		return key->flags & DATE ? DATES : MONTH_NAMES;
	return key->flags & ~(unsigned)REVERSE ? TEXTS : UNDECIDED;
}

void column_start(const struct options *options, struct column *column, const struct keydef *key,
		  size_t index, int separator)
{
	*column = (struct column){ options, key, index, separator,
				   .kind = kind_of_letters(options, key) };
	column->inferred = column->kind == UNDECIDED;
	for (size_t clue = 0; clue < COUNT(column->first); clue++)
		column->first[clue].block = UINT64_MAX;
}

struct span column_part(const struct column *column, struct span cell)
{
	const struct keydef *const key = column->key;
	const unsigned char *const word = skip_blanks(cell);
	struct span part = { key->flags & SKIP_BLANKS ? word : cell.at, cell.end };

	if (column->index == key->first_field)
		part.at += least(key->skipped, span_length(part));
	if (column->index == key->last_field && key->kept) {
		cell.at = key->flags & SKIP_END_BLANKS ? word : cell.at;
		part.end = cell.at + least(key->kept, span_length(cell));
	}
	part.end = part.end < part.at ? part.at : part.end;
	return part;
}

enum clue column_read(const struct column *column, struct bytes *key, struct span cell)
{
	if (column->kind == NUMBERS)
		return number_read(key, cell, column->sense, column->key->flags);
	return column->kind == DATES ? date_read(key, cell, column->sense) : month_read(key, cell);
}

void column_preview(struct column *column, struct span cell, struct bytes *spare)
{
	const bool open = column->kind == UNDECIDED;

	cell = trim_blanks(column_part(column, cell));
	spare->used = 0;

	const enum clue as_number =
		open || column->kind == NUMBERS ?
			number_read(spare, cell, POINT_OR_DAY, column->key->flags) :
			MISFIT;
	const enum clue as_date =
		open || column->kind == DATES ? date_read(spare, cell, POINT_OR_DAY) : MISFIT;

	column->number_clues |= 1U << as_number;
	column->date_clues |= 1U << as_date;
	if (open && (as_number != MISFIT || !is_missing(cell)))
		tally_clues(&column->tally, as_number, as_date);
	if (open && column->tally.cells == KIND_CELLS)
		column->kind = tally_kind(&column->tally);
}

static bool sense_is_given(const struct column *column, enum kind kind)
{
	return kind == DATES ? column->options->date_order != ORDER_NOT_GIVEN :
			       column->options->locale;
}

/*
 * The clues that may not be guessed at. Spreadsheets separate by commas where the decimal mark is a
 * point, and by semicolons where it is a comma.
 */
static unsigned doubts_of(const struct column *column, enum kind kind)
{
	if (sense_is_given(column, kind) || (kind == NUMBERS && column->separator == ','))
		return 0;
	return 1U << DOUBTFUL | (kind == NUMBERS && column->separator == ';' ? 1U << LEANING : 0);
}

static unsigned clues_of(const struct column *column, enum kind kind)
{
	return kind == NUMBERS ? column->number_clues : column->date_clues;
}

bool column_wants_more(const struct column *column, uint64_t records)
{
	const bool open = column->kind == UNDECIDED;
	const enum kind kind = open ? tally_kind(&column->tally) : column->kind;
	const unsigned clues = clues_of(column, kind);

	/*
	 * A column that only breaks the ties of others is not worth a search for its first cells.
	 */
	if (open && (records < USUAL_RECORDS || (column->tally.cells < FEW_CELLS &&
						 column->index == column->key->first_field)))
		return true;
	if ((kind != NUMBERS && kind != DATES) || clues & PROOFS)
		return false;
	return records < USUAL_RECORDS || clues & doubts_of(column, kind) ||
	       (clues & 1U << SAME_EITHER_WAY && !sense_is_given(column, kind));
}

void column_decide(struct column *column)
{
	if (column->kind == UNDECIDED)
		column->kind = tally_kind(&column->tally);
	/* No cell was seen. Read as numbers, a column of text is still in the order of text. */
	if (column->kind == UNDECIDED)
		column->kind = NUMBERS;

	const unsigned proofs = clues_of(column, column->kind) & PROOFS;
	bool second;

	if (column->kind == DATES && sense_is_given(column, DATES))
		second = column->options->date_order == MONTH_FIRST;
	else if (proofs || column->kind != NUMBERS)
		second = proofs == 1U << ONLY_COMMA_OR_MONTH;
	else
		second = column->options->locale ? alphabet.decimal_point == ',' :
						   column->separator == ';';
	column->sense = second ? COMMA_OR_MONTH : POINT_OR_DAY;
}

void column_note(struct column *column, enum clue clue, struct span cell, uint64_t block,
		 const char *file, uint64_t line)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	struct sighting *const first = &column->first[clue];
	const size_t length = least(span_length(cell), sizeof first->text - 1);

	pthread_mutex_lock(&lock);
	if (block < first->block) {
		first->block = block;
		first->file = file;
		first->line = line;
		for (size_t i = 0; i < length; i++)
			first->text[i] = (char)(cell.at[i] < ' ' ? ' ' : cell.at[i]);
		first->text[length] = '\0';
	}
	pthread_mutex_unlock(&lock);
}

static const struct sighting *seen(const struct column *column, enum clue clue)
{
	return column->first[clue].block == UINT64_MAX ? NULL : &column->first[clue];
}

/* Only a warning is due for a column that a key reaches to break the ties of its first. */
static void complain(const struct column *column, bool grave, const struct sighting *cell,
		     const char *cause, const char *cure)
{
	(grave && column->index == column->key->first_field ? die : report_warning)(
		"%s: line %" PRIu64 ": '%s' in column %zu %s%s", cell->file, cell->line, cell->text,
		column->index + 1, cause, cure);
}

static void judge_sense(const struct column *column)
{
	const bool dates = column->kind == DATES, second = column->sense == COMMA_OR_MONTH;
	const struct sighting *const own = seen(column, (enum clue)column->sense);
	const struct sighting *const other =
		seen(column, second ? ONLY_POINT_OR_DAY : ONLY_COMMA_OR_MONTH);
	const struct sighting *const doubtful = seen(column, DOUBTFUL);
	const struct sighting *const either = doubtful ? doubtful : seen(column, LEANING);
	const char *const cure = dates ? "; give --dates=dmy or --dates=mdy" :
					 "; give --locale, with LC_ALL set to the file's locale";

	if (other && dates && sense_is_given(column, DATES))
		complain(column, true, other, "is not in the order that --dates gives", "");
	else if (other && own)
		complain(column, true, other,
			 !dates ? "has another decimal mark than other cells" :
			 second ? "has the day first, and other cells have the month first" :
				  "has the month first, and other cells have the day first",
			 "");
	else if (other && either)
		complain(column, true, other, "shows too late how to read the cells above it",
			 cure);
	else if (either && !own &&
		 doubts_of(column, column->kind) & 1U << (doubtful ? DOUBTFUL : LEANING))
		complain(column, true, either,
			 dates ? "could have the day or the month first" :
				 "could have decimals or thousands",
			 cure);
}

void column_judge(const struct column *column)
{
	const struct sighting *const misfit = seen(column, MISFIT);
	const bool refused = !column->inferred && column->surplus < 0;

	judge_sense(column);
	if (misfit && column->index == column->key->first_field)
		complain(column, refused, misfit,
			 column->kind == NUMBERS ? "is not a number" :
			 column->kind == DATES	 ? "is not a date" :
						   "is not a month",
			 refused ? ", nor are most of its cells" : "; such cells go last");
}

const char *column_describe(const struct column *column)
{
	const bool second = column->sense == COMMA_OR_MONTH;

	if (column->kind == NUMBERS)
		return second ? "numbers, with a decimal comma" : "numbers, with a decimal point";
	if (column->kind == DATES)
		return second ? "dates, month before day" :
		       column->date_clues & ~(1U << MISFIT | 1U << NO_CLUE) ?
				"dates, day before month" :
				"dates";
	return column->kind == MONTH_NAMES ? "months" :
	       column->kind == TEXTS	   ? "text" :
					     "fields, as sort reads them";
}
