/* Memory and runs of bytes. Without memory, the process ends. */
#ifndef COMMAND_BYTES_H
#define COMMAND_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define ALWAYS_INLINE __attribute__((always_inline)) static inline

/* Some bytes that belong to somebody else. */
struct span {
	const unsigned char *at;
	const unsigned char *end;
};

/* Starts zeroed, and then its data is for free. */
struct bytes {
	unsigned char *data;
	size_t used;
	size_t capacity;
	bool is_borrowed; /* its data is somebody else's, until it must grow */
};

/* As realloc, for an array. */
void *resize(void *memory, size_t count, size_t size);
void bytes_grow(struct bytes *bytes, size_t more);

static inline struct bytes bytes_in(void *room, size_t capacity)
{
	return (struct bytes){ room, 0, capacity, true };
}

static inline void bytes_free(struct bytes *bytes)
{
	if (!bytes->is_borrowed)
		free(bytes->data);
}

/* Ends bytes that began in this room. They are there if they fit, and it returns their number. */
static inline ptrdiff_t bytes_return(struct bytes *bytes, void *room, size_t capacity)
{
	if (!bytes->is_borrowed && bytes->used <= capacity)
		memcpy(room, bytes->data, bytes->used);
	bytes_free(bytes);
	return (ptrdiff_t)bytes->used;
}

/* As memcpy, with fewer calls and branches for short texts. */
static inline void copy_bytes(unsigned char *to, const unsigned char *from, size_t count)
{
	if (count > 64) {
		memcpy(to, from, count);
	} else if (count >= 16) {
		/* Four pieces that overlap cover all these lengths. */
		const size_t step = count >> 5 ? 16 : 0;

		memcpy(to, from, 16);
		memcpy(to + step, from + step, 16);
		memcpy(to + count - 16 - step, from + count - 16 - step, 16);
		memcpy(to + count - 16, from + count - 16, 16);
	} else if (count >= 4) {
		const size_t step = count >> 3 << 2;

		memcpy(to, from, 4);
		memcpy(to + step, from + step, 4);
		memcpy(to + count - 4 - step, from + count - 4 - step, 4);
		memcpy(to + count - 4, from + count - 4, 4);
	} else if (count) {
		to[0] = from[0];
		to[count / 2] = from[count / 2];
		to[count - 1] = from[count - 1];
	}
}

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
		copy_bytes(bytes_room(bytes, count), data, count);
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

/* Less than zero, zero or more, as bytes order, with a prefix first. */
static inline int span_compare(struct span a, struct span b)
{
	const int sign = memcmp(a.at, b.at, least(span_length(a), span_length(b)));

	return sign ? sign : (span_length(a) > span_length(b)) - (span_length(a) < span_length(b));
}

#endif
