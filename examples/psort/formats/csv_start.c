/* Finds a CSV file's separator, takes its header, and holds both against the first file's. */
#include "formats/csv_start.h"

#include "cli/options.h"
#include "cli/report.h"
#include "formats/cells.h"
#include "formats/header.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { SAMPLE_RECORDS = 30, SAMPLE_BYTES = 1 << 16 };

struct csv_shape csv_shape;

static struct names first_names;

/* How well a separator cuts a file's first records, from the last of the header on. */
enum fit {
	CUTS_NONE,
	CUTS_FIRST,
	CUTS_MOST_LATER, /* alike, but not as it cuts the first, which may be a title */
	CUTS_MOST,
	CUTS_ALL_LATER,
	CUTS_ALL
};

/*
 * Reads the header's last record, or else the first with a value. Empty lines count but for last.
 */
static bool read_top(struct record *record, struct span *text, unsigned char separator)
{
	size_t count = 0;

	do
		if (!record_read(record, text, separator))
			return false;
	while ((++count < options.header_lines || !record_filled(record)) && text->at < text->end);
	return true;
}

/* The most frequent of the counts, and how often it is there. */
static size_t usual_count(const size_t *counts, size_t records, size_t *votes)
{
	size_t usual = 0;

	*votes = 0;
	for (size_t i = 0; i < records; i++) {
		size_t same = 0;

		for (size_t j = 0; j < records; j++)
			same += counts[j] == counts[i];
		usual = same > *votes ? counts[i] : usual;
		*votes = greatest(*votes, same);
	}
	return usual;
}

static enum fit try_separator(struct span text, unsigned char separator, struct record *record)
{
	const size_t first = read_top(record, &text, separator) ? record->count : 0;
	size_t counts[SAMPLE_RECORDS], records = 0, votes;
	bool readable = true;

	text.end = first ? records_end(text, separator) : text.at;
	while (records < SAMPLE_RECORDS && text.at < text.end && readable) {
		readable = record_read(record, &text, separator);
		if (!readable || record_filled(record))
			counts[records++] = readable ? record->count : 0;
	}

	const size_t usual = records ? usual_count(counts, records, &votes) : first;

	if (usual < 2 || (records && 2 * votes <= records))
		return first > 1 ? CUTS_FIRST : CUTS_NONE;
	if (!records || votes == records)
		return usual == first ? CUTS_ALL : CUTS_ALL_LATER;
	return usual == first ? CUTS_MOST : CUTS_MOST_LATER;
}

static unsigned char guess_separator(const struct block *block, struct span text,
				     struct record *record)
{
	static const char separators[] = ",;\t|";
	static const char *const names[] = { "','", "';'", "a tab", "'|'" };
	enum fit fits[COUNT(names)];
	size_t best = 0;

	for (size_t i = 0; i < COUNT(names); i++) {
		fits[i] = try_separator(text, (unsigned char)separators[i], record);
		best = fits[i] > fits[best] ? i : best;
	}

	const bool under_title = fits[best] == CUTS_ALL_LATER || fits[best] == CUTS_MOST_LATER;

	for (size_t i = 0; i < COUNT(names); i++)
		if (i != best && fits[i] != CUTS_NONE &&
		    (under_title ? fits[i] == CUTS_FIRST || fits[i] == CUTS_MOST :
				   fits[i] == fits[best]))
			die("%s: line 1: both %s and %s could separate the cells; choose with -t%s",
			    block->source->input.name, names[least(best, i)],
			    names[greatest(best, i)],
			    under_title ? ", or if that is a title, count it in --header=N" : "");
	return fits[best] || !csv_shape.columns ? (unsigned char)separators[best] :
						  csv_shape.separator;
}

static void read_names(struct names *names, const struct record *record)
{
	struct bytes spare = { 0 };

	names->text.used = names->count = 0;
	for (size_t i = 0, count = record_filled(record); i < count; i++)
		names_add(names, record_cell(record, i, &spare));
	free(spare.data);
}

static _Noreturn void refuse_key(const struct block *block, const struct keydef *key,
				 struct record *record)
{
	struct span text = block->left;
	struct names names = { 0 };
	char hint[128] = "; if that is a title, count it in --header=N; -t sets the separator";
	size_t column;

	for (size_t i = 1; i <= SAMPLE_RECORDS && record_read(record, &text, csv_shape.separator);
	     i++) {
		read_names(&names, record);
		if (names_find(&names, key, &column)) {
			snprintf(hint, sizeof hint,
				 "; line %" PRIu64
				 " has it, so if a title is above the header, give --header=%zu",
				 block_line(block, record->text.at), i);
			break;
		}
	}
	header_refuse(&first_names, key, block->source->input.name, csv_shape.first_line, hint);
}

/*
 * A spreadsheet pads a title with empty cells. So those make no columns, unless a key has found its
 * name in that line.
 */
static void take_shape(const struct block *block, struct record *record, unsigned char separator)
{
	bool may_be_title = options.header_lines;

	for (size_t k = 0; k < options.key_count; k++)
		may_be_title &= !options.keys[k].name;
	csv_shape =
		(struct csv_shape){ separator, may_be_title ? record_filled(record) : record->count,
				    record->count, block_line(block, record->text.at) };
	if (options.header_lines) {
		read_names(&first_names, record);

		const struct keydef *const missing = header_resolve(
			&first_names, block->source->input.name, csv_shape.first_line);

		if (missing)
			refuse_key(block, missing, record);
	}
	for (const struct keydef *key = options.keys; key < options.keys + options.key_count; key++)
		if (key->first_field >= csv_shape.columns)
			die("%s: line %" PRIu64
			    ": there is no column %zu, only %zu; if that is a title, count it in "
			    "--header=N; -t sets the separator",
			    block->source->input.name, csv_shape.first_line, key->first_field + 1,
			    csv_shape.columns);
}

static void match_shape(const struct block *block, const struct record *record,
			unsigned char separator)
{
	struct names names = { 0 };

	if (options.header_lines)
		read_names(&names, record);
	if (separator != csv_shape.separator || !names_equal(&names, &first_names))
		die("%s: line %" PRIu64 ": the %s differs from the first file's",
		    block->source->input.name, block_line(block, record->text.at),
		    separator != csv_shape.separator ? "separator" : "header");
	free(names.text.data);
}

static void keep_header(const struct block *block, struct span header)
{
	while (header.at < header.end && (*header.at == '\r' || *header.at == '\n'))
		header.at++;
	if (header.at == header.end)
		return;
	bytes_add(&header_text, header.at, span_length(header));
	if (block->source->crlf && header.end[-1] != '\r')
		bytes_put(&header_text, '\r');
	bytes_put(&header_text, '\n');
}

/* Such a file would otherwise be read to its end in search of a first LF. */
static bool starts_with_lone_cr(struct span text)
{
	const unsigned char *const cr = span_find(text, '\r');
	const struct span before = { text.at, cr };

	return text.end - cr > 1 && cr[1] != '\n' && span_find(before, '\n') == cr &&
	       span_find(before, '"') == cr;
}

/* Returns false if the text may end too soon to tell. */
static bool take_top(struct block *block, bool marked, struct record *record)
{
	const bool first = !csv_shape.columns;
	struct span text = block->left;
	const bool whole =
		block->last || block->text.used > CSV_RECORD_MAX_BYTES || starts_with_lone_cr(text);
	const unsigned char separator = options.separator >= 0 ?
						(unsigned char)options.separator :
						guess_separator(block, text, record);
	struct span records = { text.at, whole ? text.end : records_end(text, separator) };

	if (!read_top(record, &records, separator))
		die("%s: line %" PRIu64 ": %s", block->source->input.name,
		    block_line(block, record->problem_at), record->problem);
	if (records.at == records.end && !whole)
		return false;
	if (!record_filled(record) && (first || options.header_lines)) {
		/* There is nothing to sort by, so what there is stays on top. */
		if (first)
			keep_header(block, (struct span){ text.at, record->text.end });
		block->left.at = records.at;
		return true;
	}
	block->source->crlf = span_length(record->text) && record->text.end[-1] == '\r';
	if (first)
		take_shape(block, record, separator);
	else
		match_shape(block, record, separator);
	if (first && marked)
		bytes_add(&header_text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK));
	if (first && options.header_lines)
		keep_header(block, (struct span){ text.at, record->text.end });
	if (options.header_lines)
		block->left.at = records.at;
	return true;
}

bool csv_start(struct block *block)
{
	const struct span all = block->left;
	const bool marked = span_starts_with(all, BYTE_ORDER_MARK);
	struct record record = { 0 };

	if (!block->last && span_length(all) < SAMPLE_BYTES)
		return false;
	if (block_is_utf16(block))
		die("%s: line 1: this looks like UTF-16; save it as UTF-8",
		    block->source->input.name);
	block->left.at += marked ? strlen(BYTE_ORDER_MARK) : 0;

	const bool taken = take_top(block, marked, &record);

	block->left = taken ? block->left : all;
	free(record.cells);
	return taken;
}
