/*
 * Makes one range of a merge (merge.h):
 *
 * 1. Decode each run's piece, one after another, into one array.
 * 2. Search the last block of each piece for the cut, and drop the rows after it.
 * 3. The cutting turn: drop the rows of open blocks that earlier ranges took.
 * 4. Close the gaps, and sort the array. Unlike a merge, that costs the same for any number of
 *    runs. The sort is stable and the pieces are in the order of their runs, so ties keep their
 *    order.
 * 5. The counting turn, only with folding or a limit: fold the first row into the last row of the
 *    previous range, and count the rows against the limit.
 *
 *	one piece:  | taken before |       this range's rows       | after the cut |
 *	            <--- the open block --->         <------ the last block ------->
 *
 * Ranges take each turn in the order of their numbers; the other steps run side by side. A turn is
 * short, and a range waits only for earlier ones, which some thread is already making.
 *
 * Step 3 could be a search for the previous cut, with no turn. But if a source were out of order,
 * or a comparator contradicted itself, the two searches could disagree and lose or repeat rows.
 * With the turn, each range starts exactly where the previous one stopped, whatever the comparisons
 * said.
 */
#include "stream/range.h"

#include "merge/runs.h"
#include "sort/chunk.h"

#include <errno.h>

enum turn { CUTTING, COUNTING };

struct maker {
	struct psi_merge *merge;
	struct psi_store *store;
	const struct psi_layout *layout;
	struct psi_bench *bench;
	struct psi_piece *pieces;
	unsigned char *rows;
	size_t count;
	unsigned char *texts; /* the next free byte */
};

static void await_turn(const struct maker *maker, enum turn turn)
{
	struct psi_merge *const merge = maker->merge;

	pthread_mutex_lock(&merge->cursors.lock);
	while (merge->turns[turn] != maker->bench->claim.number)
		pthread_cond_wait(&merge->turn_passed, &merge->cursors.lock);
	pthread_mutex_unlock(&merge->cursors.lock);
}

static void pass_turn(const struct maker *maker, enum turn turn)
{
	pthread_mutex_lock(&maker->merge->cursors.lock);
	maker->merge->turns[turn]++;
	pthread_cond_broadcast(&maker->merge->turn_passed);
	pthread_mutex_unlock(&maker->merge->cursors.lock);
}

static unsigned char *row_at(const struct maker *maker, size_t i)
{
	return maker->rows + i * maker->layout->row_size;
}

/* Points *blocks at the piece's blocks in one segment, from spot on. On disk that is one read. */
static int fetch_blocks(const struct maker *maker, const struct psi_piece *piece,
			struct psi_spot spot, const unsigned char **blocks)
{
	const struct psi_segment *const segment = spot.segment;
	const uint64_t address = segment->entry.address + spot.offset;
	const size_t bytes =
		(segment == piece->last_segment ? piece->end_offset : segment->entry.blocks_bytes) -
		spot.offset;
	struct psi_buffer *const stored = &maker->bench->stored;

	if (!segment->on_disk) {
		*blocks = (const unsigned char *)(uintptr_t)address;
		return 0;
	}

	const int err =
		psi_buffer_extend(stored, maker->store->allocator, 0, bytes + PSI_SLACK_BYTES);

	*blocks = stored->data;
	return err ? err : psi_disk_read(&maker->store->disk, stored->data, bytes, address);
}

static int decode_block(struct maker *maker, const struct psi_segment *segment,
			const struct psi_block_entry *block, const unsigned char *bytes)
{
	const int err = segment->on_disk ? psi_page_open_into(maker->store, &block->page,
							      segment->entry.address, &bytes,
							      &maker->bench->page) :
					   0;

	if (err)
		return err;
	psi_decode_rows(maker->layout, bytes, block->rows, row_at(maker, maker->count),
			segment->on_disk ? &maker->texts : NULL);
	maker->count += block->rows;
	return 0;
}

static int decode_piece(struct maker *maker, struct psi_piece *piece)
{
	struct psi_spot spot = piece->first;
	const unsigned char *blocks = NULL;
	int err = 0;

	piece->start = piece->last_block = maker->count;
	for (size_t i = 0; i < piece->entries && !err; i++) {
		if (i && spot.entry == spot.segment->index + spot.segment->entry.index.bytes) {
			spot = (struct psi_spot){ spot.segment->next, spot.segment->next->index,
						  0 };
			blocks = NULL;
		}

		const struct psi_block_entry block =
			psi_block_entry_at(spot.entry, spot.segment->on_disk);

		spot.entry = psi_decode_rows(maker->layout, block.fence, 1,
					     row_at(maker, maker->count), NULL);
		/*
		 * An open block's fence went to an earlier range. It was decoded only to skip it.
		 */
		maker->count += i || !piece->starts_open;
		piece->last_block = maker->count;
		if (!block.rows || (!blocks && (err = fetch_blocks(maker, piece, spot, &blocks))))
			continue;
		err = decode_block(maker, spot.segment, &block, blocks);
		blocks += block.page.stored_bytes;
	}
	piece->end = maker->count;
	return err;
}

static int decode(struct maker *maker)
{
	struct psi_bench *const bench = maker->bench;
	const struct psi_claim *const claim = &bench->claim;
	const struct psi_allocator *const allocator = maker->store->allocator;
	const size_t row_bytes = (claim->rows + 1) * maker->layout->row_size;
	const size_t text_bytes = claim->copied_bytes + PSI_SLACK_BYTES;
	int err = 0;

	if (row_bytes > bench->rows.size)
		err = psi_buffer_reserve(&bench->rows, allocator, row_bytes + row_bytes / 16, 1);
	if (!err && text_bytes > bench->texts.size)
		err = psi_buffer_reserve(&bench->texts, allocator, text_bytes + text_bytes / 16, 1);
	maker->rows = bench->rows.data;
	maker->texts = bench->texts.data;
	for (size_t i = 0; i < maker->merge->count && !err; i++)
		err = maker->store->stop ? -ECANCELED : decode_piece(maker, &maker->pieces[i]);
	PSI_ASSERT(err || maker->count == claim->rows);
	PSI_ASSERT(err || maker->texts == (unsigned char *)bench->texts.data + claim->copied_bytes);
	return err;
}

/*
 * Ends a piece before its first row that sorts after the cut, or without `ties`, that ties with it.
 * Only its last block can have such rows.
 */
static int cut_piece(const struct maker *maker, struct psi_piece *piece, const unsigned char *cut,
		     bool ties)
{
	const struct psi_layout *const layout = maker->layout;
	struct psi_bench *const bench = maker->bench;

	for (size_t low = piece->last_block; low < piece->end;) {
		const size_t middle = low + (piece->end - low) / 2;
		const unsigned char *row = row_at(maker, middle);

		if (layout->widens) {
			const ptrdiff_t result = psi_layout_widen(layout, bench->probes.data, row,
								  1, &bench->probe_keys);

			if (result < 0)
				return (int)result;
			row = bench->probes.data;
		}
		if (ties ? !psi_after(&layout->order->comparer, row, cut) :
			   psi_after(&layout->order->comparer, cut, row))
			low = middle + 1;
		else
			piece->end = middle;
	}
	return 0;
}

static int cut_pieces(const struct maker *maker)
{
	struct psi_bench *const bench = maker->bench;
	const size_t size = maker->layout->wide_size, cut_run = bench->claim.cut_run;
	bool has_rows_to_try = false;

	/* The cut is this piece's last fence, so all of the block after it is for later ranges. */
	maker->pieces[cut_run].end = maker->pieces[cut_run].last_block;
	for (size_t i = 0; i < maker->merge->count; i++)
		has_rows_to_try |= maker->pieces[i].last_block < maker->pieces[i].end;
	/* Long rows are all fences. There is nothing to search then, so spare making a long key. */
	if (!has_rows_to_try)
		return 0;

	int err = psi_buffer_reserve(&bench->probes, maker->store->allocator, 2, size);

	if (err)
		return err;

	unsigned char *const cut = (unsigned char *)bench->probes.data + size;
	const ptrdiff_t result = psi_layout_widen(
		maker->layout, cut, row_at(maker, maker->pieces[cut_run].last_block - 1), 1,
		&bench->cut_keys);

	err = result < 0 ? (int)result : 0;
	for (size_t i = 0; i < maker->merge->count && !err; i++)
		err = cut_piece(maker, &maker->pieces[i], cut, i < cut_run);
	return err;
}

/* The cutting turn: drops the rows that earlier ranges took, and notes where this one stops. */
static void agree_on_cuts(const struct maker *maker)
{
	for (size_t i = 0; i < maker->merge->count; i++) {
		struct psi_strand *const strand = &maker->merge->strands[i];
		struct psi_piece *const piece = &maker->pieces[i];
		const size_t decoded_end =
			i + 1 < maker->merge->count ? piece[1].start : maker->count;

		if (!piece->entries)
			continue;
		piece->start += piece->starts_open ? strand->taken : 0;
		piece->end = psi_max(piece->start, piece->end);
		PSI_ASSERT(piece->last_block <= piece->end && piece->end <= decoded_end);
		strand->taken = piece->end - piece->last_block;
		if (piece->end == decoded_end)
			strand->spent = piece->passed;
	}
}

/* Closes the gaps between the pieces. Returns how many have rows. */
static size_t join_pieces(struct maker *maker)
{
	size_t filled = 0;

	maker->count = 0;
	for (struct psi_piece *piece = maker->pieces; piece < maker->pieces + maker->merge->count;
	     piece++) {
		const size_t count = piece->end - piece->start;

		if (count && piece->start != maker->count)
			memmove(row_at(maker, maker->count), row_at(maker, piece->start),
				count * maker->layout->row_size);
		piece->start = maker->count;
		piece->end = maker->count += count;
		filled += count > 0;
	}
	return filled;
}

/* An order without keys pays for each comparison, so its pieces are merged and not sorted. */
static int merge_by_comparing(const struct maker *maker, unsigned char *wide, unsigned char *spare)
{
	const size_t size = maker->layout->wide_size, bytes = maker->count * size;
	struct psi_buffer *const list = &maker->bench->stored;
	const int err = psi_buffer_reserve(list, maker->store->allocator, maker->merge->count,
					   sizeof(struct psort_run));
	struct psort_run *const runs = list->data;
	size_t count = 0;

	if (err)
		return err;
	for (const struct psi_piece *piece = maker->pieces;
	     piece < maker->pieces + maker->merge->count; piece++)
		if (piece->end > piece->start)
			runs[count++] = (struct psort_run){ wide + piece->start * size,
							    piece->end - piece->start };
	psi_merge_in_pairs(maker->layout->order, runs, count, spare, spare + bytes);
	memcpy(wide, spare, bytes);
	return 0;
}

static int widen(const struct maker *maker)
{
	const struct psi_layout *const layout = maker->layout;
	struct psi_bench *const bench = maker->bench;
	const size_t likely = psi_key_weight(maker->store, maker->count, bench->claim.text_bytes);
	ptrdiff_t result =
		psi_buffer_reserve(&bench->wide, maker->store->allocator,
				   bench->rows.size / layout->row_size, layout->wide_size);

	if (!result && likely > bench->keys.size)
		result = psi_buffer_reserve(&bench->keys, maker->store->allocator,
					    likely + likely / 8, 1);
	if (!result)
		result = psi_layout_widen(layout, bench->wide.data, maker->rows, maker->count,
					  &bench->keys);
	return result < 0 ? (int)result : 0;
}

static int sort(struct maker *maker, struct psi_made_range *range)
{
	const struct psi_layout *const layout = maker->layout;
	struct psi_bench *const bench = maker->bench;
	const size_t filled = join_pieces(maker), count = maker->count;
	uint64_t *const positions = psi_bench_work(bench, maker->store, count);
	/* The rows of one run are in order, so they need keys only to fold or to set a bound. */
	const bool widens = layout->widens &&
			    (filled > 1 || layout->folds || maker->merge->limit != UINT64_MAX);
	int err = !positions ? -ENOMEM : widens ? widen(maker) : 0;

	if (err)
		return err;

	unsigned char *const wide = widens ? bench->wide.data : maker->rows;

	*range = (struct psi_made_range){
		{ wide, widens ? layout->wide_size : layout->row_size, positions, count },
		false,
		count,
		(unsigned char *)(positions + psi_round_up(count + 1, 8))
	};
	if (filled > 1 && layout->order->key_count) {
		psi_order_chunk(&(struct psi_chunk){ layout->order, wide, count,
						     psi_start_place(layout->order) },
				positions);
	} else {
		err = filled > 1 ? merge_by_comparing(maker, wide, range->spare) : 0;
		for (size_t i = 0; i < count; i++)
			positions[i] = i;
	}
	if (!err && layout->folds)
		range->view.count = psi_fold_ties(layout, wide, positions, count);
	return err;
}

/*
 * Rows that tie may lie on both sides of a cut. So each range but the last holds back its last row,
 * and the next puts that row first, or folds its own first row into it. The carried row is stored
 * after the range's rows, and its position in the free word before the view's.
 */
static int carry(const struct maker *maker, struct psi_view *view)
{
	const struct psi_layout *const layout = maker->layout;
	struct psi_merge *const merge = maker->merge;
	struct psi_kept_row *const kept = &maker->bench->kept;
	unsigned char *const carried =
		(unsigned char *)(layout->widens ? maker->bench->wide.data : maker->rows) +
		maker->count * layout->wide_size;
	uint64_t *positions = (uint64_t *)(uintptr_t)view->positions;

	PSI_ASSERT(positions);
	psi_kept_row_free(kept);
	*kept = merge->carry;
	merge->carry = (struct psi_kept_row){ 0 };
	if (kept->wide) {
		memcpy(carried, kept->wide, layout->wide_size);
		if (!view->count ||
		    !psi_ties(&layout->order->comparer, carried, psi_view_row(view, 0))) {
			view->positions = --positions;
			view->count++;
		} else if (layout->combine) {
			layout->combine(carried, psi_view_row(view, 0), layout->context);
		}
		*positions = maker->count;
	}
	if (maker->bench->claim.is_last || !view->count)
		return 0;
	return psi_row_keep(layout, &merge->carry, psi_view_row(view, --view->count));
}

/* The counting turn. */
static int count_out(const struct maker *maker, struct psi_made_range *range)
{
	struct psi_view *const view = &range->view;
	struct psi_merge *const merge = maker->merge;
	const int err = maker->layout->folds ? carry(maker, view) : 0;

	if (view->count >= merge->limit - merge->rows_out) {
		view->count = (size_t)(merge->limit - merge->rows_out);
		merge->ended = range->reaches_limit = true;
	}
	merge->rows_out += view->count;
	return err;
}

/*
 * Called around each turn. A range that fails raises the stop before it passes a turn, and the next
 * range sees the stop once it has the turn. So no range builds on a turn that was skipped.
 */
static int checked(const struct maker *maker, int err)
{
	if (err)
		psi_store_fail(maker->store, err);
	return !err && maker->store->stop ? -ECANCELED : err;
}

int psi_range_make(struct psi_merge *merge, struct psi_bench *bench, struct psi_made_range *range)
{
	struct psi_store *const store = merge->cursors.store;
	struct maker maker = { merge, store, &store->layout, bench, bench->claim.pieces.data };
	int err = decode(&maker);

	if (!err && !bench->claim.is_last)
		err = cut_pieces(&maker);
	err = checked(&maker, err);
	await_turn(&maker, CUTTING);
	if (!(err = checked(&maker, err)))
		agree_on_cuts(&maker);
	pass_turn(&maker, CUTTING);
	if (!err)
		err = sort(&maker, range);
	if (!store->layout.folds && merge->limit == UINT64_MAX)
		return err;
	err = checked(&maker, err);
	await_turn(&maker, COUNTING);
	if (!(err = checked(&maker, err)))
		err = checked(&maker, count_out(&maker, range));
	pass_turn(&maker, COUNTING);
	return err;
}
