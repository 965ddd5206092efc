/*
 * Merges words back and forth between two arrays. A word is a row, or a row's address.
 *
 * Each merge runs from both ends at once and without branches, so two comparisons are always in
 * flight. Its halves differ by at most one, so neither end can run out, and no bounds are checked.
 * If the ends fail to meet, the comparator contradicted itself and the halves are copied unmerged.
 */
#include "merge/sort.h"

#include "merge/take.h"

/* From here on, one more comparison to find halves that are already in order is cheap. */
enum { NATURAL_MIN_ROWS = 32 };

/* Constant in each copy of the sort. */
struct kind {
	size_t width;
	bool indirect;
	bool plain;
};

PSI_INLINE int compare(struct psi_comparer comparer, struct kind kind, const unsigned char *a,
		       const unsigned char *b)
{
	const void *const x = kind.indirect ? (const void *)(uintptr_t)psi_load64(a) : a;
	const void *const y = kind.indirect ? (const void *)(uintptr_t)psi_load64(b) : b;

	return kind.plain ? comparer.plain(x, y) : comparer.with_context(x, y, comparer.context);
}

PSI_INLINE void merge(struct psi_comparer comparer, struct kind kind, const unsigned char *from,
		      size_t count, unsigned char *to)
{
	const size_t width = kind.width;
	const ptrdiff_t step = (ptrdiff_t)width;
	const unsigned char *left = from, *right = from + count / 2 * width;
	const unsigned char *left_last = right - width, *right_last = from + (count - 1) * width;
	unsigned char *front = to, *back = to + (count - 1) * width;

	if (count >= NATURAL_MIN_ROWS && compare(comparer, kind, left_last, right) <= 0) {
		memcpy(to, from, count * width);
		return;
	}
	for (; back - front > step; front += width, back -= width) {
		memcpy(front, psi_take(compare(comparer, kind, left, right), &right, &left, step),
		       width);
		memcpy(back,
		       psi_take(compare(comparer, kind, left_last, right_last), &left_last,
				&right_last, -step),
		       width);
	}
	if (front < back)
		memcpy(front, psi_take(compare(comparer, kind, left, right), &right, &left, step),
		       width);
	if (left > left_last + width || right > right_last + width)
		memcpy(to, from, count * width);
	else
		memcpy(back, left + ((right - left) & -(ptrdiff_t)(left > left_last)), width);
}

PSI_INLINE void sort_two(struct psi_comparer comparer, struct kind kind, const unsigned char *from,
			 unsigned char *to)
{
	const size_t first =
		kind.width & -(size_t)(compare(comparer, kind, from, from + kind.width) > 0);

	memcpy(to, from + first, kind.width);
	memcpy(to + kind.width, from + kind.width - first, kind.width);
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
DEFINE_SORT(wide_plain, 8, false, true)
DEFINE_SORT(wide_with_context, 8, false, false)
DEFINE_SORT(narrow_plain, 4, false, true)
DEFINE_SORT(narrow_with_context, 4, false, false)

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
	if (count < 2)
		return;
	if (row_size == 8)
		(comparer->plain ? wide_plain : wide_with_context)(comparer, rows, copy, count);
	else
		(comparer->plain ? narrow_plain : narrow_with_context)(comparer, rows, copy, count);
}
