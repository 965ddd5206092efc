/*
 * Small rows with one number for a key move as cheaply as their proxies would. So the rows
 * themselves are dealt by two digits from the top of their keys' range, the lower digit first. If
 * the range has more bits than those, a few rows are still out of order, and they sink to their
 * places. Keys that are bunched would leave many, and go to the proxy sorter instead.
 */
#include "sort/digits.h"

#include "order/field.h"
#include "order/prepare.h"

/* The counters of a larger digit would not stay in L1 beside the rows. */
enum { DIGIT_MAX_BITS = 12, PROBES = 32 };

/* The counters have 16 bits. Under the least, a sorting network on proxies is faster. */
enum { MIN_ROWS = 384, MAX_ROWS = UINT16_MAX };

struct keys {
	struct psi_number number;
	size_t offset;
	uint64_t low;	     /* the least */
	unsigned shift;	     /* of the lower digit */
	unsigned digit_bits; /* of each */
};

PSI_INLINE uint64_t key_of(struct keys keys, const unsigned char *row)
{
	return psi_number_read(keys.number, row + keys.offset) >> (64 - 8 * keys.number.width);
}

PSI_INLINE size_t digit_of(struct keys keys, const unsigned char *row, bool upper)
{
	const uint64_t key = key_of(keys, row) - keys.low;

	return upper ? (size_t)(key >> (keys.shift + keys.digit_bits)) :
		       (size_t)(key >> keys.shift) & ((1U << keys.digit_bits) - 1);
}

PSI_INLINE void fit_digits(struct keys *keys, const unsigned char *rows, size_t count, size_t size)
{
	/* More counters than rows would not repay their time, nor fit the work. */
	const unsigned most = (unsigned)psi_min(DIGIT_MAX_BITS, psi_bit_width(count) - 1);
	uint64_t low = UINT64_MAX, high = 0;

#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++) {
		const uint64_t key = key_of(*keys, rows + i * size);

		low = key < low ? key : low;
		high = key > high ? key : high;
	}

	const unsigned bits = psi_bit_width(high - low);

	/* With 256 times as many values as rows, few rows share both digits. */
	keys->digit_bits = bits <= 2 * most ? (bits + 1) / 2 :
					      (unsigned)psi_min(most, (psi_bit_width(count) + 8) / 2);
	keys->shift = bits - (unsigned)psi_min(bits, (size_t)2 * keys->digit_bits);
	keys->low = low;
}

/* Whether, of a few rows, those with different keys mostly differ in their upper digit. */
PSI_INLINE bool seem_spread(struct keys keys, const unsigned char *rows, size_t count, size_t size)
{
	uint64_t seen[(1 << DIGIT_MAX_BITS) / 64] = { 0 }, last[PROBES] = { 0 };
	size_t clashes = 0;

	for (size_t i = 0; i < PROBES; i++) {
		const unsigned char *const row = rows + i * (count / PROBES) * size;
		const size_t digit = digit_of(keys, row, true);

		clashes += seen[digit / 64] >> digit % 64 & (last[digit % PROBES] != key_of(keys, row));
		seen[digit / 64] |= UINT64_C(1) << digit % 64;
		last[digit % PROBES] = key_of(keys, row);
	}
	return clashes <= 4 + ((size_t)2048 >> keys.digit_bits);
}

/* Turns the counts of a digit's values into places, and moves each row to the next of its own. */
PSI_INLINE void deal(struct keys keys, bool upper, uint16_t *restrict places,
		     const unsigned char *restrict from, unsigned char *restrict to, size_t count,
		     size_t size)
{
#pragma GCC unroll 4
	for (size_t value = 0, sum = 0; value < (size_t)1 << keys.digit_bits; value++) {
		const uint16_t rows = places[value];

		places[value] = (uint16_t)sum;
		sum += rows;
	}
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++, from += size)
		memcpy(to + places[digit_of(keys, from, upper)]++ * size, from, size);
}

/* An insertion sort, which gives up once it has taken a few steps for each row. */
PSI_INLINE bool sink_strays(struct keys keys, unsigned char *rows, size_t count, size_t size)
{
	uint64_t greatest = 0;
	size_t steps = 0;

#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++) {
		const uint64_t key = key_of(keys, rows + i * size);
		unsigned char held[16];
		size_t at = i;

		if (__builtin_expect(key >= greatest, 1)) {
			greatest = key;
			continue;
		}
		memcpy(held, rows + i * size, size);
		for (; at && key_of(keys, rows + (at - 1) * size) > key; at--)
			memcpy(rows + at * size, rows + (at - 1) * size, size);
		memcpy(rows + at * size, held, size);
		if ((steps += i - at) > 2 * count)
			return false;
	}
	return true;
}

PSI_INLINE bool sort_sized(struct psi_number number, const struct psi_chunk *chunk,
			   unsigned char *work, unsigned char *to, size_t size)
{
	const unsigned char *const rows = chunk->rows;
	const size_t count = chunk->count;
	struct keys keys = { .number = number, .offset = chunk->order->keys->offset };

	fit_digits(&keys, rows, count, size);
	if (keys.shift && !seem_spread(keys, rows, count, size))
		return false;

	const size_t values = (size_t)1 << keys.digit_bits;
	uint16_t *const lower = memset(work + count * size, 0, 2 * values * sizeof *lower);
	uint16_t *const upper = lower + values;

#pragma GCC unroll 2
	for (size_t i = 0; i < count; i++) {
		const size_t low = digit_of(keys, rows + i * size, false);
		const size_t high = digit_of(keys, rows + i * size, true);

		lower[low]++;
		upper[high]++;
	}
	deal(keys, false, lower, rows, work, count, size);
	deal(keys, true, upper, work, to, count, size);
	return !keys.shift || sink_strays(keys, to, count, size);
}

PSI_INLINE bool sort_as(struct psi_number number, const struct psi_chunk *chunk, void *work,
			unsigned char *to)
{
	const size_t size = chunk->order->row_size;

	if (number.is_float)
		return false;
	if (size == 16 && number.width >= 4)
		return sort_sized(number, chunk, work, to, 16);
	if (size == 8 && number.width <= 4)
		return sort_sized(number, chunk, work, to, 8);
	return size == 4 && number.width <= 4 && sort_sized(number, chunk, work, to, 4);
}

bool psi_sort_by_digits(const struct psi_chunk *chunk, uint64_t *work, unsigned char *to)
{
	const struct psi_order *const order = chunk->order;

	if (chunk->count < MIN_ROWS || chunk->count > MAX_ROWS || !psi_order_is_number(order))
		return false;

	const struct psi_field field = psi_field_of_key(order->keys, true);
	const struct psi_number number = psi_number_of(&field);

	return PSI_FOR_NUMBER(number, sort_as, chunk, work, to);
}
