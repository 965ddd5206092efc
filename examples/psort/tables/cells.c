/* Finds the ends of cells and of records. */
#include "tables/cells.h"

#include "cli/masks.h"
#include "keys/alphabet.h"

#include <stdlib.h>

static const char unclosed[] = "a quote is not closed";

static bool refuse(struct record *record, const unsigned char *at, const char *problem)
{
	record->problem = problem;
	record->problem_at = at;
	return false;
}

static void grow(struct record *record)
{
	record->room = 2 * record->room + 16;

	struct cell *const cells =
		resize(record->is_borrowed ? NULL : record->cells, record->room, sizeof *cells);

	record->cells = record->is_borrowed ?
				memcpy(cells, record->cells, record->count * sizeof *cells) :
				cells;
	record->is_borrowed = false;
}

static inline struct cell *add_cell(struct record *record)
{
	if (record->count == record->room)
		grow(record);
	return &record->cells[record->count++];
}

static struct span first_line(struct span text, const struct dialect *dialect)
{
	return (struct span){ text.at, span_find(text, dialect->line_end) };
}

static void split_at_blanks(struct record *record, struct span line, size_t most)
{
	line = trim_blanks(line);
	do {
		struct span word = { line.at, record->count + 1 == most ? line.end : line.at };

		while (word.end < line.end && !alphabet.blank[*word.end])
			word.end++;
		*add_cell(record) = (struct cell){ word, false };
		line.at = skip_blanks((struct span){ word.end, line.end });
	} while (line.at < line.end);
}

/* Reads a line in which quotes are ordinary bytes. */
static void read_unquoted(struct record *record, struct span *text, const struct dialect *dialect)
{
	struct span line = record->text = first_line(*text, dialect);

	text->at = line.end + (line.end < text->end);
	while (dialect->line_end && line.at < line.end && line.end[-1] == '\r')
		line.end--;
	record->count = 0;
	if (dialect->separator == BLANKS) {
		split_at_blanks(record, line, dialect->cells);
		return;
	}
	for (const unsigned char *at = line.at;; line.at = ++at) {
		while (at < line.end && *at != dialect->separator)
			at++;
		*add_cell(record) = (struct cell){ { line.at, at }, false };
		if (at == line.end)
			return;
	}
}

/* Takes what follows an opening quote. Returns the closing one, or the end. */
static const unsigned char *closing_quote(struct span text, bool *has_pairs)
{
	for (;; text.at += 2) {
		text.at = span_find(text, '"');
		if (span_length(text) < 2 || text.at[1] != '"')
			return text.at;
		*has_pairs = true;
	}
}

/* People type spaces around the separators. */
static const unsigned char *skip_spaces(struct span text, int separator)
{
	while (text.at < text.end && *text.at == ' ' && separator != ' ')
		text.at++;
	return text.at;
}

/* Leaves *text at the separator, at the line's end or at its own. */
static inline bool read_cell(struct record *record, struct span *text, int separator,
			     unsigned char line_end)
{
	const unsigned char *const end = text->end, *const first = skip_spaces(*text, separator);
	const unsigned char *at = first;
	struct cell *const cell = add_cell(record);

	cell->has_pairs = false;
	if (first < end && *first == '"') {
		at = closing_quote((struct span){ first + 1, end }, &cell->has_pairs);
		if (at == end)
			return refuse(record, first, unclosed);
		cell->text = (struct span){ first + 1, at };
		at = skip_spaces((struct span){ at + 1, end }, separator);
	} else {
		while (at < end && *at != separator &&
		       (*at > '\r' ||
			(*at != line_end && (!line_end || (*at != '\r' && *at != '\n')))))
			at++;
		cell->text = (struct span){ text->at, at };
	}
	text->at = at;
	if (at == end || *at == separator || *at == line_end)
		return true;
	while (text->at < end && *text->at == '\r')
		text->at++;
	if (text->at == end || *text->at == line_end)
		return true;
	if (*at == '\r' || *at == '\n')
		return refuse(record, at, "some lines end in a CR alone, and others do not");
	return refuse(
		record, first,
		"a quote is not closed where its cell ends; write a quote inside a cell twice");
}

static bool read_quoted(struct record *record, struct span *text, const struct dialect *dialect)
{
	struct span left = *text;

	for (record->count = 0;; left.at++) {
		if (!read_cell(record, &left, dialect->separator, dialect->line_end))
			return false;
		if (left.at == left.end || *left.at == dialect->line_end)
			break;
	}
	record->text = (struct span){ text->at, left.at };
	text->at = left.at + (left.at < left.end);
	return true;
}

static size_t cells_in_line(struct span line, const struct dialect *dialect)
{
	return 1 + span_count(line, (unsigned char)dialect->separator);
}

/* For QUOTES_IF_NEEDED. Returns false if more text could change the reading. */
static bool read_either_way(struct record *record, struct span *text, const struct dialect *dialect)
{
	const struct span line = first_line(*text, dialect);
	const struct span after = { line.end + (line.end < text->end), text->end };
	struct span left = line;
	bool certain = true;

	if (span_find(line, '"') < line.end) {
		const size_t alone = cells_in_line(line, dialect);
		const size_t wanted = dialect->cells ? dialect->cells : alone;

		if (read_quoted(record, &left, dialect)) {
			if (record->count == alone || alone != dialect->cells) {
				text->at = after.at;
				return true;
			}
		} else if (alone != wanted || after.at == after.end ||
			   cells_in_line(first_line(after, dialect), dialect) != wanted) {
			left = *text;
			if (!read_quoted(record, &left, dialect)) {
				certain = record->problem != unclosed;
			} else if (!dialect->cells || record->count == wanted) {
				*text = left;
				return true;
			}
		}
	}
	read_unquoted(record, text, dialect);
	return certain;
}

bool record_read(struct record *record, struct span *text, const struct dialect *dialect)
{
	if (dialect->quoting == QUOTES)
		return read_quoted(record, text, dialect);
	if (dialect->quoting == NO_QUOTES)
		read_unquoted(record, text, dialect);
	else
		read_either_way(record, text, dialect);
	return true;
}

bool record_parse(struct record *record, struct span text, const struct dialect *dialect)
{
	const struct span line = { text.at, text.end - (dialect->line_end && text.at < text.end &&
							text.end[-1] == '\r') };
	const unsigned char *cell = line.at;

	if (dialect->separator == BLANKS)
		return record_read(record, &text, dialect);
	record->count = 0;
	for (struct span part = line; part.at < line.end;
	     part.at += least(span_length(part), MASK_BYTES)) {
		if (mask_of(part, (struct byte_set){ "\"\r\n", 3 }))
			return record_read(record, &text, dialect);
		for (uint64_t mask = mask_of(part, one_byte(dialect->separator)); mask;
		     mask &= mask - 1) {
			*add_cell(record) =
				(struct cell){ { cell, part.at + lowest_bit(mask) }, false };
			cell = part.at + lowest_bit(mask) + 1;
		}
	}
	*add_cell(record) = (struct cell){ { cell, line.end }, false };
	record->text = text;
	return true;
}

/* Only the quotes need a look: between them, every line ends a record. */
static const unsigned char *quoted_records_end(struct span text, const struct dialect *dialect)
{
	const unsigned char *const start = text.at, *end = start;

	for (bool has_pairs; text.at < text.end;) {
		const unsigned char *const quote = span_find(text, '"');
		const unsigned char *const line =
			span_after_last((struct span){ text.at, quote }, dialect->line_end);
		const unsigned char *cell = quote;

		end = line > text.at ? line : end;
		if (quote == text.end)
			break;
		while (cell > start && cell[-1] == ' ' && dialect->separator != ' ')
			cell--;
		text.at = quote + 1;
		if (cell == start || cell[-1] == dialect->separator ||
		    cell[-1] == dialect->line_end) {
			text.at = closing_quote(text, &has_pairs);
			text.at += text.at < text.end;
		}
	}
	return end;
}

const unsigned char *records_end(struct span text, const struct dialect *dialect)
{
	struct record record = { 0 };

	if (dialect->quoting == QUOTES)
		return quoted_records_end(text, dialect);
	text.end = span_after_last(text, dialect->line_end);
	while (dialect->quoting == QUOTES_IF_NEEDED && text.at < text.end) {
		const unsigned char *const line = span_after_last(
			(struct span){ text.at, span_find(text, '"') }, dialect->line_end);

		text.at = line;
		if (line < text.end && !read_either_way(&record, &text, dialect) &&
		    text.end - line < RECORD_MAX_BYTES)
			text.end = line;
	}
	free(record.cells);
	return text.end;
}

struct span cell_unpaired(struct span text, struct bytes *spare)
{
	spare->used = 0;
	for (; text.at < text.end; text.at += 1 + (*text.at == '"'))
		bytes_put(spare, *text.at);
	return bytes_from(spare, 0);
}

size_t record_filled(const struct record *record)
{
	size_t count = record->count;

	while (count &&
	       skip_blanks(record->cells[count - 1].text) == record->cells[count - 1].text.end)
		count--;
	return count;
}

bool record_is_empty_line(const struct record *record)
{
	return record->count == 1 && !record_filled(record) &&
	       span_find(record->text, '"') == record->text.end;
}
