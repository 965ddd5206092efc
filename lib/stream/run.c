/* Joins parts into runs, and frees them. */
#include "stream/run.h"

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
	all->pooled_bytes += measures->pooled_bytes;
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
			(const void *)(uintptr_t)part->place;

		for (size_t i = first_segment; i < part->segments; i++)
			psi_run_pool_give(&store->pool,
					  (const void *)(uintptr_t)directory[i].place);
		psi_run_pool_give(&store->pool, (const void *)directory);
	}
	psi_release(part);
}

void psi_run_free(struct psi_store *store, struct psi_run *run)
{
	while (run->first_part)
		psi_part_free(store, psi_run_take(run), 0);
	psi_release(run);
}
