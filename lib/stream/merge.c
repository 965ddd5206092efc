/*
 * Claims the ranges of a merge, as merge.h describes.
 *
 * The "head" of a run is its next fence, and a tournament tree finds the least head. Passing a head
 * does not advance its cursor at once; catch_up does that when the next head is needed. So a claim
 * can end without reading the next index, which may be one long row, or waiting for a source.
 */
#include "stream/merge.h"

#include "sort/chunk.h"

#include <errno.h>

/*
 * A range is made fastest if it fits the cache, hence RANGE_WEIGHT. But open blocks are decoded
 * twice, so a range should also weigh several times what they do.
 */
enum { RANGE_WEIGHT = 3 << 20, WEIGHT_PER_OPEN = 8 };

/*
 * A range may end early, where a source has no more rows at hand. But each range costs a look at
 * every run. So with more than FEW_RUNS, a claim waits for fetches until it has ROWS_PER_RUN for
 * each.
 */
enum { FEW_RUNS = 16, ROWS_PER_RUN = 16 };

int psi_merge_new(struct psi_merge **result, struct psi_store *store, struct psi_run *run,
		  size_t count, size_t share, uint64_t limit)
{
	const struct psi_layout *const layout = &store->layout;

	/* With 32-bit sizes, many sources of large rows could make the sizes below wrap. */
	if (count > PTRDIFF_MAX / 4 / (sizeof(struct psi_strand) + layout->wide_size))
		return psi_fail(-ENOMEM, "out of memory: cannot merge %zu runs of such rows",
				count);

	const size_t sizes[] = { sizeof(struct psi_merge), count * sizeof(struct psi_strand),
				 2 * (count + 1) * sizeof(size_t), count * layout->row_size,
				 count * layout->wide_size };
	struct psi_buffer memory = { 0 };
	void *parts[PSI_COUNT(sizes)];
	const int err =
		psi_buffer_divide(&memory, store->allocator, sizes, parts, PSI_COUNT(sizes));

	if (err)
		return err;

	struct psi_merge *const merge = *result = parts[0];

	*merge = (struct psi_merge){ .cursors.store = store,
				     .strands = parts[1],
				     .count = count,
				     .limit = limit,
				     .share = share,
				     .text_copies = 1,
				     .winners = parts[2],
				     .behind = count,
				     .ended = !count,
				     .memory = memory };
	pthread_mutex_init(&merge->cursors.lock, NULL);
	pthread_cond_init(&merge->turn_passed, NULL);
	for (size_t i = 0; i < count; i++, run = run->next) {
		merge->reads_disk |= psi_is_partly_on_disk(&run->measures);
		merge->strands[i] = (struct psi_strand){
			.cursor = { .run = run,
				    .row = (unsigned char *)parts[3] + i * layout->row_size,
				    .wide = (unsigned char *)parts[4] + i * layout->wide_size }
		};
	}
	return 0;
}

void psi_merge_free(struct psi_merge *merge)
{
	if (!merge)
		return;

	struct psi_buffer memory = merge->memory;

	for (size_t i = 0; i < merge->count; i++) {
		psi_segment_release(&merge->cursors, merge->strands[i].open.segment);
		psi_cursor_free(&merge->cursors, &merge->strands[i].cursor);
	}
	psi_kept_row_free(&merge->carry);
	pthread_cond_destroy(&merge->turn_passed);
	pthread_mutex_destroy(&merge->cursors.lock);
	psi_buffer_free(&memory);
}

/* Replays one match of the tournament. A tie goes to the earlier run, and an ended run loses. */
static void play(struct psi_merge *merge, size_t match)
{
	const size_t left = merge->winners[2 * match], right = merge->winners[2 * match + 1];
	const size_t earlier = psi_min(left, right), later = psi_max(left, right);
	const unsigned char *const a = merge->strands[earlier].cursor.wide;
	const unsigned char *const b = merge->strands[later].cursor.wide;

	merge->winners[match] =
		!a || (b && psi_after(&merge->cursors.store->layout.order->comparer, a, b)) ?
			later :
			earlier;
}

/* Gives every strand a head, and leaves the least in winners[1]. Returns as psi_cursor_advance. */
static int catch_up(struct psi_merge *merge)
{
	while (merge->started < merge->count) {
		const int err =
			psi_cursor_advance(&merge->cursors, &merge->strands[merge->started].cursor);

		if (err)
			return err;
		merge->winners[merge->count + merge->started] = merge->started;
		if (++merge->started == merge->count)
			for (size_t match = merge->count - 1; match; match--)
				play(merge, match);
	}
	if (merge->behind == merge->count)
		return 0;

	const int err = psi_cursor_advance(&merge->cursors, &merge->strands[merge->behind].cursor);

	if (err)
		return err;
	for (size_t match = (merge->count + merge->behind) / 2; match; match /= 2)
		play(merge, match);
	merge->behind = merge->count;
	return 0;
}

struct psi_run *psi_merge_dry_run(const struct psi_merge *merge)
{
	return merge->strands[merge->started < merge->count ? merge->started : merge->behind]
		.cursor.run;
}

static size_t weigh(const struct psi_merge *merge, size_t rows, size_t text_bytes)
{
	const struct psi_store *const store = merge->cursors.store;

	return rows * psi_row_weight(&store->layout) + merge->text_copies * text_bytes +
	       psi_key_weight(store, rows, text_bytes);
}

/* Adds a block to a run's piece of the claim, without its fence. */
static void add_entry(struct psi_claim *claim, struct psi_piece *piece, struct psi_spot spot,
		      const struct psi_block_entry *block)
{
	if (!piece->entries++)
		piece->first = spot;
	if (piece->last_segment != spot.segment) {
		if (piece->last_segment)
			piece->last_segment->next = spot.segment;
		piece->last_segment = spot.segment;
		spot.segment->users++;
	}
	piece->end_offset = spot.offset + block->page.stored_bytes;
	claim->rows += block->rows;
	claim->text_bytes += block->text_bytes;
	claim->copied_bytes += spot.segment->on_disk ? block->text_bytes : 0;
}

static void close_block(struct psi_merge *merge, struct psi_strand *strand)
{
	psi_segment_release(&merge->cursors, strand->open.segment);
	strand->open.segment = NULL;
}

/*
 * Starts each piece with its run's open block. Earlier ranges may still be at work, so we may not
 * know yet that a block is spent. That is harmless: this range then finds no rows left in it.
 */
static void add_open_blocks(struct psi_merge *merge, struct psi_claim *claim)
{
	for (size_t i = 0; i < merge->count; i++) {
		struct psi_strand *const strand = &merge->strands[i];
		struct psi_piece *const piece = (struct psi_piece *)claim->pieces.data + i;

		if (strand->spent == strand->passed)
			close_block(merge, strand);
		*piece = (struct psi_piece){ .starts_open = strand->open.segment,
					     .passed = strand->passed };
		if (piece->starts_open)
			add_entry(claim, piece, strand->open, &strand->open_block);
	}
	claim->weight = weigh(merge, claim->rows, claim->text_bytes);
}

/* Adds a run's head and its block to the claim. That block becomes the run's open one. */
static void pass_head(struct psi_merge *merge, struct psi_claim *claim, size_t run)
{
	struct psi_strand *const strand = &merge->strands[run];
	struct psi_piece *const piece = (struct psi_piece *)claim->pieces.data + run;
	struct psi_cursor *const cursor = &strand->cursor;

	PSI_ASSERT(cursor->wide && merge->behind == merge->count);
	add_entry(claim, piece, cursor->head, &cursor->block);
	claim->rows++;
	claim->text_bytes += cursor->fence_text_bytes;
	claim->cut_run = merge->behind = run;
	piece->passed = ++strand->passed;
	if (strand->open.segment != cursor->head.segment) {
		close_block(merge, strand);
		cursor->head.segment->users++;
	}
	strand->open = cursor->head;
	strand->open_block = cursor->block;
	if (!cursor->block.rows)
		close_block(merge, strand);
	/* This head will not be compared again, and the range may need the room of a long key. */
	if (cursor->keys.size > merge->cursors.store->budget.row_max_bytes)
		psi_cursor_drop_keys(&merge->cursors, cursor);
}

int psi_merge_claim(struct psi_merge *merge, struct psi_claim *claim)
{
	int err = catch_up(merge);

	*claim = (struct psi_claim){ claim->pieces, merge->claims };
	if (err || (err = psi_buffer_reserve(&claim->pieces, merge->cursors.store->allocator,
					     merge->count, sizeof(struct psi_piece))))
		return err;
	add_open_blocks(merge, claim);
	claim->open_rows = claim->rows;
	claim->weight_max =
		psi_min(merge->share, psi_max(RANGE_WEIGHT, WEIGHT_PER_OPEN * claim->weight));
	return psi_merge_extend(merge, claim);
}

int psi_merge_extend(struct psi_merge *merge, struct psi_claim *claim)
{
	const size_t open_rows = claim->open_rows, most = claim->weight_max;
	int err;

	while (!(err = catch_up(merge))) {
		const struct psi_cursor *const least = &merge->strands[merge->winners[1]].cursor;
		const size_t weight = weigh(merge, least->block.rows + 1,
					    least->block.text_bytes + least->fence_text_bytes);

		/*
		 * A claim passes at least one fence, however heavy, so the merge always advances.
		 */
		claim->is_last = !least->wide;
		if (claim->is_last || (claim->rows > open_rows &&
				       (claim->weight + weight > most ||
					claim->rows + least->block.rows >=
						psi_max(PSI_CHUNK_MAX_ROWS, 2 * open_rows))))
			break;
		pass_head(merge, claim, merge->winners[1]);
		claim->weight += weight;
		/* If another block like this one would not fit, stop before fetching its head. */
		if (claim->weight + weight > most || claim->rows - open_rows > merge->limit)
			break;
	}
	if (err < 0) {
		psi_claim_release(merge, claim);
		return err;
	}
	if (err && merge->count > FEW_RUNS &&
	    claim->rows - open_rows < ROWS_PER_RUN * merge->count + 2 * open_rows)
		return PSI_RANGE_IS_SHORT;
	PSI_ASSERT(claim->number == merge->claims);
	PSI_ASSERT(claim->is_last || claim->rows > open_rows);
	merge->claims++;
	if (claim->is_last)
		merge->ended = true;
	return 0;
}

void psi_claim_release(struct psi_merge *merge, struct psi_claim *claim)
{
	for (size_t i = 0; i < merge->count; i++) {
		struct psi_piece *const piece = (struct psi_piece *)claim->pieces.data + i;

		for (struct psi_segment *segment = piece->first.segment, *next; segment;
		     segment = next) {
			/* A later claim may be writing the last segment's next. */
			next = segment == piece->last_segment ? NULL : segment->next;
			psi_segment_release(&merge->cursors, segment);
		}
		piece->first.segment = NULL;
	}
}
