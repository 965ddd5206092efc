/* The format "lines", whose bytes mean what they mean to sort. */
#include "cli/options.h"
#include "cli/report.h"
#include "formats/format.h"
#include "keys/alphabet.h"
#include "keys/collate.h"
#include "keys/fields.h"
#include "tables/separator.h"

#include <stdio.h>
#include <stdlib.h>

/* A row is a slice, a line_row or a collated_row. */
static size_t row_size;

static void explain(void)
{
	char room[8];

	report_warning("separator: %s; bytes mean what they mean to sort",
		       separator_name(options.separator, room));
	report_warning("header: %zu lines", options.header_lines);
	for (size_t k = 0; k < options.key_count; k++) {
		const struct keydef *const key = &options.keys[k];
		char letters[sizeof KEY_LETTERS] = "", *to = letters, end[32] = "the line's end";

		for (const char *letter = KEY_LETTERS; *letter; letter++)
			if (key->flags & keydef_letter(*letter))
				*to++ = *letter;
		if (key->last_field != LAST_FIELD)
			snprintf(end, sizeof end, "field %zu", key->last_field + 1);
		report_warning("key %zu: from field %zu to %s: %s%s", k + 1, key->first_field + 1,
			       end, *letters ? "by the letters " : "text", letters);
	}
}

static void describe(struct row_layout *layout)
{
	struct psort_order *const order = &layout->order;
	const bool last_resort = !options.key_count || !options.stable;
	const struct psort_key line =
		PSORT_KEY(struct line_row, line, options.flags & REVERSE ? PSORT_DESCENDING : 0);

	row_size = alphabet.collates || options.key_count ? sizeof(struct line_row) :
							    sizeof(struct psort_slice);
	if (row_size == sizeof(struct line_row))
		layout->keys[order->key_count++] =
			(struct psort_key)PSORT_KEY(struct line_row, key, 0);
	if (last_resort && !alphabet.collates)
		layout->keys[order->key_count++] = line;
	else
		layout->carried[layout->carried_count++] = line;
	if (alphabet.collates) {
		row_size = sizeof(struct collated_row);
		order->compare = collate_compare;
		layout->carried[layout->carried_count++] =
			(struct psort_key)PSORT_KEY(struct collated_row, ties, 0);
	}
	order->row_size = row_size;
	if (options.debug)
		explain();
}

/* These are sorted as sort sorts them, which is hardly what their author meant. */
static void warn_of_surprises(const struct block *block)
{
	const struct span text = block->left;
	const char *const name = block->source->input.name;

	if (block_is_utf16(block))
		report_warning("%s: line 1: this looks like UTF-16; save it as UTF-8", name);
	if (span_starts_with(text, BYTE_ORDER_MARK) && !options.header_lines && !options.comment)
		report_warning("%s: line 1: a byte-order mark sorts as part of this line; save the "
			       "file without one",
			       name);
	if (options.terminator && span_find(text, '\n') == text.end &&
	    span_find(text, '\r') < text.end)
		report_warning("%s: line 1: a CR alone ends no line; save the file with LF or CRLF "
			       "line ends",
			       name);
}

/* A position such as 2024 may turn out to be a name. */
static void name_columns(const struct block *block, struct span line)
{
	const uint64_t number = block_line(block, line.at);
	struct names names = { 0 };

	line.at += span_starts_with(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
	while (line.at < line.end) {
		const struct span name =
			key_in_line(line, &(struct keydef){ 0 }, options.separator);

		names_add(&names, name);
		line.at = name.end + (options.separator >= 0 && name.end < line.end);
	}
	names_resolve(&names, block->source->input.name, number);
	free(names.text.data);
}

static void take_header(struct block *block, const unsigned char *end)
{
	struct span header = { block->left.at, end };

	block->left.at = end;
	header.end -= end[-1] == options.terminator;
	if (!header_text.used) {
		if (options.header_lines)
			name_columns(block,
				     (struct span){ span_after_last(header, options.terminator),
						    header.end });
		bytes_add(&header_text, header.at, span_length(header));
		bytes_put(&header_text, options.terminator);
	} else if (span_length(header) + 1 != header_text.used ||
		   memcmp(header.at, header_text.data, span_length(header)) != 0) {
		report_warning(
			"%s: line 1: this header is dropped, though it differs from the first",
			block->source->input.name);
	}
}

static bool start(struct block *block)
{
	struct span rest = block->left;

	if (options.comment) {
		rest.at += span_starts_with(rest, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;

		const struct opening opening = opening_find(rest, options.terminator);

		rest.at = span_length(opening.comment) ? opening.end : block->left.at;
	}

	const unsigned char *const comments_end = rest.at;

	for (size_t i = 0;
	     i < greatest(options.header_lines, 1) && (rest.at < rest.end || !block->last); i++) {
		rest.at = span_find(rest, options.terminator);
		if (rest.at == rest.end && !block->last)
			return false;
		rest.at += rest.at < rest.end;
	}
	warn_of_surprises(block);
	rest.at = options.header_lines ? rest.at : comments_end;
	if (rest.at > block->left.at)
		take_header(block, rest.at);
	return true;
}

static const unsigned char *cut(struct block *block)
{
	if (block->last && span_length(block->left) && block->left.end[-1] != options.terminator) {
		bytes_put(&block->text, options.terminator);
		block->left.end++;
	}
	return span_after_last(block->left, options.terminator);
}

static void add_with_key(struct batch *batch, struct span line)
{
	const size_t key_start = batch->keys.used;

	for (const struct keydef *key = options.keys; key < options.keys + options.key_count; key++)
		encode(&batch->keys, key_in_line(line, key, options.separator), key->flags,
		       &batch->scratch);
	batch_add_line(batch, line, key_start);
}

static void parse(struct block *block, struct batch *batch, size_t bytes)
{
	struct span left = block->left;

	while (left.at < left.end && batch->rows.used < bytes && batch->keys.used < bytes) {
		const struct span line = { left.at, span_find(left, options.terminator) };

		left.at = line.end + 1;
		if (row_size == sizeof(struct psort_slice)) {
			batch_add(batch, &(struct psort_slice){ line.at, span_length(line) },
				  sizeof(struct psort_slice), span_length(line));
		} else if (row_size == sizeof(struct line_row)) {
			add_with_key(batch, line);
		} else {
			collate_add(batch, line);
		}
	}
	batch_link_keys(batch, row_size, offsetof(struct line_row, key));
	block->left = left;
	block->parsed = left.at == left.end;
}

static size_t print(const void *rows, size_t count, struct bytes *text, size_t bytes)
{
	return print_lines(rows, row_size, count, options.terminator, false, text, bytes);
}

const struct format lines_format = {
	.describe = describe, .start = start, .cut = cut, .parse = parse, .print = print
};
