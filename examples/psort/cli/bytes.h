/* Memory and runs of bytes. Without memory, the process ends. */
#ifndef COMMAND_BYTES_H
#define COMMAND_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Some bytes that belong to somebody else. */
struct span {
	const unsigned char *at;
	const unsigned char *end;
};

/* Starts zeroed. Its data is for free. */
struct bytes {
	unsigned char *data;
	size_t used;
	size_t capacity;
};

/* As realloc, for an array. */
void *resize(void *memory, size_t count, size_t size);
void bytes_grow(struct bytes *bytes, size_t more);

/* Returns room for so many more. The caller adds to used what it writes there. */
static inline unsigned char *bytes_room(struct bytes *bytes, size_t more)
{
	if (bytes->capacity - bytes->used <= more)
		bytes_grow(bytes, more);
	return bytes->data + bytes->used;
}

static inline void bytes_add(struct bytes *bytes, const void *data, size_t count)
{
	if (count)
		memcpy(bytes_room(bytes, count), data, count);
	bytes->used += count;
}

static inline void bytes_put(struct bytes *bytes, unsigned byte)
{
	*bytes_room(bytes, 1) = (unsigned char)byte;
	bytes->used++;
}

/* Its bytes from a position on. */
static inline struct span bytes_from(struct bytes *bytes, size_t first)
{
	const unsigned char *const end = bytes_room(bytes, 0);

	return (struct span){ bytes->data + first, end };
}

static inline size_t span_length(struct span span)
{
	return (size_t)(span.end - span.at);
}

static inline bool span_starts_with(struct span span, const char *text)
{
	return span_length(span) >= strlen(text) && memcmp(span.at, text, strlen(text)) == 0;
}

/* The first such byte, or the end. */
static inline const unsigned char *span_find(struct span span, int byte)
{
	const unsigned char *const found =
		span.at < span.end ? memchr(span.at, byte, span_length(span)) : NULL;

	return found ? found : span.end;
}

/* The place after the last such byte, or the start. */
const unsigned char *span_after_last(struct span span, unsigned char byte);
size_t span_count(struct span span, unsigned char byte);

static inline size_t least(size_t a, size_t b)
{
	return a < b ? a : b;
}

static inline size_t greatest(size_t a, size_t b)
{
	return a > b ? a : b;
}

#endif
