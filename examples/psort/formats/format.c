/* What the formats share. */
#include "formats/format.h"

#include "cli/masks.h"
#include "cli/report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { SPLIT_ROWS = 1024 };

uint64_t block_line(const struct block *block, const unsigned char *at)
{
	return block->lines + 1 +
	       span_count((struct span){ block->text.data + block->start, at },
			  block->source->line_end);
}

void block_refuse(struct block *block, const unsigned char *at, const char *format, ...)
{
	va_list arguments;

	if (*block->problem)
		return;

	const int used = snprintf(block->problem, sizeof block->problem, "line %" PRIu64 ": ",
				  block_line(block, at));

	va_start(arguments, format);
	vsnprintf(block->problem + used, sizeof block->problem - (size_t)used, format, arguments);
	va_end(arguments);
}

void block_check(const struct block *block)
{
	if (*block->problem)
		die("%s: %s", block->source->input.name, block->problem);
}

/* Without a mark, Latin text has a NUL in every other byte. */
bool block_is_utf16(const struct block *block)
{
	const struct options *const options = block->source->parser->options;
	const struct span text = block->left;

	if (span_starts_with(text, "\xff\xfe") || span_starts_with(text, "\xfe\xff"))
		return span_find(text, '\0') < text.end;
	return options->terminator && options->separator && span_length(text) > 3 &&
	       !text.at[0] != !text.at[1] && !text.at[0] == !text.at[2] &&
	       !text.at[1] == !text.at[3];
}

void block_split(struct block *block, const unsigned char *end)
{
	enum { USUAL_LINES = 4 }; /* in a mask. So many are written without a branch. */
	const struct byte_set line_end = one_byte(block->source->line_end);
	const unsigned char *line = block->left.at;

	block->rows.used = block->count * sizeof(struct psort_slice);

	struct psort_slice *const first = (void *)bytes_room(
		&block->rows, (SPLIT_ROWS + MASK_BYTES + USUAL_LINES) * sizeof(struct psort_slice));
	struct psort_slice *row = first;

	for (const unsigned char *at = line; at < end && row < first + SPLIT_ROWS;
	     at += MASK_BYTES) {
		uint64_t mask = end - at >= MASK_BYTES ?
					mask_of((struct span){ at, at + MASK_BYTES }, line_end) :
					mask_of((struct span){ at, end }, line_end);

		do {
#pragma GCC unroll 4
			for (int i = 0; i < USUAL_LINES; i++) {
				const uintptr_t found =
					(uintptr_t)at + lowest_bit(mask | UINT64_C(1) << 63);

				*row = (struct psort_slice){ line, found - (uintptr_t)line };
				row += mask != 0;
				line = mask ? (const unsigned char *)(found + 1) : line;
				mask &= mask - 1;
			}
		} while (mask);
	}
	block->count += (size_t)(row - first);
	block->left.at = line;
	block->parsed = line == block->left.end;
}

void block_free(struct block *block)
{
	free(block->text.data);
	free(block->rows.data);
	free(block->texts.data);
	free(block->kept.data);
	free(block->surpluses.data);
	*block = (struct block){ 0 };
}
