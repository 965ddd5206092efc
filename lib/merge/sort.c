/*
 * The merge sort for rows in no order. It sorts words: small rows, or the addresses of any rows.
 *
 * On such input a merge's branch is a coin toss, and each comparison waits for the one before. So
 * each merge runs without branches and from both ends at once, with two comparisons in flight:
 *
 *     from:  | left ->     <- left_last | right ->     <- right_last |
 *     to:    | front ->                                      <- back |
 *
 * The halves differ by at most one row and each end takes half the rows, so neither end can run
 * out, and no bounds are checked. That is why this is not the merge of pair.c, whose runs have any
 * lengths. If the ends fail to meet, the comparator contradicted itself, and the halves are copied
 * unmerged so that no row is lost.
 *
 * Two recursions share that merge. One goes back and forth between two arrays. The other, "within",
 * copies each merge back at once, for comparators that may see only the caller's array.
 */
#include "merge/sort.h"

#include "kernel/move.h"
#include "merge/take.h"

/* From here on, one more comparison, to find halves that are already in order, adds at most 3%. */
enum { NATURAL_MIN_ROWS = 32 };

/* Up to here, a call to memcpy costs more than the copy. */
enum { FEW_ROWS = 12 };

/* Constant in each copy of the sort. */
struct kind {
	size_t width;
	bool indirect;
	bool plain;
};

/* The loop in psi_copy_row would double the time for the largest words. */
PSI_INLINE void copy_word(unsigned char *to, const unsigned char *from, size_t width)
{
	_Static_assert(PSI_WITHIN_MAX_BYTES <= 32, "two copies of 16 bytes cover a word");
	if (width > 16) {
		memcpy(to, from, 16);
		memcpy(to + width - 16, from + width - 16, 16);
	} else {
		psi_copy_row(to, from, width);
	}
}

PSI_INLINE int compare(struct psi_comparer comparer, struct kind kind, const unsigned char *a,
		       const unsigned char *b)
{
	const void *const x = kind.indirect ? (const void *)(uintptr_t)psi_load64(a) : a;
	const void *const y = kind.indirect ? (const void *)(uintptr_t)psi_load64(b) : b;

	return kind.plain ? comparer.plain(x, y) : comparer.with_context(x, y, comparer.context);
}

PSI_INLINE bool halves_rise(struct psi_comparer comparer, struct kind kind,
			    const unsigned char *words, size_t count)
{
	const unsigned char *const right = words + count / 2 * kind.width;

	return count >= NATURAL_MIN_ROWS && compare(comparer, kind, right - kind.width, right) <= 0;
}

PSI_INLINE void merge(struct psi_comparer comparer, struct kind kind, const unsigned char *from,
		      size_t count, unsigned char *to)
{
	const size_t width = kind.width;
	const ptrdiff_t step = (ptrdiff_t)width;
	const unsigned char *left = from, *right = from + count / 2 * width;
	const unsigned char *left_last = right - width, *right_last = from + (count - 1) * width;
	unsigned char *front = to, *back = to + (count - 1) * width;

	PSI_ASSERT(count >= 2 && !psi_overlap(from, count * width, to, count * width));
	for (; back - front > step; front += width, back -= width) {
		copy_word(front,
			  psi_take(compare(comparer, kind, left, right), &right, &left, step),
			  width);
		copy_word(back,
			  psi_take(compare(comparer, kind, left_last, right_last), &left_last,
				   &right_last, -step),
			  width);
	}
	if (front < back)
		copy_word(front,
			  psi_take(compare(comparer, kind, left, right), &right, &left, step),
			  width);
	if (left > left_last + width || right > right_last + width)
		memcpy(to, from, count * width);
	else
		copy_word(back, left + ((right - left) & -(ptrdiff_t)(left > left_last)), width);
}

PSI_INLINE void sort_two(struct psi_comparer comparer, struct kind kind, const unsigned char *from,
			 unsigned char *to)
{
	const size_t first =
		kind.width & -(size_t)(compare(comparer, kind, from, from + kind.width) > 0);

	copy_word(to, from + first, kind.width);
	copy_word(to + kind.width, from + kind.width - first, kind.width);
}

typedef void sort_fn(const struct psi_comparer *comparer, unsigned char *to, unsigned char *from,
		     size_t count);

/* Both arrays hold the words. Afterwards to holds them in order. */
PSI_INLINE void sort(const struct psi_comparer *comparer, struct kind kind, sort_fn *recurse,
		     unsigned char *to, unsigned char *from, size_t count)
{
	const size_t half = count / 2, middle = half * kind.width;

	if (count == 2) {
		sort_two(*comparer, kind, from, to);
		return;
	}
	if (count == 4) {
		sort_two(*comparer, kind, to, from);
		sort_two(*comparer, kind, to + middle, from + middle);
	} else {
		if (half > 1)
			recurse(comparer, from, to, half);
		recurse(comparer, from + middle, to + middle, count - half);
	}
	if (halves_rise(*comparer, kind, from, count))
		memcpy(to, from, count * kind.width);
	else
		merge(*comparer, kind, from, count, to);
}

#define DEFINE_SORT(name, width, indirect, plain)                                               \
	static void name(const struct psi_comparer *comparer, unsigned char *to,                \
			 unsigned char *from, size_t count)                                     \
	{                                                                                       \
		sort(comparer, (struct kind){ width, indirect, plain }, name, to, from, count); \
	}

DEFINE_SORT(addresses_plain, 8, true, true)
DEFINE_SORT(addresses_with_context, 8, true, false)
DEFINE_SORT(sort_8_plain, 8, false, true)
DEFINE_SORT(sort_8_with_context, 8, false, false)
DEFINE_SORT(sort_4_plain, 4, false, true)
DEFINE_SORT(sort_4_with_context, 4, false, false)

/* What stays the same throughout a sort within the array. */
struct within {
	struct psi_comparer comparer;
	size_t width;
	unsigned char *spare;
};

typedef void within_fn(const struct within *within, unsigned char *rows, size_t count);

/* Row by row: a wider load would stall on the stores that it spans. */
PSI_INLINE void copy_few(unsigned char *to, const unsigned char *from, size_t count, size_t width)
{
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++) {
		copy_word(to + i * width, from + i * width, width);
		__asm__("" ::: "memory");
	}
}

PSI_INLINE void order_two(struct psi_comparer comparer, struct kind kind, unsigned char *rows)
{
	unsigned char pair[2 * PSI_WITHIN_MAX_BYTES];

	sort_two(comparer, kind, rows, pair);
	copy_few(rows, pair, 2, kind.width);
}

PSI_INLINE void merge_few(const struct within *within, struct kind kind, unsigned char *rows,
			  size_t count)
{
	merge(within->comparer, kind, rows, count, within->spare);
	copy_few(rows, within->spare, count, kind.width);
}

PSI_INLINE void sort_within(const struct within *within, struct kind kind, within_fn *recurse,
			    unsigned char *rows, size_t count)
{
	const size_t half = count / 2;
	unsigned char *const right = rows + half * kind.width;

	if (count == 2) {
		order_two(within->comparer, kind, rows);
	} else if (count == 3) {
		order_two(within->comparer, kind, right);
		merge_few(within, kind, rows, 3);
	} else if (count == 4) {
		order_two(within->comparer, kind, rows);
		order_two(within->comparer, kind, right);
		merge_few(within, kind, rows, 4);
	} else {
		recurse(within, rows, half);
		recurse(within, right, count - half);
		if (count <= FEW_ROWS) {
			merge_few(within, kind, rows, count);
		} else if (!halves_rise(within->comparer, kind, rows, count)) {
			merge(within->comparer, kind, rows, count, within->spare);
			memcpy(rows, within->spare, count * kind.width);
		}
	}
}

#define DEFINE_WITHIN(name, width, plain)                                                     \
	static void name(const struct within *within, unsigned char *rows, size_t count)      \
	{                                                                                     \
		sort_within(within, (struct kind){ width, false, plain }, name, rows, count); \
	}

DEFINE_WITHIN(within_4_plain, 4, true)
DEFINE_WITHIN(within_4_with_context, 4, false)
DEFINE_WITHIN(within_8_plain, 8, true)
DEFINE_WITHIN(within_8_with_context, 8, false)
DEFINE_WITHIN(within_16, 16, within->comparer.plain)
DEFINE_WITHIN(within_12, 12, within->comparer.plain)
DEFINE_WITHIN(within_any, within->width, within->comparer.plain)

void psi_merge_within(const struct psi_comparer *comparer, void *rows, size_t count,
		      size_t row_size, void *spare)
{
	const struct within within = { *comparer, row_size, spare };

	PSI_ASSERT(row_size <= PSI_WITHIN_MAX_BYTES);
	if (count < 2)
		return;
	if (row_size == 8)
		(comparer->plain ? within_8_plain : within_8_with_context)(&within, rows, count);
	else if (row_size == 4)
		(comparer->plain ? within_4_plain : within_4_with_context)(&within, rows, count);
	else if (row_size == 12)
		within_12(&within, rows, count);
	else
		(row_size == 16 ? within_16 : within_any)(&within, rows, count);
}

void psi_merge_addresses(const struct psi_comparer *comparer, uint64_t *addresses, size_t count,
			 uint64_t *spare)
{
	if (count < 2)
		return;
	memcpy(spare, addresses, count * sizeof *spare);
	(comparer->plain ? addresses_plain : addresses_with_context)(
		comparer, (unsigned char *)addresses, (unsigned char *)spare, count);
}

void psi_merge_words(const struct psi_comparer *comparer, void *rows, size_t count, size_t row_size,
		     void *copy)
{
	PSI_ASSERT(psi_is_word_sized(row_size));
	if (count < 2)
		return;
	if (row_size == 8)
		(comparer->plain ? sort_8_plain : sort_8_with_context)(comparer, rows, copy, count);
	else
		(comparer->plain ? sort_4_plain : sort_4_with_context)(comparer, rows, copy, count);
}
