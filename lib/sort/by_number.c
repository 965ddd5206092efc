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

/*
 * Sorts the rows whose proxies tie, by insertion. Returns false if that takes too many steps. Most
 * ties are of two proxies, in either order, so the first step of each has no branch.
 */
PSI_INLINE bool settle_ties(struct keys keys, uint32_t *restrict words, uint32_t *restrict tied)
{
	const uint32_t mask = ~(UINT32_MAX << keys.index_bits);
	size_t tie_count = 0, steps = 0;

#pragma GCC unroll 4
	for (uint32_t i = 1; i < (uint32_t)keys.count; i++) {
		tied[tie_count] = i;
		tie_count += (words[i] ^ words[i - 1]) <= mask;
	}
	for (size_t t = 0; t < tie_count; t++) {
		const uint32_t word = words[tied[t]], before = words[tied[t] - 1];
		const uint64_t key = key_at(keys, word & mask);
		const uint32_t exchange =
			(word ^ before) & -(uint32_t)(key_at(keys, before & mask) > key);
		size_t at = tied[t] - 1;

		words[at] = before ^ exchange;
		words[at + 1] = word ^ exchange;
		if (__builtin_expect(!(t && (tied[t - 1] == at) & (exchange != 0)), 1))
			continue;
		for (; at && key_at(keys, words[at - 1] & mask) > key; at--)
			words[at] = words[at - 1];
		words[at] = word;
		if ((steps += tied[t] - at) > STEPS_PER_ROW * keys.count)
			return false;
	}
	return true;
}

PSI_INLINE bool order_strided(struct psi_number number, struct keys keys, uint32_t *words,
			      size_t stride)
{
	keys.number = number;
	keys.stride = stride;
	find_range(&keys);

	const bool is_exact = keys.bits + keys.index_bits <= 32;

	if (!is_exact && !seem_spread(keys))
		return false;
	write_proxies(keys, words);
	psi_sort_words(&psi_kernel()->words32, words, keys.count);
	return is_exact || settle_ties(keys, words, words + keys.count);
}

/* A key and a value of one size are the usual pair. A constant stride lets its loops vectorise. */
PSI_INLINE bool order_as(struct psi_number number, struct keys keys, uint32_t *words)
{
	return keys.stride == 2 * number.width && !number.is_float ?
		       order_strided(number, keys, words, 2 * number.width) :
		       order_strided(number, keys, words, keys.stride);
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
	uint32_t *const words = (uint32_t *)work;

	PSI_ASSERT(keys.index_bits < 32);
	if (!PSI_FOR_NUMBER(keys.number, order_as, keys, words))
		return false;
	PSI_FOR_ROW_SIZE(order->row_size, gather, to, chunk->rows, words, chunk->count,
			 ~(UINT32_MAX << keys.index_bits));
	return true;
}
