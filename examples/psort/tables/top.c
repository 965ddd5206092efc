/* Finds a table's header under one dialect, and says how well that dialect fits the rows. */
#include "tables/top.h"

#include "tables/scan.h"

#include <stdlib.h>

static int stated_separator(struct span line)
{
	const bool quoted = take_byte(&line, '"');

	line.end -= line.at < line.end && line.end[-1] == '\r';
	return take_word(&line, "sep=") && span_length(line) == 1U + quoted && *line.at != '"' ?
		       *line.at :
		       -1;
}

struct opening opening_find(const struct options *options, struct span text, unsigned char line_end)
{
	struct opening opening = {
		{ text.at, text.at }, text.at, -1, greatest(options->header_lines, 1) - 1
	};

	for (const unsigned char *const start = text.at; text.at < text.end;) {
		const struct span line = { text.at, span_find(text, line_end) };

		text.at = line.end + (line.end < text.end);
		if (line.at == start && options->format == TABLE && stated_separator(line) >= 0)
			opening.separator = stated_separator(line);
		else if (options->comment && span_starts_with(line, options->comment))
			opening.comment = line;
		else if (span_length(line) > (span_starts_with(line, "\r") ? 1 : 0))
			break;
		else
			continue;
		opening.end = text.at;
	}
	return opening;
}

static bool keys_have_names(const struct options *options)
{
	for (size_t k = 0; k < options->key_count; k++)
		if (options->keys[k].name)
			return true;
	return false;
}

static size_t record_count(const struct record *record)
{
	return record->count;
}

/*
 * The first record that has the keys' names, or the sample's count. A title may have them too, so a
 * record gives way to a fuller one.
 */
static size_t find_by_names(const struct options *options, const struct sample *sample)
{
	struct names names = { 0 };
	size_t found = sample->count, filled = 0, votes;

	for (size_t i = 0; i < sample->count; i++) {
		record_names(&sample->records[i], &names);
		if (names.count <= filled || names_lack(options, &names))
			continue;

		const struct sample below = sample_from(sample, i + 1);

		found = i;
		filled = names.count;
		if (filled >= sample_usual(&below, record_filled, &votes))
			break;
	}
	free(names.text.data);
	return found;
}

/*
 * The first record that has text above numbers or dates, with nothing above it but a title, or the
 * sample's count. The records of a title fill fewer cells than the rows do.
 */
static size_t find_by_cells(const struct sample *sample)
{
	const size_t half = sample->count / 2;
	const struct sample rows = sample_from(sample, least(half, 100));
	size_t votes, first = 0;
	const size_t cells = sample_usual(&rows, record_count, &votes);
	const size_t filled = sample_usual(&rows, record_filled, &votes);

	for (; first < sample->count; first++) {
		const struct record *const record = &sample->records[first];
		const size_t own = record_filled(record);

		if (own >= filled)
			return sample_has_header(sample, first) ? first : sample->count;
		if (record->count == cells && 2 * own > cells && sample_has_header(sample, first))
			break;
	}
	return first;
}

/* Whether the last comment names the columns. If so, the record is its text after the prefix. */
static bool read_comment(const struct options *options, struct record *record, struct span comment,
			 const struct dialect *dialect, struct names *names)
{
	for (int bare = 1; bare >= 0 && span_length(comment); bare--) {
		struct span text = { comment.at + (bare ? strlen(options->comment) : 0),
				     comment.end };

		if (!record_read(record, &text, dialect))
			continue;
		record_names(record, names);
		if (!names_lack(options, names))
			return true;
	}
	return false;
}

static enum fit fit_of(const struct top *top, const struct record *first, const struct sample *rows)
{
	const size_t cells = first->count, filled = record_filled(first);
	size_t alike = 0, votes;
	const size_t usual = sample_usual(rows, record_count, &votes);

	for (const struct record *row = rows->records; row < rows->records + rows->count; row++)
		alike += row->count == cells || (cells > 1 && row->count == greatest(filled, 2)) ||
			 (cells > 1 && row->count == cells + 1 && record_filled(row) <= cells);
	if (cells > 1 && 2 * alike >= rows->count + !!rows->count)
		return alike == rows->count ? CUTS_ALL : CUTS_MOST;

	/*
	 * Bars are more often in a cell than between cells, and names prove that this is no title.
	 */
	const bool bars = top->dialect.separator == '|', named = top->header == HEADER_BY_NAMES;

	if (usual > 1 && 2 * votes > rows->count && !bars && !named)
		return votes == rows->count ? CUTS_ALL_LATER : CUTS_MOST_LATER;
	if (cells > 1 && (named || !bars))
		return CUTS_FIRST;
	return cells == 1 && alike == rows->count ? ONE_COLUMN : ONE_RAGGED_COLUMN;
}

/*
 * A row may end in separators. But where the last column is sometimes empty, one more cell than
 * usual may well come from a separator that should have been quoted.
 */
static size_t most_cells(const struct record *first, const struct sample *rows)
{
	size_t votes;
	const size_t most = sample_usual(rows, record_count, &votes);
	const size_t usual = 2 * votes > rows->count ? greatest(first->count, most) : first->count;

	for (const struct record *row = rows->records; row < rows->records + rows->count; row++)
		if (row->count == first->count && record_filled(row) &&
		    record_filled(row) < row->count)
			return usual;
	return greatest(usual, first->count + 1);
}

static void describe(struct top *top, const struct record *first, const struct sample *rows)
{
	top->first = first->text;
	top->dialect.cells = greatest(first->count, 1);
	top->cells_max = most_cells(first, rows);
	top->fit = fit_of(top, first, rows);
	top->problem = first->count ? NULL : first->problem;
	if (top->header)
		record_names(first, &top->names);
	/* A spreadsheet pads a title with empty cells. */
	if (top->header == HEADER_BY_OPTION && top->names.count == 1 && first->count > 2 &&
	    rows->count && record_filled(rows->records) > 2)
		top->problem = "only the first cell has a name; if that is a title, count it in "
			       "--header=N";
}

/* Returns the index of the header, or else 0. */
static size_t choose_header(const struct options *options, struct top *top,
			    const struct sample *sample, const struct names *known)
{
	size_t index = sample->count;

	if (top->lacks_names && (index = find_by_names(options, sample)) < sample->count) {
		top->lacks_names = false;
		top->header = HEADER_BY_NAMES;
		return index;
	}
	if (options->header_given && !options->header_lines)
		return 0;
	for (size_t i = 0; known && i < least(sample->count, SAMPLE_MIN_RECORDS); i++) {
		record_names(&sample->records[i], &top->names);
		index = index == sample->count && names_equal(&top->names, known) ? i : index;
	}
	top->names.count = 0;
	if (index == sample->count)
		index = find_by_cells(sample);
	top->header = index < sample->count			? HEADER_BY_CELLS :
		      options->header_lines || top->lacks_names ? HEADER_BY_OPTION :
								  NO_HEADER;
	if (!index && options->header_lines)
		top->header = HEADER_BY_OPTION;
	return index < sample->count ? index : 0;
}

void top_find(const struct options *options, struct top *top, const struct opening *opening,
	      struct span text, const struct dialect *dialect, const struct names *known)
{
	struct record record = { 0 };
	struct sample sample;

	*top = (struct top){ .dialect = *dialect, .lacks_names = keys_have_names(options) };
	for (size_t i = 0; i < opening->title_records && text.at < text.end; i++)
		if (!record_read(&record, &text, dialect))
			text.at = span_find(text, dialect->line_end) +
				  (span_find(text, dialect->line_end) < text.end);
	top->first = (struct span){ text.at, text.at };
	top->rows = text.at;
	sample_read(&sample, text, dialect);

	const size_t index = sample.count ? choose_header(options, top, &sample, known) : 0;
	const bool named_at_once = top->header == HEADER_BY_NAMES && !index;

	if (keys_have_names(options) && !named_at_once &&
	    read_comment(options, &record, opening->comment, dialect, &top->names)) {
		const struct sample rows = sample_from(&sample, 0);

		top->lacks_names = false;
		top->header = HEADER_BY_NAMES;
		describe(top, &record, &rows);
	} else if (sample.count) {
		const struct sample rows = sample_from(&sample, index + 1);

		describe(top, &sample.records[index], &rows);
		if (top->header)
			top->rows = top->first.end + (top->first.end < text.end);
	}
	sample_free(&sample);
	free(record.cells);
}
