/* Joins parts into runs, reads their directories and indices, and frees them. */
#include "stream/run.h"

#include "stream/checksum.h"

void psi_run_add(struct psi_run *run, struct psi_part *part, const struct psi_measures *measures)
{
	struct psi_measures *const all = &run->measures;
	struct psi_part *before = run->last_part;

	if (!part)
		return;
	while (before && before->number > part->number)
		before = before->previous;
	part->previous = before;
	part->next = before ? before->next : run->first_part;
	*(before ? &before->next : &run->first_part) = part;
	*(part->next ? &part->next->previous : &run->last_part) = part;
	all->rows += measures->rows;
	all->bytes += measures->bytes;
	all->page_bytes += measures->page_bytes;
	all->text_bytes += measures->text_bytes;
	all->arena_bytes += measures->arena_bytes;
	all->block_weight = psi_max(all->block_weight, measures->block_weight);
	all->block_rows = psi_max(all->block_rows, measures->block_rows);
	all->index_bytes = psi_max(all->index_bytes, measures->index_bytes);
}

struct psi_part *psi_run_take(struct psi_run *run)
{
	struct psi_part *const part = run->first_part;

	if (part) {
		run->first_part = part->next;
		*(part->next ? &part->next->previous : &run->last_part) = NULL;
	}
	return part;
}

void psi_part_free(struct psi_store *store, struct psi_part *part, size_t first_segment)
{
	if (part && !part->on_disk) {
		const struct psi_segment_entry *const directory =
			(const void *)(uintptr_t)part->address;

		for (size_t i = first_segment; i < part->segments; i++)
			psi_arena_give(&store->arena,
				       (const void *)(uintptr_t)directory[i].address);
		psi_arena_give(&store->arena, (const void *)directory);
	}
	psi_release(part);
}

int psi_part_read_directory(struct psi_store *store, const struct psi_part *part,
			    struct psi_buffer *directory)
{
	const size_t bytes = part->segments * sizeof(struct psi_segment_entry);
	int err = psi_buffer_reserve(directory, store->allocator, bytes, 1);

	if (err || (err = psi_disk_check(&store->disk)) ||
	    (err = psi_disk_read(&store->disk, directory->data, bytes, part->address)))
		return err;
	if (psi_checksum(directory->data, bytes) != part->checksum)
		return psi_disk_damaged(&store->disk, part->address);
	psi_disk_give(&store->disk, part->address, bytes);
	return 0;
}

int psi_segment_read_index(struct psi_store *store, const struct psi_segment_entry *entry,
			   struct psi_buffer *index)
{
	const struct psi_page *const page = &entry->index;
	const uint64_t address = entry->address + entry->blocks_bytes;
	struct psi_buffer packed = { 0 };
	struct psi_buffer *const stored = store->unpack ? &packed : index;
	int err = psi_buffer_reserve(index, store->allocator, page->bytes, 1);

	if (!err)
		err = psi_buffer_reserve(stored, store->allocator, page->stored_bytes, 1);
	if (!err)
		err = psi_disk_read(&store->disk, stored->data, page->stored_bytes, address);
	if (!err)
		err = psi_page_open(store, page, address, stored->data, index->data);
	psi_buffer_free(&packed);
	return err;
}

void psi_segment_give(struct psi_store *store, const struct psi_segment_entry *entry, bool on_disk)
{
	if (!on_disk)
		psi_arena_give(&store->arena, (const void *)(uintptr_t)entry->address);
	else if (!store->stop) /* after a stop, the whole file is about to go */
		psi_disk_give(&store->disk, entry->address,
			      entry->blocks_bytes + entry->index.stored_bytes);
}

void psi_run_free(struct psi_store *store, struct psi_run *run)
{
	while (run->first_part)
		psi_part_free(store, psi_run_take(run), 0);
	psi_release(run);
}
