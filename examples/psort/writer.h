/* Writing the sorted rows. */
#ifndef COMMAND_WRITER_H
#define COMMAND_WRITER_H

#include "format.h"
#include "output.h"

/* One thread's buffer, on a cache line of its own. */
struct sink {
	_Alignas(64) char *data;
	size_t used;
	size_t capacity;
	size_t block;
	struct writer *writer;
};

void sink_make_room(struct sink *sink, size_t bytes);

/* Returns where the next bytes go. Add to sink->used as many as you put there. */
static inline char *sink_room(struct sink *sink, size_t bytes)
{
	if (sink->capacity - sink->used < bytes)
		sink_make_room(sink, bytes);
	return sink->data + sink->used;
}

/* Ends the process on failure. */
void write_table(const struct table *table, const struct format *format,
		 const struct output *output);

#endif
