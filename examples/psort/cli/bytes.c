/* Growing memory, and scanning bytes. */
#include "cli/bytes.h"

#include "cli/report.h"

#include <stdint.h>
#include <stdlib.h>

void *resize(void *memory, size_t count, size_t size)
{
	size_t bytes;

	if (__builtin_mul_overflow(count, size, &bytes) ||
	    !(memory = realloc(memory, greatest(bytes, 1))))
		die("out of memory for %.0f bytes", (double)count * (double)size);
	return memory;
}

void bytes_grow(struct bytes *bytes, size_t more)
{
	bytes->capacity = bytes->used + greatest(least(more, PTRDIFF_MAX), bytes->used / 2) + 64;
	if (bytes->is_borrowed)
		bytes->data = memcpy(resize(NULL, bytes->capacity, 1), bytes->data, bytes->used);
	else
		bytes->data = resize(bytes->data, bytes->capacity, 1);
	bytes->is_borrowed = false;
}

const unsigned char *span_after_last(struct span span, unsigned char byte)
{
	while (span.end > span.at && span.end[-1] != byte)
		span.end--;
	return span.end;
}

size_t span_count(struct span span, unsigned char byte)
{
	enum { BLOCK = 128 }; /* a byte holds its count, so that the loop is vectorised well */
	size_t count = 0;

	for (; span_length(span) >= BLOCK; span.at += BLOCK) {
		uint8_t in_block = 0;

		for (size_t i = 0; i < BLOCK; i++)
			in_block = (uint8_t)(in_block + (span.at[i] == byte));
		count += in_block;
	}
	while (span.at < span.end)
		count += *span.at++ == byte;
	return count;
}
