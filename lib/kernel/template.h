/*
 * One kernel, made from an instruction set's primitives. Before including this, define:
 *
 *   KERNEL, KERNEL_NAME   its symbol and its name
 *   TARGET                the attribute that enables the instructions, or nothing
 *   vector                a type that holds LANES(width) words, which is a macro too
 *   usable()              whether this CPU has them
 *   lanes_under(v, limit) a bit for each 64-bit word that is under the biased limit
 *
 * and these, each of which takes the width of a word last:
 *
 *   load, store           a whole vector, unaligned
 *   load_some(from, n)    the first n words, n being 1 or more; the other lanes load as all ones
 *   store_last(end, v, n) the last n lanes, from 1 to all of them, so that they end at end
 *   rotate(v, n)          lane i becomes lane i + n; lanes under n may hold anything
 *   splat(word)
 *   biased(v)             its own inverse; takes words to the form in which they are compared
 *   order_pair(&a, &b)    leaves the lesser of each lane in a and the greater in b (biased)
 *   swap_lanes(v, x)      lane i becomes lane i ^ x
 *   blend(a, b, bit)      b in the lanes whose number has that bit, else a
 *   zip(&a, &b)           interleaves their lanes, the lower halves into a
 *   store_sides(v, key, pivot, valid, left, right)
 *                         of the first valid words, stores those whose key is under the pivot (both
 *                         biased) from left on and the others so that they end at right.
 *                         Returns how many went left. It may write a whole vector at both.
 *
 * It may also define EXTRACT_BITS(word, mask), which gathers the bits under any mask, and with it
 * the kernel's fit_mask. If doubles are cheaper to order than 64-bit words, it defines
 * ORDER_DOUBLES(&a, &b), which is order_pair for them, and add_64(v, word).
 */
#include "kernel/network.h"
#include "kernel/partition.h"

TARGET PSI_INLINE void map_words(void *words, size_t count, struct psi_word_map map, size_t width)
{
	for (size_t i = 0; width == 8 && i < count; i++) {
		const uint64_t word = psi_word_get(words, i, 8) ^ map.before;

		psi_word_set(words, i, 8, word ^ (-(word >> 63) & map.if_negative) ^ map.after);
	}
	for (size_t i = 0; width == 4 && i < count; i++) {
		const uint32_t word = (uint32_t)psi_word_get(words, i, 4) ^ (uint32_t)map.before;

		psi_word_set(words, i, 4,
			     word ^ (-(word >> 31) & (uint32_t)map.if_negative) ^
				     (uint32_t)map.after);
	}
}

/* A NaN's magnitude exceeds infinity's, so their difference is negative. */
TARGET static bool has_nan_32(const void *words, size_t count)
{
	uint32_t beyond = 0;

	for (size_t i = 0; i < count; i++)
		beyond |=
			(UINT32_C(0xff) << 23) - ((uint32_t)psi_word_get(words, i, 4) & INT32_MAX);
	return beyond >> 31;
}

TARGET static bool has_nan_64(const void *words, size_t count)
{
	uint64_t beyond = 0;

	for (size_t i = 0; i < count; i++)
		beyond |= (UINT64_C(0x7ff) << 52) - (psi_word_get(words, i, 8) & INT64_MAX);
	return beyond >> 63;
}

/* A sum as wide as the words lets the compiler keep it in their lanes. */
TARGET static size_t count_equal_32(const void *words, size_t count, uint64_t word)
{
	uint32_t equal = 0;

#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++)
		equal += (uint32_t)psi_word_get(words, i, 4) == (uint32_t)word;
	return equal;
}

TARGET static size_t count_equal_64(const void *words, size_t count, uint64_t word)
{
	size_t equal = 0;

#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++)
		equal += psi_word_get(words, i, 8) == word;
	return equal;
}

/* A group of vectors is dismissed by its least word in each lane. */
TARGET PSI_INLINE size_t find_under(const unsigned char *words, size_t count, uint64_t limit,
				    uint64_t flip, size_t width)
{
	enum { GROUP_BYTES = 256 };
	const vector mask = biased(splat(flip, width), width);
	const size_t group = GROUP_BYTES / width, step = LANES(width) * width;
	size_t i = 0;

	for (; i + group <= count; i += group) {
		const unsigned char *const from = words + i * width;
		vector least = load(from, width) ^ mask;
		unsigned char lanes[sizeof least];
		bool found = false;

		UNROLLED
		for (size_t at = 0; at < GROUP_BYTES; at += step) {
			vector next = load(from + at, width) ^ mask;

			if (at % 64 == 0)
				psi_prefetch_beyond(from + at, PSI_SCAN_PREFETCH_BYTES);
			order_pair(&least, &next, width);
		}
		store(lanes, biased(least, width), width);
		for (size_t lane = 0; lane < LANES(width); lane++)
			found |= psi_word_get(lanes, lane, width) < limit;
		if (found)
			break;
	}
	while (i < count && (psi_word_get(words, i, width) ^ flip) >= limit)
		i++;
	return i;
}

#ifndef EXTRACT_BITS
#define EXTRACT_BITS(word, mask) (((word) & (mask)) >> __builtin_ctzll((mask) | UINT64_C(1) << 63))

/* This way of extracting takes a mask without gaps. */
static unsigned fit_mask(uint64_t wanted, unsigned room, uint64_t *mask)
{
	const unsigned end = psi_bit_width(wanted);
	const unsigned bits = (unsigned)psi_min(room, end - (unsigned)__builtin_ctzll(wanted));

	*mask = ((UINT64_C(1) << bits) - 1) << (end - bits);
	return bits;
}
#endif

TARGET PSI_INLINE void pack_fields(uint64_t *restrict words, size_t count,
				   const unsigned char *slots, struct psi_packing packing,
				   size_t fields)
{
	for (size_t i = 0; i < count; i++) {
		const unsigned char *const slot =
			slots + (words[i] & packing.index_mask) * packing.slot_bytes;
		uint64_t word = words[i] & packing.kept;

		for (size_t f = 0; f < fields; f++)
			word |= EXTRACT_BITS(psi_load_big(slot + packing.fields[f].offset),
					     packing.fields[f].mask)
				<< packing.fields[f].shift;
		words[i] = word;
	}
}

TARGET static void pack(uint64_t *words, size_t count, const unsigned char *slots,
			const struct psi_packing *packing)
{
	if (packing->field_count == 1)
		pack_fields(words, count, slots, *packing, 1);
	else if (packing->field_count < PSI_PACKED_FIELDS)
		pack_fields(words, count, slots, *packing, PSI_PACKED_FIELDS - 1);
	else
		pack_fields(words, count, slots, *packing, PSI_PACKED_FIELDS);
}

TARGET static uint64_t find_range(const uint64_t *words, size_t count, uint64_t *greatest)
{
	uint64_t low = UINT64_MAX, high = 0;

	for (size_t i = 0; i < count; i++) {
		low = words[i] < low ? words[i] : low;
		high = words[i] > high ? words[i] : high;
	}
	*greatest = high;
	return low;
}

TARGET static uint64_t find_ties(const uint64_t *words, size_t pairs, uint64_t low_mask)
{
	const vector limit = biased(splat(low_mask + 1, 8), 8);
	const unsigned char *const bytes = (const unsigned char *)words;
	uint64_t ties = 0;

	for (size_t i = 0; i < pairs; i += LANES(8)) {
		const vector differences = load_some(bytes + 8 * i, pairs - i, 8) ^
					   load_some(bytes + 8 * i + 8, pairs - i, 8);

		ties |= (uint64_t)lanes_under(differences, limit) << i;
	}
	return pairs < 64 ? ties & ((UINT64_C(1) << pairs) - 1) : ties;
}

/* These stand apart, so that the shortest arrays do not pay for their stack frames. */
TARGET __attribute__((noinline)) static void sort_rows_32(void *words, size_t count)
{
	sort_several_rows(words, count, 4);
}

TARGET __attribute__((noinline)) static void sort_rows_64(void *words, size_t count)
{
	sort_several_rows(words, count, 8);
}

TARGET static void sort_small_32(void *words, size_t count)
{
	if (count > LANES(4))
		sort_rows_32(words, count);
	else
		sort_one_row(words, count, 4);
}

TARGET static void sort_small_64(void *words, size_t count)
{
	if (count > LANES(8))
		sort_rows_64(words, count);
	else
		sort_one_row(words, count, 8);
}

TARGET static size_t partition_32(void *words, size_t count, uint64_t pivot, uint64_t flip)
{
	return partition(words, count, pivot, flip, 4);
}

TARGET static size_t partition_64(void *words, size_t count, uint64_t pivot, uint64_t flip)
{
	return partition(words, count, pivot, flip, 8);
}

TARGET static size_t find_under_32(const void *words, size_t count, uint64_t limit, uint64_t flip)
{
	return find_under(words, count, limit, flip, 4);
}

TARGET static size_t find_under_64(const void *words, size_t count, uint64_t limit, uint64_t flip)
{
	return find_under(words, count, limit, flip, 8);
}

TARGET static void map_32(void *words, size_t count, const struct psi_word_map *map)
{
	map_words(words, count, *map, 4);
}

TARGET static void map_64(void *words, size_t count, const struct psi_word_map *map)
{
	map_words(words, count, *map, 8);
}

const struct psi_kernel KERNEL = {
	KERNEL_NAME,
	usable,
	{ 4, LANES(4) * NETWORK_VECTORS, LANES(4) >= 4, sort_small_32, partition_32, find_under_32,
	  count_equal_32, map_32, has_nan_32 },
	{ 8, LANES(8) * NETWORK_VECTORS, LANES(8) >= 4, sort_small_64, partition_64, find_under_64,
	  count_equal_64, map_64, has_nan_64 },
	find_ties,
	find_range,
	pack,
	fit_mask,
};
