/*
 * Merges addresses back and forth between two arrays.
 *
 * Each merge runs from both ends at once and without branches, so two comparisons are always in
 * flight. Its halves differ by at most one, so neither end can run out, and no bounds are checked.
 * If the ends fail to meet, the comparator contradicted itself and the halves are copied unmerged.
 */
#include "sort/merge.h"

/* From here on, one more comparison to find halves that are already in order is cheap. */
enum { NATURAL_MIN_ROWS = 32 };

PSI_INLINE int compare(struct psi_comparer comparer, bool plain, uint64_t a, uint64_t b)
{
	const void *const x = (const void *)(uintptr_t)a, *const y = (const void *)(uintptr_t)b;

	return plain ? comparer.plain(x, y) : comparer.with_context(x, y, comparer.context);
}

/* Takes a word from *if_after or *otherwise, as result says, and moves that pointer by step. */
PSI_INLINE uint64_t take(int result, const uint64_t **if_after, const uint64_t **otherwise,
			 ptrdiff_t step)
{
	const uint64_t *source = *otherwise;

#ifdef __x86_64__
	/* Compilers make a branch of three conditionals, and arithmetic lengthens the chain. */
	__asm__("test %3, %3; cmovg %1, %0; cmovg %4, %1; cmovle %5, %2"
		: "+&r"(source), "+&r"(*if_after), "+&r"(*otherwise)
		: "r"(result), "r"(*if_after + step), "r"(*otherwise + step)
		: "cc");
#else
	source = result > 0 ? *if_after : source;
	*if_after += step * (result > 0);
	*otherwise += step * (result <= 0);
#endif
	return *source;
}

PSI_INLINE void merge(struct psi_comparer comparer, bool plain, const uint64_t *from, size_t count,
		      uint64_t *to)
{
	const size_t half = count / 2;
	const uint64_t *left = from, *right = from + half;
	const uint64_t *left_last = right - 1, *right_last = from + count - 1;
	uint64_t *front = to, *back = to + count - 1;

	if (count >= NATURAL_MIN_ROWS && compare(comparer, plain, *left_last, *right) <= 0) {
		memcpy(to, from, count * sizeof *to);
		return;
	}
	for (; back - front > 1; front++, back--) {
		*front = take(compare(comparer, plain, *left, *right), &right, &left, 1);
		*back = take(compare(comparer, plain, *left_last, *right_last), &left_last,
			     &right_last, -1);
	}
	if (front < back)
		*front = take(compare(comparer, plain, *left, *right), &right, &left, 1);
	if (left > left_last + 1 || right > right_last + 1)
		memcpy(to, from, count * sizeof *to);
	else
		*back = left[(right - left) & -(ptrdiff_t)(left > left_last)];
}

typedef void sort_fn(const struct psi_comparer *comparer, uint64_t *to, uint64_t *from,
		     size_t count);

/* Both arrays hold the addresses. Afterwards to holds them in order. */
PSI_INLINE void sort(const struct psi_comparer *comparer, bool plain, sort_fn *recurse,
		     uint64_t *to, uint64_t *from, size_t count)
{
	const size_t half = count / 2;

	if (count == 4) {
		const size_t first = compare(*comparer, plain, to[0], to[1]) > 0;
		const size_t second = compare(*comparer, plain, to[2], to[3]) > 0;

		from[0] = to[first];
		from[1] = to[1 - first];
		from[2] = to[2 + second];
		from[3] = to[3 - second];
	} else if (count == 2) {
		const size_t swap = compare(*comparer, plain, from[0], from[1]) > 0;

		to[0] = from[swap];
		to[1] = from[1 - swap];
		return;
	} else {
		if (half > 1)
			recurse(comparer, from, to, half);
		recurse(comparer, from + half, to + half, count - half);
	}
	merge(*comparer, plain, from, count, to);
}

static void sort_plain(const struct psi_comparer *comparer, uint64_t *to, uint64_t *from,
		       size_t count)
{
	sort(comparer, true, sort_plain, to, from, count);
}

static void sort_with_context(const struct psi_comparer *comparer, uint64_t *to, uint64_t *from,
			      size_t count)
{
	sort(comparer, false, sort_with_context, to, from, count);
}

void psi_merge_addresses(const struct psi_comparer *comparer, uint64_t *addresses, size_t count,
			 uint64_t *spare)
{
	if (count < 2)
		return;
	memcpy(spare, addresses, count * sizeof *spare);
	(comparer->plain ? sort_plain : sort_with_context)(comparer, addresses, spare, count);
}
