/*
 * A row of one word moves as cheaply as its proxy would. So where two digits hold the range of the
 * keys, the rows themselves are dealt by each, the lower first. With three, proxies are faster.
 */
#include "sort/digits.h"

#include "merge/sort.h"
#include "order/field.h"
#include "order/prepare.h"

enum { DIGIT_MAX_BITS = 12, PROBE_ROWS = 8 };

/* The counters have 16 bits. */
enum { MIN_ROWS = 512, MAX_ROWS = UINT16_MAX };

struct keys {
	struct psi_number number;
	size_t offset;
	uint32_t low;	     /* the least */
	unsigned digit_bits; /* half of those that their range needs */
};

PSI_INLINE uint32_t key_of(struct keys keys, const unsigned char *row)
{
	return (uint32_t)(psi_number_read(keys.number, row + keys.offset) >>
			  (64 - 8 * keys.number.width));
}

PSI_INLINE size_t digit_of(struct keys keys, const unsigned char *row, bool upper)
{
	const uint32_t key = key_of(keys, row) - keys.low;

	return upper ? key >> keys.digit_bits : key & ((1U << keys.digit_bits) - 1);
}

/* Measures the range of the first rows. Returns whether its digits have at most so many bits. */
PSI_INLINE bool fit_digits(struct keys *keys, const unsigned char *rows, size_t count, size_t size,
			   size_t most_bits)
{
	uint32_t low = UINT32_MAX, high = 0;

	for (size_t i = 0; i < count; i++) {
		const uint32_t key = key_of(*keys, rows + i * size);

		low = key < low ? key : low;
		high = key > high ? key : high;
	}
	keys->low = low;
	keys->digit_bits = (psi_bit_width(high - low) + 1) / 2;
	return keys->digit_bits <= most_bits;
}

/* Turns the counts of a digit's values into places, and moves each row to the next of its own. */
PSI_INLINE void deal(struct keys keys, bool upper, uint16_t *restrict places,
		     const unsigned char *restrict from, unsigned char *restrict to, size_t count,
		     size_t size)
{
	for (size_t value = 0, sum = 0; !(value >> keys.digit_bits); value++) {
		const uint16_t rows = places[value];

		places[value] = (uint16_t)sum;
		sum += rows;
	}
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++, from += size)
		memcpy(to + places[digit_of(keys, from, upper)]++ * size, from, size);
}

PSI_INLINE bool sort_sized(struct psi_number number, const struct psi_chunk *chunk,
			   unsigned char *work, unsigned char *to, size_t size)
{
	const unsigned char *const rows = chunk->rows;
	const size_t count = chunk->count;
	/* More counters than rows would not repay their time, nor fit the work. */
	const size_t most_bits = psi_min(DIGIT_MAX_BITS, psi_bit_width(count) - 1);
	struct keys keys = { .number = number, .offset = chunk->order->keys->offset };

	if (!fit_digits(&keys, rows, PROBE_ROWS, size, most_bits) ||
	    !fit_digits(&keys, rows, count, size, most_bits))
		return false;

	const size_t values = (size_t)1 << keys.digit_bits;
	uint16_t *const lower = memset(work + count * size, 0, 2 * values * sizeof *lower);
	uint16_t *const upper = lower + values;

	for (size_t i = 0; i < count; i++) {
		const size_t low = digit_of(keys, rows + i * size, false);
		const size_t high = digit_of(keys, rows + i * size, true);

		lower[low]++;
		upper[high]++;
	}
	deal(keys, false, lower, rows, work, count, size);
	deal(keys, true, upper, work, to, count, size);
	return true;
}

PSI_INLINE bool sort_as(struct psi_number number, const struct psi_chunk *chunk, void *work,
			unsigned char *to)
{
	if (number.is_float || number.width == 8)
		return false;
	return chunk->order->row_size == 8 ? sort_sized(number, chunk, work, to, 8) :
					     sort_sized(number, chunk, work, to, 4);
}

bool psi_sort_by_digits(const struct psi_chunk *chunk, uint64_t *work, unsigned char *to)
{
	const struct psi_order *const order = chunk->order;

	if (chunk->count < MIN_ROWS || chunk->count > MAX_ROWS || !psi_order_is_number(order) ||
	    !psi_is_word_sized(order->row_size))
		return false;

	const struct psi_field field = psi_field_of_key(order->keys, true);
	const struct psi_number number = psi_number_of(&field);

	return PSI_FOR_NUMBER(number, sort_as, chunk, work, to);
}
