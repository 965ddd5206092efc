/*
 * After a deal in place, the rows of a portion lie in up to three places, in this order: whole
 * blocks within the portion's place in the array, perhaps one block on a side seat, and its buffer.
 * Gathering copies the three elsewhere. Settling shifts the blocks down to the start of the place,
 * and appends the rest. Neither touches another portion's place, so lanes need no lock.
 */
#include "split/portion.h"

/* The most that is moved between two looks at the stop flag, so that a cancel is prompt. */
enum { STEP_BYTES = 256 << 10 };

/* Blocks in scratch lie at random places, which the hardware cannot foresee. */
enum { PREFETCH_BYTES = 2048 };

/* Where the rows of a portion that was dealt in place lie, in their order. */
struct parts {
	struct psort_slice in_place, on_side, buffered;
};

static size_t index_of(const struct psi_deal *deal, size_t number)
{
	return psi_deal_index(deal, number % deal->stripes, number / deal->stripes);
}

static struct parts parts_of(const struct psi_deal *deal, size_t index)
{
	const struct psi_portion *const portion = &deal->portions[index];
	const struct psi_blocks *const blocks = &deal->blocks;
	const bool side = portion->blocks_at != PSI_HOLE;
	const size_t seats = portion->count / deal->block_rows - side;
	const size_t seat = seats ? psi_divide_up(portion->first, deal->block_rows) : 0;
	const size_t side_seat = side ? portion->blocks_at - blocks->seats : 0;

	return (struct parts){
		{ deal->rows + seat * blocks->block_bytes, seats * blocks->block_bytes },
		{ blocks->side + side_seat * blocks->block_bytes, side ? blocks->block_bytes : 0 },
		psi_buffered(deal, index),
	};
}

static unsigned char *append(unsigned char *to, struct psort_slice slice)
{
	return (unsigned char *)memcpy(to, slice.data, slice.length) + slice.length;
}

static unsigned char *gather_from_scratch(const struct psi_deal *deal, size_t index,
					  unsigned char *to)
{
	const size_t *const seats = deal->block_list + deal->portions[index].blocks_at;
	const size_t count = deal->portions[index].count / deal->block_rows;
	const size_t bytes = deal->blocks.block_bytes, ahead = psi_divide_up(PREFETCH_BYTES, bytes);

	for (size_t i = 0; i < count; i++) {
		const unsigned char *const next =
			psi_block_in(deal, deal->scratch, seats[psi_min(i + ahead, count - 1)]);

		for (size_t at = 0; at < bytes; at += 64)
			psi_prefetch_beyond(next, at);
		to = append(to, (struct psort_slice){ psi_block_in(deal, deal->scratch, seats[i]),
						      bytes });
	}
	return append(to, psi_buffered(deal, index));
}

unsigned char *psi_gather_portion(const struct psi_deal *deal, size_t number, unsigned char *to)
{
	if (deal->in_scratch)
		return gather_from_scratch(deal, index_of(deal, number), to);

	const struct parts parts = parts_of(deal, index_of(deal, number));

	return append(append(append(to, parts.in_place), parts.on_side), parts.buffered);
}

/*
 * The gap before the blocks travels up as they move down, and then takes the first of the other
 * rows. After a stop it does so wherever it has got to, which spoils only the order.
 */
static void settle_in_place(const struct psi_deal *deal, struct parts parts, unsigned char *place)
{
	const unsigned char *const from = parts.in_place.data;
	const size_t length = parts.in_place.length, gap = length ? (size_t)(from - place) : 0;
	const size_t step = psi_round_up(STEP_BYTES, deal->row_size);
	struct psort_slice *const loose = parts.on_side.length ? &parts.on_side : &parts.buffered;
	size_t done = 0;

	PSI_ASSERT(gap <= loose->length);
	for (size_t part; gap && done < length && !psi_must_stop(deal->context); done += part) {
		part = psi_min(step, length - done);
		memmove(place + done, from + done, part);
	}
	memcpy(place + done, loose->data, gap);
	*loose = (struct psort_slice){ (const unsigned char *)loose->data + gap,
				       loose->length - gap };
	append(append(place + gap + length, parts.on_side), parts.buffered);
}

void psi_settle_portion(const struct psi_deal *deal, size_t number)
{
	const size_t index = index_of(deal, number), size = deal->row_size;
	unsigned char *const place = deal->rows + deal->portions[index].first * size;

	if (deal->in_scratch)
		gather_from_scratch(deal, index, place);
	else
		settle_in_place(deal, parts_of(deal, index), place);
}
