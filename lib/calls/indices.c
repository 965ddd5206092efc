/*
 * Finds the order of rows without moving them. Sorting bare indices would fetch a row from memory
 * for every look at a key. So each row becomes one word that holds the start of its keys too:
 *
 *	| tag (tags.h) | index |
 *
 * The engine sorts those words, and reads the rows again only where tags tie. If the tag holds all
 * of the keys, the words are sorted as bare numbers, and the index makes that stable. If the tag is
 * also short, the indices are placed by counting instead (tally.h).
 *
 * Memory: the words, unless the caller wants every index and so has room for them.
 */
#include "calls/indices.h"

#include "calls/tally.h"
#include "engine/engine.h"
#include "engine/front.h"
#include "order/prepare.h"

enum { WORD_BITS = 8 * sizeof(size_t) };

struct indexer {
	const struct psi_range *table;
	struct psi_tags tags;
	size_t *words;
	size_t *indices;
	size_t wanted;
	size_t index_mask; /* SIZE_MAX if there are no tags */
};

static void write_words(void *context, unsigned lane, size_t task)
{
	struct indexer *const indexer = context;
	const size_t tag_mask = ~indexer->index_mask;
	size_t *const words = indexer->words, at;
	uint64_t tags[PSI_BATCH_MAX_ROWS] = { 0 };
	const size_t rows = psi_scan_rows(indexer->table, task, &at), end = at + rows;

	(void)lane;
	for (size_t count; at < end && !psi_stopped(indexer->table->sort); at += count) {
		count = psi_min(PSI_BATCH_MAX_ROWS, end - at);
		for (size_t i = 0; i < count; i += 8)
			psi_prefetch_beyond(words + at + i, 4096);
		if (tag_mask)
			psi_tags_make(&indexer->tags, at, count, tags);
		for (size_t i = 0; i < count; i++)
			words[at + i] =
				((size_t)(tags[i] >> (64 - WORD_BITS)) & tag_mask) | (at + i);
	}
}

static void sort_words(struct indexer *indexer)
{
	static const struct psort_key number = { PSORT_UINT, 0, 0, sizeof(size_t) };
	static const struct psort_order numbers = { .row_size = sizeof(size_t),
						    .keys = &number,
						    .key_count = 1 };
	const struct psi_range *const table = indexer->table;
	struct psi_range words = *table;
	struct psi_order order;

	psi_range_scan(table, psi_scan_tasks(table), write_words, indexer);
	/* A split of bare numbers would leave the ties within a part in any order. */
	if (indexer->tags.whole_bits && !indexer->tags.codes.missed &&
	    !(table->ranks && table->ranks->next_cut))
		psi_order_init(&order, &numbers, NULL);
	else
		psi_order_index(&order, table->order, table->rows, indexer->index_mask);
	words.order = &order;
	words.rows = (unsigned char *)indexer->words;
	if (!psi_stopped(table->sort))
		psi_sort_range(words);
}

static void write_indices(void *context, unsigned lane, size_t task)
{
	const struct indexer *const indexer = context;
	const size_t mask = indexer->index_mask, *const words = indexer->words;
	size_t *const indices = indexer->indices, first;
	const size_t count = psi_scan_rows(indexer->table, task, &first);
	const size_t end =
		psi_stopped(indexer->table->sort) ? 0 : psi_min(first + count, indexer->wanted);

	(void)lane;
	for (size_t i = first; i < end; i++)
		indices[i] = words[i] & mask;
}

void psi_sort_indices(struct psi_range *table, size_t *indices, size_t wanted)
{
	const unsigned index_bits = psi_bit_width(table->count);
	struct indexer indexer = { .table = table, .indices = indices, .wanted = wanted };
	struct psi_buffer own = { 0 };

	if (!psi_vet_range(table) || (wanted < table->count && psi_index_front(table, indices)) ||
	    (wanted < table->count &&
	     psi_stop_on(table->sort, psi_buffer_reserve(&own, table->context.allocator,
							 table->count, sizeof(size_t)))))
		return;
	indexer.words = own.data ? own.data : indices;
	indexer.index_mask = psi_tags_init(&indexer.tags, table, WORD_BITS - index_bits) ?
				     ((size_t)1 << index_bits) - 1 :
				     SIZE_MAX;

	const bool tallied = psi_tally_indices(&indexer.tags, indexer.words, wanted);

	if (!tallied)
		sort_words(&indexer);
	if (!tallied || own.data)
		psi_range_scan(table, psi_divide_up(wanted, table->sort->tuning->task_rows),
			       write_indices, &indexer);
	psi_codes_free(&indexer.tags.codes);
	psi_buffer_free(&own);
}
