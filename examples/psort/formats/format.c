/* What the formats share. */
#include "formats/format.h"

#include "cli/options.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

struct bytes header_text;

uint64_t block_line(const struct block *block, const unsigned char *at)
{
	return block->lines + 1 +
	       span_count((struct span){ block->text.data, at }, block->source->line_end);
}

void block_refuse(const struct block *block, struct batch *batch, const unsigned char *at,
		  const char *format, ...)
{
	const int used = snprintf(batch->problem, sizeof batch->problem, "line %" PRIu64 ": ",
				  block_line(block, at));
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(batch->problem + used, sizeof batch->problem - (size_t)used, format, arguments);
	va_end(arguments);
}

/* Without a mark, Latin text has a NUL in every other byte. */
bool block_is_utf16(const struct block *block)
{
	const struct span text = block->left;

	if (span_starts_with(text, "\xff\xfe") || span_starts_with(text, "\xfe\xff"))
		return span_find(text, '\0') < text.end;
	return options.terminator && options.separator && span_length(text) > 3 &&
	       !text.at[0] != !text.at[1] && !text.at[0] == !text.at[2] &&
	       !text.at[1] == !text.at[3];
}

void batch_link_keys(struct batch *batch, size_t row_size, size_t offset)
{
	const unsigned char *key = bytes_from(&batch->keys, 0).at;

	for (size_t i = 0; offset < row_size && i < batch->count; i++) {
		for (size_t at = offset; at < row_size; at += sizeof(struct psort_slice)) {
			struct psort_slice *const slice =
				(void *)(batch->rows.data + i * row_size + at);

			slice->data = key;
			key += slice->length;
		}
	}
}

size_t print_lines(const void *rows, size_t row_size, size_t count, unsigned char end,
		   bool replaces, struct bytes *text, size_t bytes)
{
	const unsigned char *row = rows;
	struct bytes own = *text; /* which the copies cannot be writing to */
	size_t done = 0;

	for (; done < count && own.used < bytes; done++, row += row_size) {
		const struct psort_slice line = *(const struct psort_slice *)(const void *)row;
		unsigned char *const to = bytes_room(&own, line.length);

		if (done + PREFETCH_ROWS < count) {
			const struct psort_slice *const ahead =
				(const void *)(row + PREFETCH_ROWS * row_size);

			__builtin_prefetch(ahead->data);
			__builtin_prefetch((const char *)ahead->data + ahead->length);
		}
		memcpy(to, line.data, line.length);
		to[line.length - replaces] = end;
		own.used += line.length + !replaces;
	}
	*text = own;
	return done;
}
