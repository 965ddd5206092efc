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

PSI_INLINE bool after(struct psi_comparer comparer, bool plain, uint64_t a, uint64_t b)
{
	return psi_after_by(comparer, plain, (const void *)(uintptr_t)a,
			    (const void *)(uintptr_t)b);
}

PSI_INLINE void merge(struct psi_comparer comparer, bool plain, const uint64_t *from, size_t count,
		      uint64_t *to)
{
	const size_t half = count / 2;
	const uint64_t *left = from, *right = from + half;
	const uint64_t *left_end = from + half, *right_end = from + count;

	if (count >= NATURAL_MIN_ROWS && !after(comparer, plain, right[-1], right[0])) {
		memcpy(to, from, count * sizeof *to);
		return;
	}
	for (uint64_t *front = to, *back = to + count; front < to + half;) {
		const size_t right_first = after(comparer, plain, *left, *right);

		*front++ = *(right_first ? right : left);
		right += right_first;
		left += 1 - right_first;

		const size_t left_last = after(comparer, plain, left_end[-1], right_end[-1]);

		*--back = (left_last ? left_end : right_end)[-1];
		left_end -= left_last;
		right_end -= 1 - left_last;
	}
	if (left > left_end || right > right_end)
		memcpy(to, from, count * sizeof *to);
	else if (count % 2)
		to[half] = *(left < left_end ? left : right);
}

typedef void sort_fn(const struct psi_comparer *comparer, uint64_t *to, uint64_t *from,
		     size_t count);

/* Both arrays hold the addresses. Afterwards to holds them in order. */
PSI_INLINE void sort(const struct psi_comparer *comparer, bool plain, sort_fn *recurse,
		     uint64_t *to, uint64_t *from, size_t count)
{
	const size_t half = count / 2;

	if (count == 4) {
		const size_t first = after(*comparer, plain, to[0], to[1]);
		const size_t second = after(*comparer, plain, to[2], to[3]);

		from[0] = to[first];
		from[1] = to[1 - first];
		from[2] = to[2 + second];
		from[3] = to[3 - second];
	} else if (count == 2) {
		const size_t swap = after(*comparer, plain, from[0], from[1]);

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
