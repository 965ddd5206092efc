/*
 * What one rank tells others. The same code lists the fields at both ends: it puts them into a note
 * that is being written, and sets them from one that has arrived. Ranks are one program, so a field
 * is its bytes.
 */
#ifndef COMMAND_NOTE_H
#define COMMAND_NOTE_H

#include "cli/bytes.h"

#include <assert.h>

/* Its bytes are for free. */
struct note {
	bool has_arrived;
	struct bytes bytes;
	size_t taken;
};

static inline void note_field(struct note *note, void *field, size_t size)
{
	if (!note->has_arrived) {
		bytes_add(&note->bytes, field, size);
	} else if (size) {
		assert(note->bytes.data && size <= note->bytes.used - note->taken);
		memcpy(field, note->bytes.data + note->taken, size);
		note->taken += size;
	}
}

#define NOTE(note, field) note_field(note, &(field), sizeof(field))

static inline void note_text(struct note *note, struct bytes *text)
{
	size_t length = text->used;

	NOTE(note, length);
	text->used = 0;
	note_field(note, note->has_arrived ? bytes_room(text, length) : text->data, length);
	text->used = length;
}

#endif
