/*
 * A vector holds twice as many words of 32 bits as of 64, and sorts them twice as fast. So a row's
 * proxy here has 32 bits: the top bits of its key's distance from the least key, above the row's
 * position. If that leaves bits out, a few proxies tie though their keys differ, and an insertion
 * sort puts those right. Keys that are bunched would leave it too much to do, and so they go to the
 * general proxy sorter.
 */
#include "sort/by_number.h"

#include "kernel/move.h"
#include "kernel/word.h"
#include "order/field.h"
#include "order/prepare.h"

/* Up to here one sorting network takes the general proxies, and that is as fast. */
enum { FEW_ROWS = 128 };

/* A sample predicts bunched keys. If it errs, the insertion sort gives up after linear work. */
enum { PROBES = 32, BUNCHED_MAX_PROBES = 2, STEPS_PER_ROW = 2 };

struct keys {
	struct psi_number number;
	const unsigned char *first;
	size_t stride;
	size_t count;
	unsigned index_bits;
	uint64_t low;  /* the least */
	unsigned bits; /* of the greatest, less that */
};

PSI_INLINE uint64_t key_at(struct keys keys, size_t i)
{
	return psi_number_read(keys.number, keys.first + i * keys.stride) >>
	       (64 - 8 * keys.number.width);
}

PSI_INLINE void find_range(struct keys *keys)
{
	uint64_t low = UINT64_MAX, high = 0;
	int32_t least = INT32_MAX, most = INT32_MIN; /* every instruction set compares these */

	for (size_t i = 0; keys->number.width == 8 && i < keys->count; i++) {
		const uint64_t key = key_at(*keys, i);

		low = key < low ? key : low;
		high = key > high ? key : high;
	}
	for (size_t i = 0; keys->number.width < 8 && i < keys->count; i++) {
		const int32_t key = (int32_t)((uint32_t)key_at(*keys, i) ^ UINT32_C(1) << 31);

		least = key < least ? key : least;
		most = key > most ? key : most;
	}
	if (keys->number.width < 8) {
		low = (uint64_t)((int64_t)least - INT32_MIN);
		high = (uint64_t)((int64_t)most - INT32_MIN);
	}
	keys->low = low;
	keys->bits = psi_bit_width((high - low) | 1);
}

/* Whether the gaps between the keys of a sample mostly span enough proxies for the rows in them. */
PSI_INLINE bool seem_spread(struct keys keys)
{
	const size_t step = keys.count / PROBES;
	uint64_t sample[PROBES];
	size_t bunched = 0;

	for (size_t i = 0; i < PROBES; i++)
		sample[i] = key_at(keys, i * step);
	psi_sort_words(&psi_kernel()->words64, sample, PROBES);
	for (size_t i = 2; i < PROBES; i++)
		bunched += sample[i] != sample[i - 1] && sample[i - 1] != sample[i - 2] &&
			   (sample[i] - sample[i - 2]) >> (keys.bits + keys.index_bits - 32) <
				   step / 2;
	return bunched <= BUNCHED_MAX_PROBES;
}

PSI_INLINE void write_proxies(struct keys keys, uint32_t *restrict words)
{
	for (uint32_t i = 0; i < (uint32_t)keys.count; i++) {
		const uint64_t key = key_at(keys, i);
		const uint32_t top = keys.number.width < 8 ?
					     ((uint32_t)key - (uint32_t)keys.low)
						     << (32 - keys.bits) :
					     (uint32_t)((key - keys.low) << (64 - keys.bits) >> 32);

		words[i] = (top & UINT32_MAX << keys.index_bits) | i;
	}
}

PSI_INLINE void gather(unsigned char *restrict to, const unsigned char *restrict rows,
		       const uint32_t *words, size_t count, uint32_t mask, size_t size)
{
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++) {
		psi_prefetch_beyond(to + i * size, 2048);
		psi_copy_row(to + i * size, rows + (words[i] & mask) * size, size);
	}
}

static void place_rows(unsigned char *to, const struct psi_chunk *chunk, const uint32_t *words,
		       unsigned index_bits)
{
	PSI_FOR_ROW_SIZE(chunk->order->row_size, gather, to, chunk->rows, words, chunk->count,
			 ~(UINT32_MAX << index_bits));
}

/*
 * Finishes rows that are in the order of their proxies, by insertion. Returns false if that takes
 * too many steps. A first pass lists the rows that are out of place, without a branch that would be
 * mispredicted at each. Equal keys are not among them, and so cost nothing.
 */
PSI_INLINE bool settle_ties(struct keys keys, unsigned char *rows, uint32_t *restrict misplaced)
{
	uint64_t greatest = 0;
	size_t count = 0, steps = 0;

#pragma GCC unroll 4
	for (uint32_t i = 0; i < (uint32_t)keys.count; i++) {
		const uint64_t key = key_at(keys, i);

		misplaced[count] = i;
		count += key < greatest;
		greatest = key < greatest ? greatest : key;
	}
	for (size_t i = 0; i < count; i++) {
		size_t at = misplaced[i];
		const uint64_t key = key_at(keys, at);

		do
			psi_swap_bytes(rows + (at - 1) * keys.stride, rows + at * keys.stride,
				       keys.stride);
		while (--at && key_at(keys, at - 1) > key);
		if ((steps += misplaced[i] - at) > STEPS_PER_ROW * keys.count)
			return false;
	}
	return true;
}

PSI_INLINE bool sort_strided(struct keys keys, const struct psi_chunk *chunk, uint32_t *words,
			     unsigned char *to, size_t stride)
{
	keys.stride = stride;
	find_range(&keys);

	const bool is_exact = keys.bits + keys.index_bits <= 32;

	if (!is_exact && !seem_spread(keys))
		return false;
	write_proxies(keys, words);
	psi_sort_words(&psi_kernel()->words32, words, keys.count);
	place_rows(to, chunk, words, keys.index_bits);
	keys.first = to + chunk->order->keys->offset;
	return is_exact || settle_ties(keys, to, words);
}

/* A key and a value of one size are the usual pair. A constant stride lets its loops vectorise. */
PSI_INLINE bool sort_as(struct psi_number number, struct keys keys, const struct psi_chunk *chunk,
			uint32_t *words, unsigned char *to)
{
	keys.number = number;
	return keys.stride == 2 * number.width && !number.is_float ?
		       sort_strided(keys, chunk, words, to, 2 * number.width) :
		       sort_strided(keys, chunk, words, to, keys.stride);
}

bool psi_sort_by_number(const struct psi_chunk *chunk, uint64_t *work, unsigned char *to)
{
	const struct psi_order *const order = chunk->order;

	if (chunk->count <= FEW_ROWS || !psi_order_is_number(order) ||
	    !psi_kernel()->words32.beats_radix)
		return false;

	const struct psi_field field = psi_field_of_key(order->keys, true);
	const struct keys keys = { .number = psi_number_of(&field),
				   .first = chunk->rows + order->keys->offset,
				   .stride = order->row_size,
				   .count = chunk->count,
				   .index_bits = psi_bit_width(chunk->count - 1) };

	PSI_ASSERT(keys.index_bits < 32);
	return PSI_FOR_NUMBER(keys.number, sort_as, keys, chunk, (uint32_t *)work, to);
}
