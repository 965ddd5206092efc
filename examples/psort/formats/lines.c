/* The format "lines", whose bytes mean what they mean to sort. */
#include "cli/report.h"
#include "formats/format.h"
#include "formats/line_order.h"
#include "keys/fields.h"
#include "tables/separator.h"

#include <stdio.h>
#include <stdlib.h>

static void explain(const struct options *options)
{
	char room[8];

	report_warning("separator: %s; bytes mean what they mean to sort",
		       separator_name(options->separator, room));
	report_warning("header: %zu lines", options->header_lines);
	for (size_t k = 0; k < options->key_count; k++) {
		const struct keydef *const key = &options->keys[k];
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

static void describe(struct parser *parser, struct psort_order *order)
{
	order_lines(parser, order);
	if (parser->options->debug)
		explain(parser->options);
}

/* These are sorted as sort sorts them, which is hardly what their author meant. */
static void warn_of_surprises(const struct block *block)
{
	const struct options *const options = block->source->parser->options;
	const struct span text = block->left;
	const char *const name = block->source->input.name;

	if (block_is_utf16(block))
		report_warning("%s: line 1: this looks like UTF-16; save it as UTF-8", name);
	if (span_starts_with(text, BYTE_ORDER_MARK) && !options->header_lines && !options->comment)
		report_warning("%s: line 1: a byte-order mark sorts as part of this line; save the "
			       "file without one",
			       name);
	if (options->terminator && span_find(text, '\n') == text.end &&
	    span_find(text, '\r') < text.end)
		report_warning("%s: line 1: a CR alone ends no line; save the file with LF or CRLF "
			       "line ends",
			       name);
}

/* A position such as 2024 may turn out to be a name. */
static void name_columns(const struct block *block, struct span line)
{
	const struct options *const options = block->source->parser->options;
	const uint64_t number = block_line(block, line.at);
	struct names names = { 0 };

	line.at += span_starts_with(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
	while (line.at < line.end) {
		const struct span name =
			key_in_line(line, &(struct keydef){ 0 }, options->separator);

		names_add(&names, name);
		line.at = name.end + (options->separator >= 0 && name.end < line.end);
	}
	names_resolve(options, &names, block->source->input.name, number);
	free(names.text.data);
}

static void take_top_line(struct block *block, struct span line)
{
	struct parser *const parser = block->source->parser;
	struct source *const source = block->source;

	block->left.at = line.end + (line.end < block->left.end);
	parser->top_source = parser->top_source ? parser->top_source : source;
	for (const unsigned char *at = line.at; at <= line.end; at++)
		source->top_hash = (source->top_hash + 1 + (at < line.end ? *at : 256U)) *
				   UINT64_C(0x100000001b3);
	if (source != parser->top_source)
		return;
	header_add(&parser->header, line);
	header_add(&parser->header,
		   (struct span){ &parser->options->terminator, &parser->options->terminator + 1 });
}

static bool is_comment(const struct source *source, struct span line)
{
	const struct options *const options = source->parser->options;

	if (!source->comments && span_starts_with(line, BYTE_ORDER_MARK))
		line.at += strlen(BYTE_ORDER_MARK);
	return options->comment && !source->top_lines && span_starts_with(line, options->comment);
}

static bool start(struct block *block)
{
	struct parser *const parser = block->source->parser;
	const struct options *const options = parser->options;
	struct source *const source = block->source;

	for (bool in_top = true; in_top;) {
		const struct span line = { block->left.at,
					   span_find(block->left, options->terminator) };

		if (line.end == block->left.end && !block->last)
			return false;
		if (line.at == block->left.end)
			break;
		if (!source->comments && !source->top_lines)
			warn_of_surprises(block);
		if (is_comment(source, line)) {
			source->comments++;
			take_top_line(block, line);
		} else if ((in_top = source->top_lines < options->header_lines)) {
			take_top_line(block, line);
			in_top = ++source->top_lines < options->header_lines;
			if (!in_top && source == parser->top_source)
				name_columns(block, line);
		}
	}
	if (source->top_hash && source->top_hash != parser->top_source->top_hash)
		report_warning(
			"%s: line 1: this header is dropped, though it differs from the first",
			source->input.name);
	return true;
}

static const unsigned char *cut(struct block *block)
{
	const struct options *const options = block->source->parser->options;

	if (block->last && span_length(block->left) && block->left.end[-1] != options->terminator) {
		bytes_put(&block->text, options->terminator);
		block->left.end++;
	}
	return span_after_last(block->left, options->terminator);
}

static void parse(struct block *block)
{
	block->count = 0;
	block_split(block, block->left.end);
}

const struct format lines_format = {
	.start = start, .describe = describe, .cut = cut, .parse = parse
};
