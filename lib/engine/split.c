/*
 * Splits a range into chunks, on all its lanes, and has each finished.
 *
 * Each stripe of rows is classified once and the answers are stored, since a bad comparator would
 * answer differently a second time. Then the stripes are scattered into scratch, in order, which
 * keeps the split stable. Until a chunk is placed, the array still holds every row.
 *
 * Memory: scratch as large as the array, 2 bytes a row, and a counter for each stripe and bucket.
 */
#include "engine/sort.h"
#include "sort/move.h"
#include "split/splitter.h"

#include <errno.h>
#include <stdlib.h>

/* A chunk's rows and words should stay in L2 while it is sorted. */
enum { CHUNK_BYTES = 192 << 10, CHUNK_MIN_ROWS = 16, CHUNK_ROWS = 6144 };

/* Chunks for each lane, so that the lanes end together. */
enum { CHUNKS_PER_LANE = 8 };

/* Rows to scatter between two looks at the stop flag. */
enum { SCATTER_BLOCK_ROWS = 4096 };

enum { TASK_COLUMNS = 64 };

/* Scratch this large would not have stayed in the cache. */
enum { UNCACHED_MIN_BYTES = 16 << 20 };

struct piece {
	size_t first;
	size_t count;
	bool in_order;
};

struct split {
	const struct psi_range *range;
	struct psi_splitter splitter;
	uint16_t *buckets; /* of each row */
	size_t stripes;
	size_t *table;	/* for each stripe and bucket: its size, and later where it goes */
	size_t *starts; /* of each bucket, and then the end */
	struct piece *pieces;
	size_t piece_count;
	atomic_size_t next_piece;
};

static size_t *table_row(const struct split *split, size_t stripe)
{
	return split->table + stripe * split->splitter.bucket_count;
}

static void classify_stripe(void *context, unsigned lane, size_t stripe)
{
	const struct split *const split = context;
	const struct psi_range *const range = split->range;
	const size_t first = psi_share(range->count, split->stripes, stripe);
	const size_t end = psi_share(range->count, split->stripes, stripe + 1);
	const uint64_t start_ns = psi_event_clock(range->sort);

	for (size_t at = first; at < end; at += PSI_CLASSIFY_MAX_ROWS) {
		const size_t count = psi_min(PSI_CLASSIFY_MAX_ROWS, end - at);

		if (psi_stopped(range->sort) || !psi_vet(range, at, count))
			return;
		psi_classify(&split->splitter,
			     psi_range_rows(range) + at * range->sort->order.row_size, count,
			     split->buckets + at, table_row(split, stripe));
	}
	psi_report_step(range->sort, PSORT_PHASE_SPLIT, lane, end - first, start_ns);
}

static void scatter_stripe(void *context, unsigned lane, size_t stripe)
{
	const struct split *const split = context;
	const struct psi_range *const range = split->range;
	const size_t size = range->sort->order.row_size;
	const size_t first = psi_share(range->count, split->stripes, stripe);
	const size_t end = psi_share(range->count, split->stripes, stripe + 1);
	unsigned char *const scratch = range->sort->workspace->scratch.data;
	const uint64_t start_ns = psi_event_clock(range->sort);
	struct psi_scatter scatter = { .to = scratch + range->first * size,
				       .row_size = size,
				       .bucket_count = split->splitter.bucket_count,
				       .next = table_row(split, stripe) };

	for (size_t b = 0; b < scatter.bucket_count; b++)
		scatter.next[b] += split->starts[b];
	if (range->count * size >= UNCACHED_MIN_BYTES)
		psi_scatter_combine(&scatter, end - first,
				    &range->sort->workspace->lane_words[lane]);
	for (size_t at = first; at < end && !psi_stopped(range->sort); at += SCATTER_BLOCK_ROWS)
		psi_scatter_rows(&scatter, psi_range_rows(range) + at * size,
				 psi_min(SCATTER_BLOCK_ROWS, end - at), split->buckets + at);
	psi_scatter_end(&scatter);
	psi_report_step(range->sort, PSORT_PHASE_SPLIT, lane, end - first, start_ns);
}

/* Empty past the last piece. */
static struct psi_chunk chunk_of(const struct split *split, size_t piece)
{
	if (piece >= split->piece_count)
		return (struct psi_chunk){ 0 };

	const struct psi_sort *const sort = split->range->sort;
	const unsigned char *const scratch = sort->workspace->scratch.data;
	const size_t first = split->range->first + split->pieces[piece].first;

	return (struct psi_chunk){ scratch + first * sort->order.row_size,
				   split->pieces[piece].count, first };
}

/* A lane claims one piece ahead, so that it knows what to prefetch. */
static void finish_pieces(void *context, unsigned lane, size_t task)
{
	struct split *const split = context;
	struct psi_sort *const sort = split->range->sort;
	const struct piece *const pieces = split->pieces;

	(void)task;
	for (size_t i = split->next_piece++, next; i < split->piece_count; i = next) {
		const struct psi_range chunk = { .sort = sort,
						 .first = split->range->first + pieces[i].first,
						 .count = pieces[i].count,
						 .lane = lane,
						 .lanes = 1,
						 .splits = split->range->splits + 1 };
		/* Near the end, a claim would keep the piece from a lane that is free sooner. */
		const bool ahead = i + 2 * (size_t)split->range->lanes < split->piece_count;

		next = ahead ? split->next_piece++ : SIZE_MAX;
		psi_finish_chunk(&chunk, pieces[i].in_order, chunk_of(split, next));
		if (!ahead)
			next = split->next_piece++;
	}
}

/* Tasks take columns of the table, so that its size holds no lane back. */
static void add_up_columns(void *context, unsigned lane, size_t task)
{
	const struct split *const split = context;
	const size_t end = psi_min((task + 1) * TASK_COLUMNS, split->splitter.bucket_count);

	(void)lane;
	for (size_t stripe = 0; stripe < split->stripes; stripe++) {
		size_t *const row = table_row(split, stripe);

		for (size_t b = task * TASK_COLUMNS; b < end; b++) {
			const size_t size = row[b];

			row[b] = split->starts[b + 1];
			split->starts[b + 1] += size;
		}
	}
}

/* Turns the table's sizes into places within each bucket, and finds where the buckets start. */
static void lay_out(struct split *split)
{
	const size_t buckets = split->splitter.bucket_count;

	psi_range_run(split->range, psi_divide_up(buckets, TASK_COLUMNS), add_up_columns, split);
	for (size_t b = 0; b < buckets; b++)
		split->starts[b + 1] += split->starts[b];
}

/* Joins small buckets, and cuts those that are only copied, to about chunk_rows. */
static size_t list_pieces(const struct split *split, size_t chunk_rows)
{
	struct piece *const pieces = split->pieces;
	size_t count = 0;

	for (size_t b = 0; b < split->splitter.bucket_count; b++) {
		const size_t first = split->starts[b], rows = split->starts[b + 1] - first;

		if (split->splitter.all_tied[b] ||
		    split->range->first + first >= split->range->sort->limit)
			for (size_t at = 0; at < rows; at += chunk_rows)
				pieces[count++] =
					(struct piece){ first + at, psi_min(chunk_rows, rows - at),
							true };
		else if (count && !pieces[count - 1].in_order &&
			 pieces[count - 1].count + rows <= chunk_rows)
			pieces[count - 1].count += rows;
		else if (rows)
			pieces[count++] = (struct piece){ first, rows, false };
	}
	return count;
}

enum { SKIP_ROWS = 32 };

/* Written so that it vectorises. */
static bool all_after(const uint16_t *buckets, uint16_t last)
{
	uint16_t found = 0;

	for (size_t i = 0; i < SKIP_ROWS; i++)
		found |= buckets[i] <= last;
	return !found;
}

/*
 * If the limit leaves few rows that matter, swaps them to the front, in their order, and returns
 * their number. Otherwise returns 0.
 */
static size_t select_front(const struct split *split)
{
	const struct psi_range *const range = split->range;
	const size_t size = range->sort->order.row_size, limit = range->sort->limit;
	unsigned char *const rows = psi_range_rows(range);
	size_t last = 0;

	if (range->splits || limit > range->count / 8)
		return 0;
	while (split->starts[last + 1] < limit)
		last++;

	const size_t kept = split->splitter.all_tied[last] ? limit : split->starts[last + 1];
	size_t left_in_last = kept - split->starts[last];

	if (kept > range->count / 4)
		return 0;
	for (size_t i = 0, front = 0; front < kept; i++) {
		while (i % SKIP_ROWS == 0 && i + SKIP_ROWS < range->count &&
		       all_after(split->buckets + i, (uint16_t)last))
			i += SKIP_ROWS;
		if (split->buckets[i] > last || (split->buckets[i] == last && !left_in_last))
			continue;
		left_in_last -= split->buckets[i] == last;
		if (front < i)
			psi_swap_bytes(rows + front * size, rows + i * size, size);
		front++;
	}
	return kept;
}

static size_t chunk_rows_for(const struct psi_sort *sort)
{
	const struct psi_chunk_sorter *const sorter = sort->request->sorter;
	const size_t fit = CHUNK_BYTES / sort->order.row_size;

	return sorter ? psi_max(CHUNK_MIN_ROWS, psi_min(sorter->chunk_rows, 8 * fit)) :
			psi_max(CHUNK_MIN_ROWS, psi_min(CHUNK_ROWS, fit));
}

/* Leaves the layout in split. Returns whether the sort goes on. */
static bool classify(struct split *split, size_t wanted)
{
	const struct psi_range *const range = split->range;
	struct psi_sort *const sort = range->sort;
	const uint64_t start_ns = psi_event_clock(sort);
	/* Rows well past the limit need no buckets. At worst they are split again. */
	const size_t needed =
		range->splits ? wanted : 2 * (sort->limit / psi_max(1, range->count / wanted)) + 3;

	if (psi_stop_on(sort,
			psi_splitter_init(&split->splitter, &sort->order, psi_range_rows(range),
					  range->count, wanted, psi_min(needed, wanted - 1))))
		return false;
	split->stripes = psi_stripe_count(range);
	split->table = psi_allocate(split->stripes * split->splitter.bucket_count, sizeof(size_t));
	split->starts = psi_allocate(split->splitter.bucket_count + 1, sizeof(size_t));
	if (psi_stop_on(sort, split->table && split->starts ? 0 : -ENOMEM))
		return false;
	psi_report_step(sort, PSORT_PHASE_SPLIT, range->lane, 0, start_ns);
	psi_range_run(range, split->stripes, classify_stripe, split);
	lay_out(split);
	return !psi_stopped(sort);
}

/* Only the first split reserves: a later one works on its own part of the same scratch. */
static bool reserve_scratch(const struct psi_range *range)
{
	struct psi_sort *const sort = range->sort;

	return range->splits ||
	       !psi_stop_on(sort, psi_buffer_reserve(&sort->workspace->scratch, range->count,
						     sort->order.row_size));
}

static void scatter_and_finish(struct split *split, size_t chunk_rows)
{
	const struct psi_range *const range = split->range;

	split->pieces = psi_allocate(split->splitter.bucket_count + range->count / chunk_rows,
				     sizeof *split->pieces);
	if (psi_stop_on(range->sort, split->pieces ? 0 : -ENOMEM) || !reserve_scratch(range))
		return;

	psi_range_run(range, split->stripes, scatter_stripe, split);
	if (psi_stopped(range->sort))
		return;
	split->piece_count = list_pieces(split, chunk_rows);
	psi_range_run(range, range->lanes, finish_pieces, split);
}

static void sort_as_one_chunk(const struct psi_range *range)
{
	const size_t size = range->sort->order.row_size;

	if (psi_vet(range, 0, range->count) && reserve_scratch(range)) {
		memcpy(range->sort->workspace->scratch.data, range->sort->rows,
		       range->count * size);
		psi_finish_chunk(range, false, (struct psi_chunk){ 0 });
	}
}

void psi_split_and_sort(const struct psi_range *range, size_t pieces)
{
	struct psi_sort *const sort = range->sort;
	struct psi_buffer *const buckets = &sort->workspace->buckets;
	struct split split = { .range = range };
	size_t kept = 0;

	if (pieces == 1 && psi_lanes_wanted(range->count, sort->order.row_size) == 1) {
		sort_as_one_chunk(range);
		return;
	}
	pieces = psi_max(pieces, (size_t)range->lanes * CHUNKS_PER_LANE);
	pieces = psi_max(pieces, psi_divide_up(range->count, chunk_rows_for(sort)));
	/* A power of two fills the search tree. */
	pieces = psi_min((size_t)1 << psi_bit_width(pieces - 1), PSI_BUCKETS_WANTED_MAX);

	pieces = psi_max(2, psi_min(pieces, range->count));
	if (!range->splits &&
	    psi_stop_on(sort, psi_buffer_reserve(buckets, range->count, sizeof(uint16_t))))
		return;
	split.buckets = (uint16_t *)buckets->data + range->first;
	if (classify(&split, pieces)) {
		kept = select_front(&split);
		if (!kept)
			scatter_and_finish(&split,
					   psi_min(range->count / pieces, chunk_rows_for(sort)));
	}
	psi_splitter_free(&split.splitter);
	free(split.table);
	free(split.starts);
	free(split.pieces);
	if (kept) {
		struct psi_range front = *range;

		psi_report_step(sort, PSORT_PHASE_PLACE, 0, range->count - kept,
				psi_event_clock(sort));
		front.count = kept;
		if (!psi_look(&front))
			psi_split_and_sort(&front, 1);
	}
}
