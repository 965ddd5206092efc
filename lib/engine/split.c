/*
 * Sorts a range by splitting it into chunks.
 *
 * One split deals the rows into up to 2,048 buckets, each a range of keys (split/). The buckets
 * differ in size, so they are sorted into pieces of four kinds, which the lanes then claim as
 * tasks:
 *
 *	buckets	|a|b|c|   d   |     e     |            f            |    g    |
 *	pieces	|CHUNK| CHUNK |   LARGE   |         SHARED          | SETTLED |
 *
 * - A CHUNK is one bucket, or several small ones. A lane gathers it into its cache, and sorts it.
 * - A LARGE bucket does not fit a chunk. The lane that takes it splits it again, alone.
 * - A SHARED bucket would keep one lane busy long after the others. It waits until the other pieces
 *   are done, and then all the lanes split it together.
 * - A SETTLED bucket needs no sorting, because its rows all tie or their ranks do not matter.
 *
 * After the deal, a bucket's rows lie in blocks and buffers, and not yet in its place in the array.
 * So every piece must be gathered or settled exactly once, even if the sort has been stopped. That
 * is what keeps every row in the array, and it needs no memory. A bucket's rows keep their input
 * order until a chunk is sorted, so the result is stable.
 *
 * The recursion is bounded: a split either shrinks a piece by a quarter, or counts as poor
 * (split.h).
 */
#include "engine/split.h"

#include "engine/chunk.h"
#include "engine/look.h"
#include "engine/vet.h"
#include "merge/sort.h"
#include "sort/numbers.h"
#include "split/portion.h"

#include <errno.h>

/* With at least so many chunks each, the lanes finish within one small chunk of each other. */
enum { CHUNKS_PER_LANE = 8 };

/* Blocks move to random places, and a smaller one would not repay its cache and TLB misses. */
enum { BLOCK_MIN_BYTES = 1024 };

/*
 * A lane's buffers share 1 MiB, so up to 500 buckets still get blocks of 2 KiB. Rather than have
 * more buckets, chunks grow to four times their usual size.
 */
enum { ROOMY_BUCKETS = 500, CHUNK_GROWTH_MAX = 4 };

/* Up to this many chunks, one lane loses less to cache misses than a split would cost. */
enum { UNSPLIT_MAX_CHUNKS = 8 };

enum kind {
	CHUNK,
	LARGE,	/* for one lane to split */
	SHARED, /* for all lanes to split, once they have settled its portions */
	SETTLED /* needs no sorting, or is one portion of a shared piece */
};

/* One or more neighbouring buckets, or one portion of a shared bucket. */
struct piece {
	enum kind kind;
	size_t first_portion;
	size_t end_portion;
	size_t first;
	size_t count;
	size_t bucket;		 /* or SIZE_MAX, if it has several */
	bool placed;		 /* settling it finishes it */
	size_t pieces;		 /* if not 0, it is still to be sorted, in at least so many */
	struct psi_place shared; /* its rows' key bytes agree before this place */
};

struct split {
	const struct psi_range *range;
	struct psi_descent descent;
	size_t buckets_wanted;
	struct psi_splitter splitter;
	struct psi_deal deal;
	struct piece *pieces;
	size_t piece_count;
	uint64_t start_ns;
};

static void sort_range(const struct psi_range *range, struct psi_descent descent, size_t pieces);

static void merge_in_place(const struct psi_range *range)
{
	const struct psi_buffer spare = psi_lane_of(range->sort, range->context.lane)->chunk;
	const uint64_t start_ns = psi_event_clock(range->sort);

	psi_merge_in_place(&range->order->comparer, range->rows, range->count,
			   range->order->row_size, spare.data, spare.size, range->context.stop);
	psi_report_chunk(range, PSORT_PHASE_SORT, start_ns);
	psi_report_chunk(range, PSORT_PHASE_PLACE, psi_event_clock(range->sort));
}

/*
 * Merges in place, which is slow but needs no memory. The rows are still in their input order, so
 * the result is stable. A sort that was to use workers fails instead.
 */
static void do_without_memory(const struct psi_range *range, int err)
{
	if (!range->sort->setting.sorter)
		merge_in_place(range);
	else if (!psi_stopped(range->sort))
		psi_stop_on(range->sort, err);
}

static struct psi_range range_of(const struct split *split, const struct piece *piece)
{
	struct psi_range range = psi_range_part(split->range, piece->first, piece->count);

	range.unvetted = false;
	return range;
}

static struct psi_descent descent_of(const struct split *split, const struct piece *piece)
{
	const size_t count = split->range->count;
	struct psi_descent descent = split->descent;

	descent.shared = piece->shared;
	descent.poor_splits += psi_is_poor_split(piece->count, count);
	/* Several times its share of the rows: the input may have been made to fool the sample. */
	if (piece->count / 2 > count / psi_max(3, split->buckets_wanted / 2))
		descent.seed = psi_secret_seed(split->range->sort);
	return descent;
}

static void find_shared(const struct split *split, struct piece *piece, const unsigned char *row)
{
	if (piece->bucket != SIZE_MAX)
		piece->shared = psi_bucket_shares(&split->splitter, piece->bucket, row);
}

/* Returns false if there is no memory for it. */
static bool sort_as_chunk(const struct split *split, struct piece *piece, unsigned lane)
{
	struct psi_chunk_memory memory;

	if (psi_chunk_memory(split->range, lane, piece->count, &memory))
		return false;

	unsigned char *end = memory.copy;

	for (size_t i = piece->first_portion; i < piece->end_portion; i++)
		end = psi_gather_portion(&split->deal, i, end);
	PSI_ASSERT(end == memory.copy + piece->count * split->range->order->row_size);
	find_shared(split, piece, memory.copy);

	struct psi_range range = psi_range_part(split->range, piece->first, piece->count);

	range.context = psi_alone(range.context, lane);
	piece->pieces = psi_finish_chunk(&range, memory, piece->shared,
					 piece->bucket != SIZE_MAX &&
						 split->splitter.uniform[piece->bucket]);
	return true;
}

/* The tasks go through the pieces twice, so that the large ones are taken first. */
static void take_piece(void *context, unsigned lane, size_t task)
{
	const struct split *const split = context;
	const struct psi_range *const whole = split->range;
	struct piece *const piece = &split->pieces[task % split->piece_count];

	if (piece->kind == SHARED || (piece->kind == LARGE) != (task < split->piece_count))
		return;
	if (piece->kind != CHUNK || psi_stopped(whole->sort) ||
	    !sort_as_chunk(split, piece, lane)) {
		const uint64_t start_ns = psi_event_clock(whole->sort);

		for (size_t i = piece->first_portion; i < piece->end_portion; i++)
			psi_settle_portion(&split->deal, i);
		if (piece->placed)
			psi_report_step(whole, PSORT_PHASE_PLACE, lane, piece->count, start_ns);
		if (piece->kind != SETTLED && !psi_stopped(whole->sort)) {
			find_shared(split, piece, psi_range_row(whole, piece->first));
			piece->pieces = 1;
		}
	}
	if (piece->pieces && !whole->inner) {
		struct psi_range range = range_of(split, piece);

		range.context = psi_alone(range.context, lane);
		range.inner = true;
		sort_range(&range, descent_of(split, piece), piece->pieces);
		piece->pieces = 0;
	}
}

/* Makes a task of each portion of a large bucket, so that all lanes help to settle it. */
static void add_portions(struct split *split, struct piece bucket, bool placed)
{
	const size_t stripes = split->deal.stripes;

	for (size_t i = 0; i < stripes; i++)
		split->pieces[split->piece_count++] =
			(struct piece){ .kind = SETTLED,
					.first_portion = bucket.first_portion + i,
					.end_portion = bucket.first_portion + i + 1,
					.count = psi_share(bucket.count, stripes, i + 1) -
						 psi_share(bucket.count, stripes, i),
					.placed = placed };
}

/* No bucket larger than this is left to one lane. It is at least 1 / (2 * lanes) of the rows. */
static size_t fair_share(const struct psi_range *range)
{
	return range->context.lanes > 1 ?
		       psi_max(psi_divide_up(range->count, 2 * (size_t)range->context.lanes),
			       2 * range->sort->tuning->lane_rows) :
		       SIZE_MAX;
}

static bool needs_sorting(const struct split *split, size_t bucket)
{
	const struct psi_splitter *const splitter = &split->splitter;
	const size_t first = split->deal.starts[bucket];

	return psi_order_matters(split->range, first, split->deal.starts[bucket + 1] - first) &&
	       !psi_bucket_is_tied(splitter, bucket);
}

/* Turns the buckets into pieces, and joins small neighbours into one chunk. */
static void list_pieces(struct split *split)
{
	const struct psi_range *const range = split->range;
	const size_t *const starts = split->deal.starts, stripes = split->deal.stripes;
	const size_t fair = fair_share(range), most = psi_chunk_max_rows(range);
	const size_t joined =
		psi_min(psi_chunk_rows(range), range->count / split->buckets_wanted) / 2;
	struct piece *last = NULL;

	PSI_ASSERT(!*starts && starts[split->splitter.bucket_count] == range->count);
	for (size_t b = 0; b < split->splitter.bucket_count; b++) {
		const size_t count = starts[b + 1] - starts[b];
		const bool sorted = !needs_sorting(split, b);
		const struct piece piece = { .kind = sorted	  ? SETTLED :
						     count > fair ? SHARED :
						     count > most ? LARGE :
								    CHUNK,
					     .first_portion = b * stripes,
					     .end_portion = (b + 1) * stripes,
					     .first = starts[b],
					     .count = count,
					     .bucket = b,
					     .placed = sorted,
					     .shared = split->descent.shared };

		if (!count)
			continue;
		if (count > fair)
			add_portions(split, piece, sorted);
		if (last && last->kind == CHUNK && last->count + count <= joined) {
			last->end_portion = piece.end_portion;
			last->count += count;
			last->bucket = SIZE_MAX;
		} else if (count <= fair || !sorted) {
			last = &split->pieces[split->piece_count++];
			*last = piece;
		} else {
			last = NULL;
		}
	}
}

static bool vet_rows(const void *context, size_t first, size_t count)
{
	return psi_vet_rows(((const struct split *)context)->range, first, count);
}

static void report_stripe(const void *context, unsigned lane, size_t rows)
{
	const struct split *const split = context;

	psi_report_step(split->range, PSORT_PHASE_SPLIT, lane, rows, split->start_ns);
}

/* If even grown chunks are too many for one split, its buckets will be split again. */
size_t psi_split_buckets(const struct psi_range *range, size_t pieces)
{
	const size_t usual = psi_chunk_rows(range);
	const size_t grown = psi_min(CHUNK_GROWTH_MAX * usual, psi_chunk_max_rows(range) / 2);
	const size_t chunks = psi_max(psi_min(psi_divide_up(range->count, usual), ROOMY_BUCKETS),
				      psi_divide_up(range->count, grown));
	const size_t most = psi_min(range->sort->tuning->buckets, range->count);
	const size_t lanes = range->context.lanes;

	return psi_min(most, psi_max(psi_max(pieces, chunks), lanes * CHUNKS_PER_LANE));
}

/* Whether a copy of the rows stays within the memory bound: an eighth of them, and the scratch. */
static bool fits_scratch(const struct psi_range *range)
{
	const size_t size = range->order->row_size, bytes = range->count * size;
	/* A worker, and the keys on their way to it, take half of a lane's memory. */
	const bool halved = range->sort->setting.sorter;

	/* A block may waste nearly a row of its seat. */
	return !range->inner &&
	       bytes + bytes / BLOCK_MIN_BYTES * (BLOCK_MIN_BYTES % size ? size : 0) - bytes / 8 <=
		       range->context.lanes * range->sort->tuning->scratch_bytes >> halved;
}

static size_t buffer_bytes_for(const struct split *split)
{
	const struct psi_range *const range = split->range;
	const struct psi_tuning *const tuning = range->sort->tuning;
	const size_t size = range->order->row_size;
	const size_t share =
		psi_min(tuning->buffers_bytes, range->count * size / range->context.lanes / 4);
	size_t bytes = tuning->block_bytes;

	while (bytes > BLOCK_MIN_BYTES && bytes * split->splitter.bucket_count > share)
		bytes /= 2;
	return psi_max(bytes, (size_t)1 << psi_bit_width(size - 1));
}

static int prepare(struct split *split)
{
	const struct psi_range *const range = split->range;
	const struct psi_ranks *const ranks = range->ranks;
	const size_t lanes = range->context.lanes;
	const struct psi_sampling sampling = {
		.allocator = range->context.allocator,
		.order = range->order,
		.rows = range->rows,
		.count = range->count,
		.shared = split->descent.shared,
		.by_comparing = split->descent.poor_splits >= PSI_POOR_SPLITS_BY_WINDOWS,
		.buckets = split->buckets_wanted,
		.first = ranks ? ranks->first - psi_min(ranks->first, range->rank) : 0,
		.end = ranks ? psi_min(range->count, ranks->end - range->rank) : range->count,
		.seed = split->descent.seed,
		.vet = range->unvetted ? vet_rows : NULL,
		.context = split,
	};
	const int err = psi_splitter_init(&split->splitter, &sampling);

	if (err)
		return err;
	split->deal =
		(struct psi_deal){ .context = &range->context,
				   .splitter = &split->splitter,
				   .rows = range->rows,
				   .count = range->count,
				   .row_size = range->order->row_size,
				   .block_rows = buffer_bytes_for(split) / range->order->row_size,
				   .buffer_bytes = buffer_bytes_for(split),
				   .in_scratch = fits_scratch(range),
				   .vet = sampling.vet,
				   .on_stripe = report_stripe,
				   .argument = split };
	split->pieces =
		psi_allocate(range->context.allocator,
			     split->splitter.bucket_count + range->count / fair_share(range) *
								    lanes * PSI_STRIPES_PER_LANE,
			     sizeof *split->pieces);
	if (!split->pieces)
		return -ENOMEM;
	return psi_deal_reserve(&split->deal, psi_range_memory(range));
}

/* Leaves in split only the pieces that are still to be sorted, and returns their number. */
static size_t split_once(struct split *split)
{
	const struct psi_range *const range = split->range;
	const int err = prepare(split);
	size_t left = 0;

	if (err) {
		do_without_memory(range, err);
	} else if (psi_deal(&split->deal)) {
		list_pieces(split);
		psi_range_run(range, 2 * split->piece_count, take_piece, split);
	}
	for (size_t i = 0; i < split->piece_count && !psi_stopped(range->sort); i++) {
		struct piece *const piece = &split->pieces[i];

		if (piece->kind == SHARED)
			find_shared(split, piece, psi_range_row(range, piece->first));
		if (piece->kind == SHARED || piece->pieces)
			split->pieces[left++] = *piece;
	}
	psi_splitter_free(&split->splitter);
	return left;
}

/* Returns 0, or how many pieces the range must be split into. */
static size_t sort_whole(const struct psi_range *range, struct psi_place shared)
{
	struct psi_chunk_memory memory;
	const int err = psi_chunk_memory(range, range->context.lane, range->count, &memory);

	if (err) {
		do_without_memory(range, err);
		return 0;
	}
	memcpy(memory.copy, range->rows, range->count * range->order->row_size);
	return psi_finish_chunk(range, memory, shared, false);
}

static bool is_one_chunk(const struct psi_range *range)
{
	return range->context.lanes == 1 &&
	       range->count <= psi_min(psi_chunk_max_rows(range),
				       UNSPLIT_MAX_CHUNKS * psi_chunk_rows(range));
}

static void split_range(const struct psi_range *range, struct psi_descent descent, size_t pieces)
{
	if (pieces < 2 && is_one_chunk(range) && !(pieces = sort_whole(range, descent.shared)))
		return;
	if (descent.poor_splits >= PSI_POOR_SPLITS_MAX) {
		merge_in_place(range);
		return;
	}

	struct split split = { .range = range,
			       .descent = descent,
			       .buckets_wanted = psi_split_buckets(range, pieces),
			       .start_ns = psi_event_clock(range->sort) };
	const size_t left = split_once(&split);

	for (size_t i = 0; i < left; i++) {
		const struct psi_range part = range_of(&split, &split.pieces[i]);

		sort_range(&part, descent_of(&split, &split.pieces[i]), split.pieces[i].pieces);
	}
	psi_release(split.pieces);
}

static void sort_range(const struct psi_range *range, struct psi_descent descent, size_t pieces)
{
	struct psi_stretch run;

	if (psi_stopped(range->sort))
		return;
	if (psi_look(range, &run, 1) && run.sorted)
		psi_report_placed(range, range->count);
	else
		split_range(range, descent, pieces);
}

void psi_split_and_sort(struct psi_range range)
{
	/* A deal into scratch changes no row of the array, so it can vet the rows as it goes. */
	if ((is_one_chunk(&range) || !fits_scratch(&range)) && !psi_vet_range(&range))
		return;
	if (range.count < 2)
		psi_report_chunk(&range, PSORT_PHASE_PLACE, psi_event_clock(range.sort));
	else
		split_range(&range, (struct psi_descent){ .shared = psi_start_place(range.order) },
			    1);
}
