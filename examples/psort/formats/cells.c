/* Finds the ends of cells and of records. */
#include "formats/cells.h"

#include "keys/alphabet.h"

static bool refuse(struct record *record, const unsigned char *at, const char *problem)
{
	record->problem = problem;
	record->problem_at = at;
	return false;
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

/* Where the cell's opening quote is, or NULL. People type a space after a comma. */
static const unsigned char *opening_quote(struct span text, unsigned char separator)
{
	while (text.at < text.end && *text.at == ' ' && separator != ' ')
		text.at++;
	return text.at < text.end && *text.at == '"' ? text.at : NULL;
}

/* Leaves *text at the separator, the LF or its end. */
static bool read_cell(struct record *record, struct span *text, unsigned char separator,
		      struct cell *cell)
{
	const unsigned char *const quote = opening_quote(*text, separator), *at = text->at;

	*cell = (struct cell){ 0 };
	if (quote) {
		at = closing_quote((struct span){ quote + 1, text->end }, &cell->has_pairs);
		if (at == text->end)
			return refuse(record, quote, "a quote is not closed");
		cell->text = (struct span){ quote + 1, at };
		while (++at < text->end && *at == ' ' && separator != ' ')
			continue;
	} else {
		while (at < text->end && *at != separator && *at != '\n' && *at != '\r')
			at++;
		cell->text = (struct span){ text->at, at };
	}
	if (at < text->end && *at == '\r' && ++at < text->end && *at != '\n')
		return refuse(record, at,
			      "a CR alone ends no line; save the file with LF or CRLF line ends");
	if (at < text->end && *at != separator && *at != '\n')
		return refuse(record, quote,
			      "a quote is not closed where its cell ends; write a quote inside a "
			      "cell twice");
	text->at = at;
	return true;
}

bool record_read(struct record *record, struct span *text, unsigned char separator)
{
	record->text.at = text->at;
	for (record->count = 0;; text->at++) {
		if (record->count == record->room) {
			record->room = 2 * record->room + 16;
			record->cells = resize(record->cells, record->room, sizeof *record->cells);
		}
		if (!read_cell(record, text, separator, &record->cells[record->count++]))
			return false;
		if (text->at == text->end || *text->at == '\n')
			break;
	}
	record->text.end = text->at;
	text->at += text->at < text->end;
	return true;
}

const unsigned char *records_end(struct span text, unsigned char separator)
{
	const unsigned char *const start = text.at, *end = start;

	for (bool has_pairs; text.at < text.end;) {
		const unsigned char *const quote = span_find(text, '"');
		const unsigned char *const line =
			span_after_last((struct span){ text.at, quote }, '\n');
		const unsigned char *cell = quote;

		end = line > text.at ? line : end;
		if (quote == text.end)
			break;
		while (cell > start && cell[-1] == ' ' && separator != ' ')
			cell--;
		text.at = quote + 1;
		if (cell == start || cell[-1] == separator || cell[-1] == '\n') {
			text.at = closing_quote(text, &has_pairs);
			text.at += text.at < text.end;
		}
	}
	return end;
}

struct span record_cell(const struct record *record, size_t index, struct bytes *spare)
{
	if (index >= record->count)
		return (struct span){ record->text.end, record->text.end };

	const struct cell cell = record->cells[index];

	if (!cell.has_pairs)
		return cell.text;
	spare->used = 0;
	for (const unsigned char *at = cell.text.at; at < cell.text.end; at += 1 + (*at == '"'))
		bytes_put(spare, *at);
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
