/* What loads and ranges do alike. */
#include "stream/bench.h"

void psi_bench_clear(struct psi_bench *bench)
{
	struct psi_buffer *const buffers[] = {
		&bench->wide,	    &bench->keys,     &bench->work,	   &bench->rows,
		&bench->texts,	    &bench->stored,   &bench->page,	   &bench->probes,
		&bench->probe_keys, &bench->cut_keys, &bench->claim.pieces
	};

	for (size_t i = 0; i < PSI_COUNT(buffers); i++)
		psi_buffer_free(buffers[i]);
	psi_kept_row_free(&bench->kept);
	psi_writer_free(&bench->writer);
}

uint64_t *psi_bench_work(struct psi_bench *bench, const struct psi_store *store, size_t count)
{
	/* A whole cache line in front keeps the positions aligned. */
	enum { FRONT_WORDS = 8, SPARE_ROWS = 128 };
	const size_t bytes = (count + 1) * store->layout.work_bytes + SPARE_ROWS * sizeof(uint64_t);

	/* Sizes vary a little between uses, and touching new memory costs more than some slack. */
	if (bytes > bench->work.size &&
	    psi_buffer_reserve(&bench->work, store->allocator, bytes + bytes / 16, 1))
		return NULL;
	return (uint64_t *)bench->work.data + FRONT_WORDS;
}

size_t psi_fold_ties(const struct psi_layout *layout, unsigned char *wide, uint64_t *positions,
		     size_t count)
{
	enum { PREFETCH_ROWS = 8 };
	const struct psi_comparer comparer = layout->order->comparer;
	const struct psort_key *const key = layout->order->key_count ? layout->order->keys : NULL;
	size_t left = count > 0;

	for (size_t i = 1; i < count; i++) {
		unsigned char *const kept = wide + positions[left - 1] * layout->wide_size;
		const unsigned char *const row = wide + positions[i] * layout->wide_size;

		if (i + (size_t)2 * PREFETCH_ROWS < count) {
			__builtin_prefetch(wide + positions[i + (size_t)2 * PREFETCH_ROWS] *
							  layout->wide_size);
			if (key && key->type == PSORT_SLICE)
				__builtin_prefetch(psi_load_pointer(
					wide + positions[i + PREFETCH_ROWS] * layout->wide_size +
					key->offset));
		}
		if (psi_ties(&comparer, kept, row)) {
			if (layout->combine)
				layout->combine(kept, row, layout->context);
		} else {
			positions[left++] = positions[i];
		}
	}
	return left;
}
