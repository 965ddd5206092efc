/*
 * Deals rows into their buckets, on all lanes, keeping the order of the rows within each bucket.
 *
 * The plain way counts the buckets in one pass, and copies the rows to a second array in another.
 * That reads every key twice and doubles the memory. Swapping rows into place, as quicksort does,
 * needs no memory but is not stable. This way reads each key once, is stable, and needs only small
 * buffers.
 *
 * 1. Read. A lane claims a stripe of the array, and appends each row to a buffer for its bucket. A
 *    full buffer is a block. It is written back at the start of the stripe, over rows that have
 *    been read. The gap behind the last block is always exactly as large as the rows in the
 *    buffers:
 *
 *	stripe	| b2 | b0 | b2 | b1 |  gap  | not yet read ... |
 *	buffers	 bucket 0: xx   bucket 1: x   bucket 2: xxx
 *
 * 2. Aim. The rows that one stripe gave to one bucket are a portion. In the result the portions lie
 *    by bucket, and within a bucket by stripe, which is their input order. Sums of their sizes say
 *    where. A portion starts at any row, but blocks move only between seats. So its blocks, in
 *    their order, get the whole seats that lie within its place:
 *
 *	seats	|      |      |      |      |
 *	portion	    |..|block |block |.|
 *
 *    The dots add up to the rows that are still in its buffer. If there is one whole seat too few,
 *    the last block gets a seat outside the array, a side seat.
 *
 * 3. Move. The blocks go to their seats (blocks.c).
 *
 * The portions are not tidied up here. Most are about to be copied into a chunk, and portion.c then
 * collects their blocks and buffers directly.
 *
 * If there is scratch memory for all the rows, step 1 writes the blocks there instead. Then nothing
 * moves in step 3: each portion just gets a list of its blocks.
 *
 * At every moment, each row is in exactly one block or buffer, or not yet read. So after a stop,
 * the rows outside the array are exactly enough to fill its gaps, and none is lost.
 */
#include "split/deal.h"

#include "kernel/move.h"

/* Rows are classified and then copied, and should stay in L1 between the two. */
enum { BATCH_BYTES = 8 << 10 };

/* Adding up one bucket is too little work to repay claiming a task. */
enum { TASK_BUCKETS = 64 };

/*
 * More stripes than lanes let a slow lane take fewer. But each stripe has buffers of its own, so
 * there are only as many as keep the buffers to 1/32 of the array.
 */
enum { BYTES_PER_BUFFERED_BYTE = 32 };

/* Scratch this large cannot stay in the cache, so blocks are written to it past the cache. */
enum { UNCACHED_MIN_BYTES = 16 << 20 };

/* Until step 2, a block's goal is (its number in its portion << BUCKET_BITS) | its bucket. */
enum { BUCKET_BITS = 16 };
_Static_assert(PSI_BUCKETS_WANTED_MAX + 2 <= 1 << BUCKET_BITS, "a bucket fits those bits");

static size_t first_seat(const struct psi_deal *deal, size_t stripe)
{
	return psi_share(deal->blocks.seats, deal->stripes, stripe);
}

static void set_goal(const struct psi_deal *deal, size_t seat, size_t goal)
{
	atomic_store_explicit(&deal->blocks.goals[seat], goal, memory_order_relaxed);
}

static size_t stripes_for(const struct psi_deal *deal)
{
	const size_t lanes = deal->context->lanes;
	const size_t affordable = deal->count * deal->row_size / lanes / BYTES_PER_BUFFERED_BYTE /
				  (deal->splitter->bucket_count * deal->buffer_bytes);

	return lanes > 1 && !deal->in_scratch ?
		       lanes * psi_max(1, psi_min(affordable, PSI_STRIPES_PER_LANE)) :
		       lanes;
}

int psi_deal_reserve(struct psi_deal *deal, struct psi_buffer *memory)
{
	const size_t lanes = deal->context->lanes, buckets = deal->splitter->bucket_count;
	const size_t stripes = deal->stripes ? deal->stripes : stripes_for(deal);
	const size_t block_rows = deal->block_rows;
	const size_t block_bytes = block_rows * deal->row_size, seats = deal->count / block_rows;
	const size_t side_seats = deal->in_scratch ? 0 : psi_min(stripes * buckets, seats);
	const size_t scratch_seats = deal->in_scratch ? seats : 0;
	const size_t sizes[] = { stripes * buckets * deal->buffer_bytes,
				 2 * lanes * block_bytes,
				 lanes * sizeof(void *),
				 (buckets + 1) * sizeof(size_t),
				 stripes * buckets * sizeof(struct psi_portion),
				 (seats + side_seats) * sizeof(size_t),
				 side_seats * block_bytes,
				 scratch_seats * sizeof(size_t),
				 scratch_seats * deal->buffer_bytes };
	void *parts[PSI_COUNT(sizes)];
	const int err =
		psi_buffer_divide(memory, deal->context->allocator, sizes, parts, PSI_COUNT(sizes));

	if (err)
		return err;
	deal->stripes = stripes;
	deal->buffers = parts[0];
	deal->starts = parts[3];
	deal->portions = parts[4];
	deal->block_list = parts[7];
	deal->scratch = parts[8];
	deal->blocks = (struct psi_blocks){ .array = deal->rows,
					    .seats = seats,
					    .block_bytes = block_bytes,
					    .side = parts[6],
					    .goals = parts[5],
					    .hands = parts[1],
					    .held = memset(parts[2], 0, sizes[2]) };
	atomic_init(&deal->side_used, 0);
	return 0;
}

struct stripe {
	const struct psi_deal *deal;
	struct psi_portion *portions;
	unsigned char *buffers;
	size_t next_seat;
	uint32_t ends[PSI_BUCKETS_WANTED_MAX + 2]; /* of each bucket's rows in buffers */
};

static void write_block(struct stripe *stripe, size_t bucket, const unsigned char *block)
{
	const struct psi_deal *const deal = stripe->deal;
	const size_t bytes = deal->blocks.block_bytes, whole = deal->buffer_bytes;

	PSI_ASSERT(stripe->next_seat < deal->blocks.seats);
	if (!deal->in_scratch)
		psi_copy_block(deal->rows + stripe->next_seat * bytes, block, bytes);
	else if (deal->blocks.seats * whole >= UNCACHED_MIN_BYTES)
		psi_copy_past_cache(deal->scratch + stripe->next_seat * whole,
				    block + bytes - whole, whole);
	else
		memcpy(deal->scratch + stripe->next_seat * whole, block + bytes - whole, whole);
	set_goal(stripe->deal, stripe->next_seat++,
		 stripe->portions[bucket].count++ << BUCKET_BITS | bucket);
}

/*
 * A buffer's size is a power of two, and its rows are aligned to its end. So one mask tells that it
 * is full. The buffers are in the cache, which leaves the memory bus free to prefetch the next
 * batch.
 */
PSI_INLINE void append_rows(struct stripe *stripe, const unsigned char *rows, size_t count,
			    const uint16_t *buckets, size_t size)
{
	const uint32_t mask = (uint32_t)stripe->deal->buffer_bytes - 1;
	const uint32_t block_bytes = (uint32_t)stripe->deal->blocks.block_bytes;
	unsigned char *const buffers = stripe->buffers;

	for (size_t i = 0; i < count; i++, rows += size) {
		const size_t bucket = buckets[i];
		uint32_t end = stripe->ends[bucket];

		for (size_t at = 0; at < size; at += 64)
			psi_prefetch_beyond(rows, BATCH_BYTES + at);
		psi_copy_row(buffers + end, rows, size);
		end += (uint32_t)size;
		if (__builtin_expect(!(end & mask), 0)) {
			end -= block_bytes;
			write_block(stripe, bucket, buffers + end);
		}
		stripe->ends[bucket] = end;
	}
}

static void begin_stripe(struct stripe *stripe, const struct psi_deal *deal, size_t index)
{
	const size_t unused = deal->buffer_bytes - deal->blocks.block_bytes;

	stripe->deal = deal;
	stripe->portions = deal->portions + psi_deal_index(deal, index, 0);
	stripe->buffers = deal->buffers + psi_deal_index(deal, index, 0) * deal->buffer_bytes;
	stripe->next_seat = first_seat(deal, index);
	for (size_t b = 0; b < deal->splitter->bucket_count; b++) {
		stripe->portions[b].count = 0;
		stripe->ends[b] = (uint32_t)(b * deal->buffer_bytes + unused);
	}
}

static void end_stripe(const struct stripe *stripe, size_t index)
{
	const struct psi_deal *const deal = stripe->deal;
	const size_t unused = deal->buffer_bytes - deal->blocks.block_bytes;

	for (size_t b = 0; b < deal->splitter->bucket_count; b++)
		stripe->portions[b].count =
			stripe->portions[b].count * deal->block_rows +
			(stripe->ends[b] % deal->buffer_bytes - unused) / deal->row_size;
	PSI_ASSERT(stripe->next_seat <= first_seat(deal, index + 1));
	for (size_t seat = stripe->next_seat; seat < first_seat(deal, index + 1); seat++)
		set_goal(deal, seat, PSI_HOLE);
}

/* stripes has room for the deal's and for its twin's. */
static void deal_stripe(const struct psi_deal *deal, unsigned lane, size_t index,
			struct stripe *stripes)
{
	const size_t batch = psi_min(PSI_BATCH_MAX_ROWS, psi_max(8, BATCH_BYTES / deal->row_size));
	const size_t first = first_seat(deal, index) * deal->block_rows;
	const size_t end = index + 1 < deal->stripes ?
				   first_seat(deal, index + 1) * deal->block_rows :
				   deal->count;
	const struct stripe *const stripes_end = stripes + (deal->twin ? 2 : 1);
	uint16_t buckets[PSI_BATCH_MAX_ROWS];

	begin_stripe(stripes, deal, index);
	if (deal->twin)
		begin_stripe(stripes + 1, deal->twin, index);
	for (size_t at = first; at < end && !psi_must_stop(deal->context); at += batch) {
		const size_t count = psi_min(batch, end - at);

		if (deal->vet && !deal->vet(deal->argument, at, count))
			break;
		psi_classify(deal->splitter, deal->rows + at * deal->row_size, count, buckets);
		for (struct stripe *own = stripes; own < stripes_end; own++)
			PSI_FOR_ROW_SIZE(own->deal->row_size, append_rows, own,
					 own->deal->rows + at * own->deal->row_size, count,
					 buckets);
	}
	for (const struct stripe *own = stripes; own < stripes_end; own++)
		end_stripe(own, index);
	psi_end_copies_past_cache();
	if (deal->on_stripe)
		deal->on_stripe(deal->argument, lane, end - first);
}

/* These differ only in their use of the stack. A stripe is not cleared, as it is large. */

static void read_stripe(void *deal, unsigned lane, size_t index)
{
	struct stripe stripe;

	deal_stripe(deal, lane, index, &stripe);
}

static void read_twin_stripes(void *deal, unsigned lane, size_t index)
{
	struct stripe stripes[2];

	deal_stripe(deal, lane, index, stripes);
}

/* The rows in a stripe's buffers fill the gap between what it wrote and what it read. */
static void restore_stripe(void *argument, unsigned lane, size_t stripe)
{
	const struct psi_deal *const deal = argument;
	const size_t first = psi_deal_index(deal, stripe, 0),
		     end = psi_deal_index(deal, stripe + 1, 0);
	unsigned char *to = deal->rows + first_seat(deal, stripe) * deal->blocks.block_bytes;

	(void)lane;
	for (size_t i = first; i < end; i++)
		to += deal->portions[i].count / deal->block_rows * deal->blocks.block_bytes;
	for (size_t i = first; i < end; to += psi_buffered(deal, i++).length)
		memcpy(to, psi_buffered(deal, i).data, psi_buffered(deal, i).length);
}

/* For some buckets: sets where each portion starts within its bucket, and the bucket's size. */
static void add_up_buckets(void *argument, unsigned lane, size_t task)
{
	const struct psi_deal *const deal = argument;
	const size_t first = task * TASK_BUCKETS;
	const size_t end = psi_min(first + TASK_BUCKETS, deal->splitter->bucket_count);

	(void)lane;
	memset(deal->starts + first + 1, 0, (end - first) * sizeof *deal->starts);
	for (size_t stripe = 0; stripe < deal->stripes; stripe++) {
		for (size_t b = first; b < end; b++) {
			struct psi_portion *const portion =
				&deal->portions[psi_deal_index(deal, stripe, b)];

			portion->first = deal->starts[b + 1];
			deal->starts[b + 1] += portion->count;
		}
	}
}

/* Gives each block of a stripe its seat: step 2, in place. */
static void aim_stripe(void *argument, unsigned lane, size_t stripe)
{
	struct psi_deal *const deal = argument;
	struct psi_portion *const portions = deal->portions + psi_deal_index(deal, stripe, 0);
	const size_t block_rows = deal->block_rows, end = first_seat(deal, stripe + 1);

	(void)lane;
	for (size_t b = 0; b < deal->splitter->bucket_count; b++) {
		struct psi_portion *const portion = &portions[b];

		portion->first += deal->starts[b];
		portion->blocks_at = PSI_HOLE;
		/* The buffered rows do not reach its first whole seat, so a block overhangs. */
		if (portion->count >= block_rows &&
		    psi_round_up(portion->first, block_rows) - portion->first >
			    portion->count % block_rows) {
			portion->blocks_at = deal->blocks.seats + deal->side_used++;
			set_goal(deal, portion->blocks_at, PSI_HOLE);
		}
	}
	for (size_t seat = first_seat(deal, stripe); seat < end; seat++) {
		const size_t goal = deal->blocks.goals[seat];

		if (goal == PSI_HOLE)
			break;

		const struct psi_portion *const portion = &portions[goal % (1 << BUCKET_BITS)];
		const size_t to = psi_divide_up(portion->first, block_rows) + (goal >> BUCKET_BITS);

		set_goal(deal, seat,
			 (to + 1) * block_rows <= portion->first + portion->count ?
				 to :
				 portion->blocks_at);
	}
}

/* Lists the blocks of each portion of a stripe: step 2, with scratch. */
static void list_stripe(void *argument, unsigned lane, size_t stripe)
{
	const struct psi_deal *const deal = argument;
	struct psi_portion *const portions = deal->portions + psi_deal_index(deal, stripe, 0);
	size_t end = first_seat(deal, stripe);

	(void)lane;
	for (size_t b = 0; b < deal->splitter->bucket_count; b++) {
		portions[b].first += deal->starts[b];
		portions[b].blocks_at = end;
		end += portions[b].count / deal->block_rows;
	}
	for (size_t seat = first_seat(deal, stripe); seat < end; seat++) {
		const size_t goal = deal->blocks.goals[seat];

		deal->block_list[portions[goal % (1 << BUCKET_BITS)].blocks_at +
				 (goal >> BUCKET_BITS)] = seat;
	}
}

/* Steps 2 and 3. Returns false if it was stopped. */
static bool place_blocks(struct psi_deal *deal)
{
	const struct psi_context *const context = deal->context;
	const size_t buckets = deal->splitter->bucket_count;

	psi_run(context, psi_divide_up(buckets, TASK_BUCKETS), add_up_buckets, deal);
	deal->starts[0] = 0;
	for (size_t b = 0; b < buckets; b++)
		deal->starts[b + 1] += deal->starts[b];
	PSI_ASSERT(deal->starts[buckets] == deal->count);
	psi_run(context, deal->stripes, deal->in_scratch ? list_stripe : aim_stripe, deal);
	deal->blocks.side_seats = deal->side_used;
	PSI_ASSERT(deal->side_used <= psi_min(deal->stripes * buckets, deal->blocks.seats));
	if (deal->in_scratch || psi_move_blocks(context, &deal->blocks))
		return true;
	for (size_t i = 0; i < deal->stripes * buckets; i++)
		psi_pour_into_holes(&deal->blocks, psi_buffered(deal, i).data,
				    psi_buffered(deal, i).length);
	return false;
}

bool psi_deal(struct psi_deal *deal)
{
	const struct psi_context *const context = deal->context;

	PSI_ASSERT(deal->block_rows * deal->row_size <= deal->buffer_bytes);
	PSI_ASSERT(!deal->twin || (!context->stop && deal->twin->stripes == deal->stripes &&
				   deal->twin->block_rows == deal->block_rows));
	psi_run(context, deal->stripes, deal->twin ? read_twin_stripes : read_stripe, deal);
	if (psi_must_stop(context)) {
		psi_run(context, deal->in_scratch ? 0 : deal->stripes, restore_stripe, deal);
		return false;
	}
	return place_blocks(deal) && (!deal->twin || place_blocks(deal->twin));
}
