/* Reads the directories and the indices of a run. */
#include "stream/cursor.h"

#include <errno.h>

void psi_segment_release(struct psi_cursors *cursors, struct psi_segment *segment)
{
	PSI_ASSERT(!segment || segment->users);
	if (!segment || --segment->users)
		return;
	psi_segment_give(cursors->store, &segment->entry, segment->on_disk);
	cursors->held_bytes -= segment->memory.size;
	psi_buffer_free(&segment->memory);
	psi_release(segment);
}

/* Leaves the part NULL at the run's end. */
static int next_part(struct psi_cursors *cursors, struct psi_cursor *cursor)
{
	struct psi_source *const source = &cursor->run->source;
	/*
	 * Read this before looking for a part. A fetch adds its part and then sets ended, so in the
	 * other order a last part that came in between would be lost.
	 */
	const bool ended = !source->next || source->ended;

	psi_part_free(cursors->store, cursor->part, cursor->next_segment);
	pthread_mutex_lock(&cursors->lock);
	cursor->part = psi_run_take(cursor->run);
	pthread_mutex_unlock(&cursors->lock);
	cursor->next_segment = 0;
	if (!cursor->part)
		return ended ? 0 : PSI_SOURCE_IS_DRY;
	source->waiting_parts -= source->next != NULL;
	return cursor->part->on_disk ?
		       psi_part_read_directory(cursors->store, cursor->part, &cursor->directory) :
		       0;
}

static int read_index(struct psi_cursors *cursors, struct psi_segment *segment)
{
	const int err = psi_segment_read_index(cursors->store, &segment->entry, &segment->memory);

	cursors->held_bytes += segment->memory.size;
	segment->index = segment->memory.data;
	return err;
}

static int next_segment(struct psi_cursors *cursors, struct psi_cursor *cursor)
{
	psi_segment_release(cursors, cursor->head.segment);
	cursor->head.segment = NULL;

	const bool in_part = cursor->part && cursor->next_segment < cursor->part->segments;
	int err = in_part ? 0 : next_part(cursors, cursor);
	const struct psi_part *const part = cursor->part;

	if (err || !part)
		return err;

	const struct psi_segment_entry *const directory =
		part->on_disk ? cursor->directory.data : (const void *)(uintptr_t)part->address;
	struct psi_segment *const segment =
		psi_allocate(cursors->store->allocator, 1, sizeof *segment);

	if (!segment)
		return -ENOMEM;
	segment->users = 1;
	segment->on_disk = part->on_disk;
	segment->entry = directory[cursor->next_segment++];
	if (part->on_disk && cursor->next_segment < part->segments) {
		const struct psi_segment_entry *const later = &directory[cursor->next_segment];

		psi_disk_read_ahead(&cursors->store->disk, later->address,
				    later->blocks_bytes + later->index.stored_bytes);
	}
	if (part->on_disk)
		err = read_index(cursors, segment);
	else
		segment->index = (const unsigned char *)(uintptr_t)segment->entry.address +
				 segment->entry.blocks_bytes;
	cursor->head = (struct psi_spot){ segment, segment->index, 0 };
	return err;
}

void psi_cursor_drop_keys(struct psi_cursors *cursors, struct psi_cursor *cursor)
{
	cursors->held_bytes -= cursor->keys.size;
	psi_buffer_free(&cursor->keys);
}

int psi_cursor_advance(struct psi_cursors *cursors, struct psi_cursor *cursor)
{
	const struct psi_layout *const layout = &cursors->store->layout;
	const struct psi_segment *const segment = cursor->head.segment;

	if (segment && cursor->after < segment->index + segment->entry.index.bytes) {
		cursor->head.entry = cursor->after;
		cursor->head.offset += cursor->block.page.stored_bytes;
	} else {
		const int err = next_segment(cursors, cursor);

		if (!err && !cursor->head.segment) {
			cursor->wide = NULL;
			psi_cursor_drop_keys(cursors, cursor);
		}
		if (err || !cursor->wide)
			return err;
	}
	cursor->block = psi_block_entry_at(cursor->head.entry, cursor->head.segment->on_disk);
	cursor->after = psi_decode_rows(layout, cursor->block.fence, 1, cursor->row, NULL);
	PSI_ASSERT(cursor->after <=
		   cursor->head.segment->index + cursor->head.segment->entry.index.bytes);
	cursor->fence_text_bytes = psi_text_bytes(layout, cursor->row);

	const size_t held = cursor->keys.size;
	const ptrdiff_t key_bytes =
		psi_layout_widen(layout, cursor->wide, cursor->row, 1, &cursor->keys);

	if (cursor->keys.size != held)
		cursors->held_bytes += cursor->keys.size - held;
	return key_bytes < 0 ? (int)key_bytes : 0;
}

void psi_cursor_free(struct psi_cursors *cursors, struct psi_cursor *cursor)
{
	psi_segment_release(cursors, cursor->head.segment);
	psi_part_free(cursors->store, cursor->part, cursor->next_segment);
	psi_buffer_free(&cursor->directory);
	psi_cursor_drop_keys(cursors, cursor);
}
