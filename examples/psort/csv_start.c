/* Finds a CSV file's separator, takes its header, and holds both against the first file's. */
#include "csv_start.h"

#include "cells.h"
#include "header.h"
#include "options.h"
#include "report.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { SAMPLE_RECORDS = 30, SAMPLE_BYTES = 1 << 16 };

struct csv_shape csv_shape;

static struct names first_names;

/* What a separator makes of a file's first records, from the last of the header on. */
struct fit {
	size_t first; /* the cells of the first record */
	size_t later; /* the most in a later one */
	bool even;    /* the later ones have the same number, and can be read */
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

static struct fit try_separator(struct span text, unsigned char separator, struct record *record)
{
	struct fit fit = { .even = true };

	fit.first = read_top(record, &text, separator) ? record->count : 0;
	text.end = fit.first ? records_end(text, separator) : text.at;
	for (size_t i = 0; i < SAMPLE_RECORDS && text.at < text.end && fit.even; i++) {
		fit.even = record_read(record, &text, separator);
		if (fit.even && record_filled(record)) {
			fit.even = !fit.later || fit.later == record->count;
			fit.later = greatest(fit.later, record->count);
		}
	}
	return fit;
}

/*
 * The best separator cuts all records alike. The next best cuts the first; then comes one that cuts
 * all the others alike, as under a title.
 */
static unsigned char guess_separator(const struct block *block, struct span text,
				     struct record *record)
{
	static const char separators[] = ",;\t|";
	static const char *const names[] = { "','", "';'", "a tab", "'|'" };
	size_t best = 0, rival = 0;
	int best_score = 0;

	for (size_t i = 0; i < COUNT(names); i++) {
		const struct fit fit = try_separator(text, (unsigned char)separators[i], record);
		const int score = fit.first > 1 ?
					  2 + (fit.even && (!fit.later || fit.later == fit.first)) :
					  fit.even && fit.later > 1;

		if (score > best_score) {
			best = rival = i;
			best_score = score;
		} else if (score == best_score && score > 1) {
			rival = i;
		}
	}
	if (rival != best)
		die("%s: line 1: both %s and %s could separate the cells; choose with -t",
		    block->source->name, names[best], names[rival]);
	return best_score || !csv_shape.columns ? (unsigned char)separators[best] :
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
	header_refuse(&first_names, key, block->source->name, csv_shape.first_line, hint);
}

/* A spreadsheet pads a title with empty cells, which make no columns. */
static void take_shape(const struct block *block, struct record *record, unsigned char separator)
{
	const size_t filled = record_filled(record);
	const bool padded = options.header_lines && 2 * filled <= record->count;

	csv_shape = (struct csv_shape){ separator, padded ? filled : record->count,
					block_line(block, record->text.at) };
	if (options.header_lines) {
		read_names(&first_names, record);

		const struct keydef *const missing =
			header_resolve(&first_names, block->source->name, csv_shape.first_line);

		if (missing)
			refuse_key(block, missing, record);
	}
	for (const struct keydef *key = options.keys; key < options.keys + options.key_count; key++)
		if (key->first_field >= csv_shape.columns)
			die("%s: line %" PRIu64
			    ": there is no column %zu, only %zu; if that is a title, count it in "
			    "--header=N; -t sets the separator",
			    block->source->name, csv_shape.first_line, key->first_field + 1,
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
		    block->source->name, block_line(block, record->text.at),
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

/* Returns false if the text may end too soon to tell. */
static bool take_top(struct block *block, bool marked, struct record *record)
{
	const bool first = !csv_shape.columns;
	const bool whole = block->last || block->text.used > CSV_RECORD_MAX_BYTES;
	struct span text = block->left;
	const unsigned char separator = options.separator >= 0 ?
						(unsigned char)options.separator :
						guess_separator(block, text, record);
	struct span records = { text.at, whole ? text.end : records_end(text, separator) };

	if (!read_top(record, &records, separator))
		die("%s: line %" PRIu64 ": %s", block->source->name,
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
	if (block_is_utf16(block) ||
	    (span_length(all) > 3 && !all.at[1] && !all.at[3] && options.separator))
		die("%s: line 1: this looks like UTF-16; save it as UTF-8", block->source->name);
	block->left.at += marked ? strlen(BYTE_ORDER_MARK) : 0;

	const bool taken = take_top(block, marked, &record);

	block->left = taken ? block->left : all;
	free(record.cells);
	return taken;
}
