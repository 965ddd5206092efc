/*
 * Sorts up to 16 vectors in registers; a part of template.h.
 *
 * The vectors are the rows of a matrix. Sorting its columns needs no shuffle. Bitonic merges then
 * join 2, 4, 8 and 16 columns, most of their steps again being between whole vectors, and a
 * transposition puts the words in memory order. Every loop unrolls into straight code.
 */
#include "kernel/kernel.h"

enum { NETWORK_VECTORS = 16 };

/* With a sanitizer's checks in them, unrolling these loops would take the compiler minutes. */
#if defined(__SANITIZE_ADDRESS__)
#define UNROLLED
#elif defined(__clang__)
#if __has_feature(address_sanitizer) || __has_feature(undefined_behavior_sanitizer)
#define UNROLLED
#endif
#endif
#ifndef UNROLLED
#define UNROLLED _Pragma("GCC unroll 64")
#endif

/* Batcher's odd-even merge sort. Its first 1, 5 and 19 pairs sort 2, 4 and 8 inputs. */
/* clang-format off */
static const unsigned char column_pairs[63][2] = {
	{0, 1},
	{2, 3}, {0, 2}, {1, 3}, {1, 2},
	{4, 5}, {6, 7}, {4, 6}, {5, 7}, {5, 6},
	{0, 4}, {2, 6}, {1, 5}, {3, 7}, {2, 4}, {3, 5}, {1, 2}, {3, 4}, {5, 6},
	{8, 9}, {10, 11}, {8, 10}, {9, 11}, {9, 10}, {12, 13}, {14, 15}, {12, 14}, {13, 15}, {13, 14},
	{8, 12}, {10, 14}, {9, 13}, {11, 15}, {10, 12}, {11, 13}, {9, 10}, {11, 12}, {13, 14},
	{0, 8}, {4, 12}, {2, 10}, {6, 14}, {1, 9}, {5, 13}, {3, 11}, {7, 15},
	{4, 8}, {6, 10}, {5, 9}, {7, 11}, {2, 4}, {6, 8}, {10, 12}, {3, 5}, {7, 9}, {11, 13},
	{1, 2}, {3, 4}, {5, 6}, {7, 8}, {9, 10}, {11, 12}, {13, 14},
};
/* clang-format on */

TARGET PSI_INLINE void sort_columns(vector *v, size_t rows, size_t width)
{
	const size_t pairs = rows == 16 ? 63 : rows == 8 ? 19 : rows == 4 ? 5 : rows - 1;

	UNROLLED
	for (size_t i = 0; i < PSI_COUNT(column_pairs); i++)
		if (i < pairs)
			order_pair(&v[column_pairs[i][0]], &v[column_pairs[i][1]], width);
}

/* Orders each lane with lane i ^ x of the same vector. */
TARGET PSI_INLINE vector order_lanes(vector v, unsigned x, unsigned bit, size_t width)
{
	vector other = swap_lanes(v, x, width);

	order_pair(&v, &other, width);
	return blend(v, other, bit, width);
}

/* The first step of a merge compares each word with its mirror image in the other half. */
TARGET PSI_INLINE void order_mirrored(vector *v, size_t rows, unsigned half, size_t width)
{
	if (rows == 1)
		v[0] = order_lanes(v[0], 2 * half - 1, half, width);
	UNROLLED
	for (size_t r = 0; r < NETWORK_VECTORS / 2; r++) {
		if (r >= rows / 2)
			continue;

		vector low = v[r], high = swap_lanes(v[rows - 1 - r], 2 * half - 1, width);

		order_pair(&low, &high, width);
		v[r] = blend(low, high, half, width);
		v[rows - 1 - r] = swap_lanes(blend(high, low, half, width), 2 * half - 1, width);
	}
}

/* Merges each two neighbouring sorted groups of half columns. */
TARGET PSI_INLINE void merge_columns(vector *v, size_t rows, unsigned half, size_t width)
{
	order_mirrored(v, rows, half, width);
	UNROLLED
	for (unsigned step = 0; step < 3; step++) {
		const unsigned bit = 4U >> step;

		UNROLLED
		for (size_t r = 0; r < NETWORK_VECTORS; r++)
			if (bit < half && r < rows)
				v[r] = order_lanes(v[r], bit, bit, width);
	}
	UNROLLED
	for (unsigned step = 0; step < 4; step++) {
		const size_t gap = 8U >> step;

		UNROLLED
		for (size_t r = 0; r < NETWORK_VECTORS; r++)
			if (!(r & gap) && r + gap < rows)
				order_pair(&v[r], &v[r + gap], width);
	}
}

/* Each round moves one bit of a word's row number, the highest first, into its lane number. */
TARGET PSI_INLINE void transpose(vector *v, size_t rows, size_t width)
{
	UNROLLED
	for (unsigned step = 0; step < 4; step++) {
		const size_t gap = 8U >> step;

		UNROLLED
		for (size_t r = 0; r < NETWORK_VECTORS; r++)
			if (!(r & gap) && r + gap < rows)
				zip(&v[r], &v[r + gap], width);
	}
}

/* The first half of the rows are full. */
TARGET PSI_INLINE void sort_rows(unsigned char *words, size_t count, size_t rows, size_t width)
{
	const size_t lanes = LANES(width);
	vector v[NETWORK_VECTORS];

	UNROLLED
	for (size_t r = 0; r < NETWORK_VECTORS; r++) {
		const size_t at = psi_min(r * lanes, count);

		if (r < rows / 2)
			v[r] = biased(load(words + r * lanes * width, width), width);
		else if (r < rows)
			v[r] = biased(load_some(words + at * width, count - at, width), width);
	}
	sort_columns(v, rows, width);
	UNROLLED
	for (unsigned step = 0; step < 4; step++)
		if (1U << step < lanes)
			merge_columns(v, rows, 1U << step, width);
	if (lanes > 1)
		transpose(v, rows, width);
	UNROLLED
	for (size_t r = 0; r < NETWORK_VECTORS; r++) {
		const size_t at = psi_min(r * lanes, count);

		if (r < rows / 2)
			store(words + r * lanes * width, biased(v[r], width), width);
		else if (r < rows)
			store_some(words + at * width, biased(v[r], width), count - at, width);
	}
}

TARGET PSI_INLINE void sort_small(void *words, size_t count, size_t width)
{
	const size_t lanes = LANES(width);

	if (count > 8 * lanes)
		sort_rows(words, count, 16, width);
	else if (count > 4 * lanes)
		sort_rows(words, count, 8, width);
	else if (count > 2 * lanes)
		sort_rows(words, count, 4, width);
	else if (count > lanes)
		sort_rows(words, count, 2, width);
	else
		sort_rows(words, count, 1, width);
}
