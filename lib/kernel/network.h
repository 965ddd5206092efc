/*
 * Sorts up to 16 vectors in registers; a part of template.h.
 *
 * The vectors are the rows of a matrix. Sorting its columns needs no shuffle. Bitonic merges then
 * join 2, 4, 8 and 16 columns, most of their steps again being between whole vectors, and a
 * transposition puts the words in memory order. Every loop unrolls into straight code.
 *
 * Words seldom fill the matrix, so the rest is padded with the greatest word, which sorts last.
 * Short arrays mostly lie side by side and are sorted in turn. A store that reached past the end of
 * one, even with those lanes masked off, would make the load of the next wait for the whole sort.
 * So a row that is not full is loaded and stored as the vector that ends where the array does.
 */
#include "kernel/kernel.h"
#include "kernel/table.h"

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

/* Constant wherever a network is inlined. */
struct matrix {
	size_t rows;
	size_t width;
	bool as_doubles; /* see sort_as_doubles */
};

TARGET PSI_INLINE void order_rows(vector *a, vector *b, struct matrix matrix)
{
#ifdef ORDER_DOUBLES
	if (matrix.as_doubles) {
		ORDER_DOUBLES(a, b);
		return;
	}
#endif
	order_pair(a, b, matrix.width);
}

TARGET PSI_INLINE void sort_columns(vector *v, struct matrix matrix)
{
	const size_t rows = matrix.rows;
	const size_t pairs = rows == 16 ? 63 : rows == 8 ? 19 : rows == 4 ? 5 : rows - 1;

	UNROLLED
	for (size_t i = 0; i < PSI_COUNT(column_pairs); i++)
		if (i < pairs)
			order_rows(&v[column_pairs[i][0]], &v[column_pairs[i][1]], matrix);
}

/* Orders each lane with lane i ^ x of the same vector. */
TARGET PSI_INLINE vector order_lanes(vector v, unsigned x, unsigned bit, struct matrix matrix)
{
	const size_t width = matrix.width;
	vector other = swap_lanes(v, x, width);

	order_rows(&v, &other, matrix);
	return blend(v, other, bit, width);
}

/* The first step of a merge compares each word with its mirror image in the other half. */
TARGET PSI_INLINE void order_mirrored(vector *v, unsigned half, struct matrix matrix)
{
	const size_t rows = matrix.rows, width = matrix.width;

	if (rows == 1)
		v[0] = order_lanes(v[0], 2 * half - 1, half, matrix);
	UNROLLED
	for (size_t r = 0; r < NETWORK_VECTORS / 2; r++) {
		if (r >= rows / 2)
			continue;

		vector low = v[r], high = swap_lanes(v[rows - 1 - r], 2 * half - 1, width);

		order_rows(&low, &high, matrix);
		v[r] = blend(low, high, half, width);
		v[rows - 1 - r] = swap_lanes(blend(high, low, half, width), 2 * half - 1, width);
	}
}

/* Merges each two neighbouring sorted groups of half columns. */
TARGET PSI_INLINE void merge_columns(vector *v, unsigned half, struct matrix matrix)
{
	const size_t rows = matrix.rows;

	order_mirrored(v, half, matrix);
	UNROLLED
	for (unsigned step = 0; step < 3; step++) {
		const unsigned bit = 4U >> step;

		UNROLLED
		for (size_t r = 0; r < NETWORK_VECTORS; r++)
			if (bit < half && r < rows)
				v[r] = order_lanes(v[r], bit, bit, matrix);
	}
	UNROLLED
	for (unsigned step = 0; step < 4; step++) {
		const size_t gap = 8U >> step;

		UNROLLED
		for (size_t r = 0; r < NETWORK_VECTORS; r++)
			if (!(r & gap) && r + gap < rows)
				order_rows(&v[r], &v[r + gap], matrix);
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

TARGET PSI_INLINE void sort_matrix(vector *v, struct matrix matrix)
{
	sort_columns(v, matrix);
	UNROLLED
	for (unsigned step = 0; step < 4; step++)
		if (1U << step < LANES(matrix.width))
			merge_columns(v, 1U << step, matrix);
	if (LANES(matrix.width) > 1)
		transpose(v, matrix.rows, matrix.width);
}

/* The first word of row r. The first half of the rows are full, and no row passes the end. */
PSI_INLINE size_t row_start(size_t r, size_t count, struct matrix matrix)
{
	const size_t lanes = LANES(matrix.width);

	return r < matrix.rows / 2 ? r * lanes : psi_min(r * lanes, count - lanes);
}

/* All ones in the lanes of row r whose words an earlier row has too. */
TARGET PSI_INLINE vector padding(size_t r, size_t count, struct matrix matrix)
{
	const size_t width = matrix.width,
		     repeated = r * LANES(width) - row_start(r, count, matrix);

	if (r < matrix.rows / 2)
		return splat(0, width);
	return load((const unsigned char *)psi_ones_then_zeros + PSI_ONES_BYTES - repeated * width,
		    width);
}

/* The last row goes first, so that earlier rows overwrite the padding. */
TARGET PSI_INLINE void store_rows(unsigned char *words, size_t count, const vector *v,
				  struct matrix matrix)
{
	const size_t width = matrix.width;

	UNROLLED
	for (size_t i = 0; i < NETWORK_VECTORS; i++) {
		const size_t r = NETWORK_VECTORS - 1 - i, start = row_start(r, count, matrix);

		if (r < matrix.rows / 2)
			store(words + start * width, v[r], width);
		else if (r < matrix.rows)
			store(words + start * width, rotate(v[r], r * LANES(width) - start, width),
			      width);
	}
}

#ifdef ORDER_DOUBLES
/*
 * Some CPUs take the lesser of two doubles in one step, and that of two 64-bit integers in several.
 * Positive doubles order as their bits do. So words that lie close together, as they do at the end
 * of a quicksort, are moved to between 2^61 and 3 * 2^61. Those are the bits of normal numbers, on
 * which no floating-point mode has any effect. Returns whether the words were that close.
 */
TARGET PSI_INLINE bool sort_as_doubles(unsigned char *words, size_t count, size_t rows)
{
	const struct matrix matrix = { rows, 8, true };
	const uint64_t reach = UINT64_C(1) << 61, first = psi_load64(words);
	const uint64_t low = first < reach ? 0 : first > -reach ? -(2 * reach) : first - reach;
	vector v[NETWORK_VECTORS], offsets = splat(0, 8);

	UNROLLED
	for (size_t r = 0; r < NETWORK_VECTORS; r++) {
		if (r >= rows)
			continue;
		v[r] = add_64(load(words + row_start(r, count, matrix) * 8, 8), -low);
		offsets |= v[r];
		v[r] = add_64(v[r] | (padding(r, count, matrix) & splat(2 * reach - 1, 8)), reach);
	}
	if (lanes_under(offsets, biased(splat(2 * reach, 8), 8)) != (1U << LANES(8)) - 1)
		return false;
	sort_matrix(v, matrix);
	UNROLLED
	for (size_t r = 0; r < NETWORK_VECTORS; r++)
		if (r < rows)
			v[r] = add_64(v[r], low - reach);
	store_rows(words, count, v, matrix);
	return true;
}
#endif

TARGET PSI_INLINE void sort_rows(unsigned char *words, size_t count, size_t rows, size_t width)
{
	const struct matrix matrix = { rows, width, false };
	vector v[NETWORK_VECTORS];

	PSI_ASSERT(count > rows / 2 * LANES(width) && count <= rows * LANES(width));
#ifdef ORDER_DOUBLES
	/* With fewer rows, the test costs what it saves. */
	if (width == 8 && rows >= 8 && sort_as_doubles(words, count, rows))
		return;
#endif
	UNROLLED
	for (size_t r = 0; r < NETWORK_VECTORS; r++)
		if (r < rows)
			v[r] = biased(load(words + row_start(r, count, matrix) * width, width) |
					      padding(r, count, matrix),
				      width);
	sort_matrix(v, matrix);
	UNROLLED
	for (size_t r = 0; r < NETWORK_VECTORS; r++)
		if (r < rows)
			v[r] = biased(v[r], width);
	store_rows(words, count, v, matrix);
}

/* An array that is shorter than a vector needs masks. */
TARGET PSI_INLINE void sort_one_row(unsigned char *words, size_t count, size_t width)
{
	vector v[NETWORK_VECTORS];

	v[0] = biased(load_some(words, count, width), width);
	sort_matrix(v, (struct matrix){ 1, width, false });
	store_last(words + count * width, rotate(biased(v[0], width), LANES(width) - count, width),
		   count, width);
}

TARGET PSI_INLINE void sort_several_rows(void *words, size_t count, size_t width)
{
	const size_t lanes = LANES(width);

	if (count > 8 * lanes)
		sort_rows(words, count, 16, width);
	else if (count > 4 * lanes)
		sort_rows(words, count, 8, width);
	else if (count > 2 * lanes)
		sort_rows(words, count, 4, width);
	else
		sort_rows(words, count, 2, width);
}
