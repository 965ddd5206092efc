/*
 * Each row becomes a word: its index, under a tag that is made of its first keys. The engine
 * sorts those words, and reads the rows again only where tags tie. If the whole key fits the tag,
 * the words are sorted as bare numbers.
 *
 * Memory: the words, unless the caller wants every index and so has room for them.
 */
#include "calls/indices.h"

#include "calls/codes.h"
#include "engine/engine.h"
#include "kernel/word.h"
#include "order/prepare.h"

enum { SAMPLES = 64, WORD_BITS = 8 * sizeof(size_t) };

/* Seeking codes pays from this many lanes' worth of rows on. */
enum { CODED_MIN_LANES = 8 };

struct indexer {
	const struct psi_range *table;
	size_t *words;
	size_t *indices;
	size_t wanted;
	size_t index_mask; /* SIZE_MAX if there are no tags */
	struct psi_codes *codes;
	bool has_windows; /* of the keys that have no codes */
	struct psi_reading reading;
	/* If high is set, a window is first held between these, less low, and shifted up. */
	uint64_t low;
	uint64_t high;
	unsigned shift;
};

/* Spends the tag on the range of windows that a sample shows, and some to each side. */
static void fit_tags(struct indexer *indexer)
{
	const struct psi_range *const table = indexer->table;
	uint64_t positions[SAMPLES], windows[SAMPLES];

	for (size_t i = 0; i < SAMPLES; i++)
		positions[i] = psi_sample_position(table->count, SAMPLES, i, 0);
	psi_read_windows(table->order,
			 &(struct psi_batch){ table->rows, SAMPLES, positions, UINT64_MAX },
			 &indexer->reading, windows);
	psi_sort_words(&psi_kernel()->wide, windows, SAMPLES);

	const uint64_t low = windows[0], high = windows[SAMPLES - 1], span = high - low;

	if (windows[SAMPLES / 8] == windows[SAMPLES - SAMPLES / 8]) {
		indexer->has_windows = false;
		return;
	}
	indexer->low = low > span ? low - span : 0;
	indexer->high = ~high > span ? high + span : UINT64_MAX;
	indexer->shift = (unsigned)__builtin_clzll(indexer->high - indexer->low);
}

/* Returns whether the tags are the whole order, unless a value turns out to have no code. */
static bool choose_tags(struct indexer *indexer)
{
	const struct psi_range *const table = indexer->table;
	const struct psi_order *const order = table->order;
	const unsigned index_bits = psi_bit_width(table->count);

	/* A worker gets keys, so there would be nothing to gain. */
	indexer->index_mask = SIZE_MAX;
	if (!order->key_count || table->sort->setting.sorter || table->count < SAMPLES ||
	    index_bits + 8 > WORD_BITS)
		return false;
	indexer->index_mask = ((size_t)1 << index_bits) - 1;
	indexer->reading = psi_reading_at(order, table->shared, 8);
	indexer->has_windows = true;
	if (indexer->reading.ends && !psi_comparer_is_set(&order->last) &&
	    8 * psi_stream_bound(order, table->shared) + index_bits <= WORD_BITS)
		return true;
	if (table->count >= CODED_MIN_LANES * table->sort->tuning->lane_rows)
		psi_codes_init(indexer->codes, table, WORD_BITS - index_bits);
	if (indexer->codes->keys == order->key_count) {
		indexer->has_windows = false;
		return !psi_comparer_is_set(&order->last);
	}
	indexer->reading = psi_reading_at(order, (struct psi_place){ indexer->codes->keys, 0 }, 8);
	fit_tags(indexer);
	if (!indexer->has_windows && !indexer->codes->keys)
		indexer->index_mask = SIZE_MAX;
	return false;
}

static void write_words(void *context, unsigned lane, size_t task)
{
	const struct indexer indexer = *(const struct indexer *)context;
	const struct psi_range *const table = indexer.table;
	const bool held_between = indexer.high;
	uint64_t tags[PSI_BATCH_MAX_ROWS];
	size_t at;
	const size_t rows = psi_scan_rows(table, task, &at), end = at + rows;

	(void)lane;
	for (size_t count; at < end && !psi_stopped(table->sort); at += count) {
		count = psi_min(PSI_BATCH_MAX_ROWS, end - at);

		const struct psi_batch batch = { .rows = psi_range_row(table, at), .count = count };

		for (size_t i = 0; i < count; i += 8)
			psi_prefetch_beyond(indexer.words + at + i, 4096);
		if (indexer.has_windows)
			psi_read_windows(table->order, &batch, &indexer.reading, tags);
		else
			memset(tags, 0, sizeof tags);
		for (size_t i = 0; held_between && i < count; i++) {
			const uint64_t above = tags[i] > indexer.low ? tags[i] : indexer.low;

			tags[i] = ((above < indexer.high ? above : indexer.high) - indexer.low)
				  << indexer.shift;
		}
		psi_codes_prepend(indexer.codes, &batch, tags);
		for (size_t i = 0; i < count; i++)
			indexer.words[at + i] =
				((size_t)(tags[i] >> (64 - WORD_BITS)) & ~indexer.index_mask) |
				(at + i);
	}
}

static void write_indices(void *context, unsigned lane, size_t task)
{
	const struct indexer indexer = *(const struct indexer *)context;
	size_t first;
	const size_t count = psi_scan_rows(indexer.table, task, &first);
	const size_t end =
		psi_stopped(indexer.table->sort) ? 0 : psi_min(first + count, indexer.wanted);

	(void)lane;
	for (size_t i = first; i < end; i++)
		indexer.indices[i] = indexer.words[i] & indexer.index_mask;
}

void psi_sort_indices(struct psi_range *table, size_t *indices, size_t wanted)
{
	static const struct psort_key number = { PSORT_UINT, 0, 0, sizeof(size_t) };
	static const struct psort_order numbers = { .row_size = sizeof(size_t),
						    .keys = &number,
						    .key_count = 1 };
	struct psi_codes codes = { 0 };
	struct indexer indexer = {
		.table = table, .indices = indices, .wanted = wanted, .codes = &codes
	};
	struct psi_buffer own = { 0 };
	struct psi_order order;

	if (!psi_vet_range(table) ||
	    (wanted < table->count &&
	     psi_stop_on(table->sort, psi_buffer_reserve(&own, table->context.allocator,
							 table->count, sizeof(size_t)))))
		return;
	indexer.words = own.data ? own.data : indices;

	const bool whole = choose_tags(&indexer);

	psi_range_scan(table, psi_scan_tasks(table), write_words, &indexer);
	psi_codes_free(&codes);
	/* A split of bare numbers would leave the ties within a part in any order. */
	if (whole && !codes.missed && !(table->ranks && table->ranks->next_cut))
		psi_order_init(&order, &numbers, NULL);
	else
		psi_order_index(&order, table->order, table->rows, indexer.index_mask);

	struct psi_range words = *table;

	words.order = &order;
	words.rows = (unsigned char *)indexer.words;
	words.shared = psi_stream_start(&order);
	if (!psi_stopped(table->sort))
		psi_sort_range(words);
	psi_range_scan(table, psi_divide_up(wanted, table->sort->tuning->task_rows), write_indices,
		       &indexer);
	psi_buffer_free(&own);
}
