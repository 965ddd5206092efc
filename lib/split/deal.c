/*
 * Each lane reads a stripe, and appends each row to a buffer for its bucket. A full buffer is a
 * block, and is written over rows that were already read. Sums of the segments' sizes then give
 * each block its slot, and the blocks move there.
 */
#include "split/deal.h"

#include "kernel/move.h"

/* Rows are classified and then copied, and should stay in L1 between the two. */
enum { BATCH_BYTES = 8 << 10 };

enum { TASK_BUCKETS = 64 };

/* The most that is moved between two looks at the stop flag. */
enum { STEP_BYTES = 256 << 10 };

/* Until the slots are known, a block's goal is its number in its segment, above its bucket. */
enum { BUCKET_BITS = 16 };

static size_t row_size(const struct psi_deal *deal)
{
	return deal->splitter->order->row_size;
}

static size_t table_index(const struct psi_deal *deal, size_t stripe, size_t bucket)
{
	return stripe * deal->splitter->bucket_count + bucket;
}

/* A block ends where its buffer does. */
static unsigned char *buffer_at(const struct psi_deal *deal, size_t index)
{
	return deal->buffers + (index + 1) * deal->buffer_bytes - deal->blocks.block_bytes;
}

static size_t first_slot(const struct psi_deal *deal, size_t stripe)
{
	return psi_share(deal->blocks.slots, deal->stripes, stripe);
}

static void set_goal(const struct psi_deal *deal, size_t slot, size_t goal)
{
	atomic_store_explicit(&deal->blocks.goals[slot], goal, memory_order_relaxed);
}

int psi_deal_reserve(struct psi_deal *deal, struct psi_buffer *memory)
{
	const size_t lanes = deal->team->lanes, buckets = deal->splitter->bucket_count;
	const size_t block_rows = deal->buffer_bytes / row_size(deal);
	const size_t block_bytes = block_rows * row_size(deal), slots = deal->count / block_rows;
	const size_t side_slots = psi_min(lanes * buckets, slots);
	const size_t sizes[] = { lanes * buckets * deal->buffer_bytes,
				 2 * lanes * block_bytes,
				 lanes * sizeof(void *),
				 (buckets + 1) * sizeof(size_t),
				 lanes * buckets * sizeof(struct psi_segment),
				 (slots + side_slots) * sizeof(size_t),
				 side_slots * block_bytes };
	void *parts[PSI_COUNT(sizes)];
	const int err = psi_buffer_divide(memory, sizes, parts, PSI_COUNT(sizes));

	if (err)
		return err;
	deal->stripes = lanes;
	deal->block_rows = block_rows;
	deal->buffers = parts[0];
	deal->starts = parts[3];
	deal->segments = parts[4];
	deal->blocks = (struct psi_blocks){ .array = deal->rows,
					    .slots = slots,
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
	struct psi_segment *segments;
	unsigned char *buffers;
	size_t next_slot;
	uint32_t ends[PSI_BUCKETS_WANTED_MAX + 2]; /* of each bucket's rows in buffers */
};

static void write_block(struct stripe *stripe, size_t bucket, const unsigned char *block)
{
	const struct psi_blocks *const blocks = &stripe->deal->blocks;

	memcpy(blocks->array + stripe->next_slot * blocks->block_bytes, block, blocks->block_bytes);
	set_goal(stripe->deal, stripe->next_slot++,
		 stripe->segments[bucket].count++ << BUCKET_BITS | bucket);
}

/* The memory bus is idle meanwhile, so it fetches the next batch. */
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

static void read_stripe(void *context, unsigned lane, size_t index)
{
	const struct psi_deal *const deal = context;
	const size_t size = row_size(deal), bucket_count = deal->splitter->bucket_count;
	const size_t batch = psi_min(PSI_BATCH_MAX_ROWS, psi_max(8, BATCH_BYTES / size));
	const size_t first = first_slot(deal, index) * deal->block_rows;
	const size_t end_slot = first_slot(deal, index + 1);
	const size_t end = index + 1 < deal->stripes ? end_slot * deal->block_rows : deal->count;
	const size_t unused = deal->buffer_bytes - deal->blocks.block_bytes;
	uint16_t buckets[PSI_BATCH_MAX_ROWS];
	struct stripe stripe; /* not cleared, as it is large */

	stripe.deal = deal;
	stripe.segments = deal->segments + table_index(deal, index, 0);
	stripe.buffers = deal->buffers + table_index(deal, index, 0) * deal->buffer_bytes;
	stripe.next_slot = first_slot(deal, index);
	for (size_t b = 0; b < bucket_count; b++) {
		stripe.segments[b].count = 0;
		stripe.ends[b] = (uint32_t)(b * deal->buffer_bytes + unused);
	}
	for (size_t at = first; at < end && !psi_team_stopped(deal->team); at += batch) {
		const size_t count = psi_min(batch, end - at);

		psi_classify(deal->splitter, deal->rows + at * size, count, buckets);
		PSI_FOR_ROW_SIZE(size, append_rows, &stripe, deal->rows + at * size, count,
				 buckets);
	}
	for (size_t b = 0; b < bucket_count; b++)
		stripe.segments[b].count = stripe.segments[b].count * deal->block_rows +
					   (stripe.ends[b] % deal->buffer_bytes - unused) / size;
	for (size_t slot = stripe.next_slot; slot < end_slot; slot++)
		set_goal(deal, slot, PSI_HOLE);
	psi_team_touch(deal->team, 2 * (end - first) * size);
	if (deal->on_stripe)
		deal->on_stripe(deal->context, lane, end - first);
}

static size_t buffered_bytes(const struct psi_deal *deal, size_t index)
{
	return deal->segments[index].count % deal->block_rows * row_size(deal);
}

/* The rows in a stripe's buffers fill the gap between what it wrote and what it read. */
static void restore_stripe(void *context, unsigned lane, size_t stripe)
{
	const struct psi_deal *const deal = context;
	const size_t first = table_index(deal, stripe, 0), end = table_index(deal, stripe + 1, 0);
	unsigned char *to = deal->rows + first_slot(deal, stripe) * deal->blocks.block_bytes;

	(void)lane;
	for (size_t i = first; i < end; i++)
		to += deal->segments[i].count / deal->block_rows * deal->blocks.block_bytes;
	for (size_t i = first; i < end; to += buffered_bytes(deal, i++))
		memcpy(to, buffer_at(deal, i), buffered_bytes(deal, i));
}

/* Places some buckets' segments within those, and leaves their sizes in starts. */
static void add_up_buckets(void *context, unsigned lane, size_t task)
{
	const struct psi_deal *const deal = context;
	const size_t first = task * TASK_BUCKETS;
	const size_t end = psi_min(first + TASK_BUCKETS, deal->splitter->bucket_count);

	(void)lane;
	memset(deal->starts + first + 1, 0, (end - first) * sizeof *deal->starts);
	for (size_t stripe = 0; stripe < deal->stripes; stripe++) {
		for (size_t b = first; b < end; b++) {
			struct psi_segment *const segment =
				&deal->segments[table_index(deal, stripe, b)];

			segment->first = deal->starts[b + 1];
			deal->starts[b + 1] += segment->count;
		}
	}
	psi_team_touch(deal->team, deal->stripes * (end - first) * sizeof(struct psi_segment));
}

static void aim_stripe(void *context, unsigned lane, size_t stripe)
{
	struct psi_deal *const deal = context;
	struct psi_segment *const segments = deal->segments + table_index(deal, stripe, 0);
	const size_t block_rows = deal->block_rows, end = first_slot(deal, stripe + 1);

	(void)lane;
	for (size_t b = 0; b < deal->splitter->bucket_count; b++) {
		struct psi_segment *const segment = &segments[b];

		segment->first += deal->starts[b];
		segment->side_slot = PSI_HOLE;
		if (segment->count >= block_rows &&
		    psi_round_up(segment->first, block_rows) - segment->first >
			    segment->count % block_rows) {
			segment->side_slot = deal->blocks.slots + deal->side_used++;
			set_goal(deal, segment->side_slot, PSI_HOLE);
		}
	}
	for (size_t slot = first_slot(deal, stripe); slot < end; slot++) {
		const size_t goal = deal->blocks.goals[slot];

		if (goal == PSI_HOLE)
			break;

		const struct psi_segment *const segment = &segments[goal % (1 << BUCKET_BITS)];
		const size_t to = psi_divide_up(segment->first, block_rows) + (goal >> BUCKET_BITS);

		set_goal(deal, slot,
			 (to + 1) * block_rows <= segment->first + segment->count ?
				 to :
				 segment->side_slot);
	}
}

bool psi_deal(struct psi_deal *deal)
{
	const struct psi_team *const team = deal->team;
	const size_t buckets = deal->splitter->bucket_count;

	psi_team_run(team, deal->stripes, read_stripe, deal);
	if (psi_team_stopped(team)) {
		psi_team_run(team, deal->stripes, restore_stripe, deal);
		return false;
	}
	psi_team_run(team, psi_divide_up(buckets, TASK_BUCKETS), add_up_buckets, deal);
	deal->starts[0] = 0;
	for (size_t b = 0; b < buckets; b++)
		deal->starts[b + 1] += deal->starts[b];
	psi_team_run(team, deal->stripes, aim_stripe, deal);
	deal->blocks.side_slots = deal->side_used;
	if (psi_move_blocks(team, &deal->blocks))
		return true;
	for (size_t i = 0; i < deal->stripes * buckets; i++)
		psi_pour_into_holes(&deal->blocks, buffer_at(deal, i), buffered_bytes(deal, i));
	return false;
}

/* Where a segment's rows lie after the deal, in their order. */
struct parts {
	unsigned char *place;
	struct psort_slice in_place, on_side, buffered;
};

static struct parts parts_of(const struct psi_deal *deal, size_t number)
{
	const size_t index = table_index(deal, number % deal->stripes, number / deal->stripes);
	const struct psi_segment *const segment = &deal->segments[index];
	const struct psi_blocks *const blocks = &deal->blocks;
	const bool side = segment->side_slot != PSI_HOLE;
	const size_t slots = segment->count / deal->block_rows - side;
	const size_t slot = slots ? psi_divide_up(segment->first, deal->block_rows) : 0;

	return (struct parts){
		deal->rows + segment->first * row_size(deal),
		{ deal->rows + slot * blocks->block_bytes, slots * blocks->block_bytes },
		{ blocks->side +
			  (side ? segment->side_slot - blocks->slots : 0) * blocks->block_bytes,
		  side ? blocks->block_bytes : 0 },
		{ buffer_at(deal, index), buffered_bytes(deal, index) },
	};
}

static unsigned char *append(unsigned char *to, struct psort_slice slice)
{
	return (unsigned char *)memcpy(to, slice.data, slice.length) + slice.length;
}

unsigned char *psi_gather_segment(const struct psi_deal *deal, size_t segment, unsigned char *to)
{
	const struct parts parts = parts_of(deal, segment);

	return append(append(append(to, parts.in_place), parts.on_side), parts.buffered);
}

/* After a stop the gap before the blocks stays where it is, and takes some of the loose rows. */
void psi_settle_segment(const struct psi_deal *deal, size_t segment)
{
	struct parts parts = parts_of(deal, segment);
	const unsigned char *const from = parts.in_place.data;
	const size_t length = parts.in_place.length,
		     step = psi_round_up(STEP_BYTES, row_size(deal));
	size_t gap = length ? (size_t)(from - parts.place) : 0, done = 0;

	for (size_t part; gap && done < length && !psi_team_stopped(deal->team); done += part) {
		part = psi_min(step, length - done);
		memmove(parts.place + done, from + done, part);
	}
	psi_team_touch(deal->team, 2 * done);

	struct psort_slice *const first = parts.on_side.length ? &parts.on_side : &parts.buffered;

	memcpy(parts.place + done, first->data, gap);
	*first = (struct psort_slice){ (const unsigned char *)first->data + gap,
				       first->length - gap };
	append(append(parts.place + gap + length, parts.on_side), parts.buffered);
}
