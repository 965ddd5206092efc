/*
 * Partitions in place, a vector at a time; a part of template.h.
 *
 * A block from each end is set aside, which opens a gap at both. Each step reads a block from the
 * end whose gap is smaller, and writes its words into the two gaps.
 */
#include "kernel/kernel.h"

enum { BLOCK_VECTORS = NETWORK_VECTORS / 2, END_VECTORS = 2 * BLOCK_VECTORS };

/* The hardware loses track of two streams that take turns at random. */
enum { PREFETCH_BYTES = 2048 };

struct gaps {
	unsigned char *left;  /* where the next lesser word goes */
	unsigned char *right; /* where the other words begin */
};

/* Both are biased. */
struct test {
	vector flip;
	vector pivot;
};

TARGET PSI_INLINE void distribute(struct gaps *gaps, vector v, struct test test, size_t valid,
				  size_t width)
{
	const size_t right =
		store_sides(v, v ^ test.flip, test.pivot, valid, gaps->left, gaps->right, width);

	gaps->left += (valid - right) * width;
	gaps->right -= right * width;
}

TARGET PSI_INLINE size_t partition(unsigned char *words, size_t count, uint64_t pivot,
				   uint64_t flip, size_t width)
{
	const size_t lanes = LANES(width), step = lanes * width, block = BLOCK_VECTORS * step;
	const struct test test = { biased(splat(flip, width), width),
				   biased(splat(pivot, width), width) };
	struct gaps gaps = { words, words + count * width };
	const unsigned char *unread = words + block, *unread_end = gaps.right - block;
	vector aside[END_VECTORS + BLOCK_VECTORS], v[BLOCK_VECTORS];

	UNROLLED
	for (size_t i = 0; i < BLOCK_VECTORS; i++) {
		aside[i] = load(words + i * step, width);
		aside[BLOCK_VECTORS + i] = load(unread_end + i * step, width);
	}
	while ((size_t)(unread_end - unread) >= block) {
		const unsigned char *from, *ahead;

		if ((size_t)(unread - gaps.left) <= block) {
			from = unread;
			unread += block;
			ahead = from + psi_min(PREFETCH_BYTES, (size_t)(unread_end - from));
		} else {
			unread_end -= block;
			from = unread_end;
			ahead = from - psi_min(PREFETCH_BYTES, (size_t)(from - unread));
		}
		UNROLLED
		for (size_t i = 0; i < BLOCK_VECTORS; i++) {
			v[i] = load(from + i * step, width);
			if (i * step % 64 == 0)
				__builtin_prefetch(ahead + i * step);
		}
		UNROLLED
		for (size_t i = 0; i < BLOCK_VECTORS; i++)
			distribute(&gaps, v[i], test, lanes, width);
	}

	/* With the rest set aside, the gaps are one. Odd words go first, while it is wide. */
	const size_t rest = (size_t)(unread_end - unread) / width;

	UNROLLED
	for (size_t i = 0; i < BLOCK_VECTORS; i++)
		aside[END_VECTORS + i] = load(unread + i * step, width);
	if (lanes > 1)
		distribute(&gaps, aside[END_VECTORS + rest / lanes], test, rest % lanes, width);
	for (size_t i = 0; i < END_VECTORS + rest / lanes; i++)
		distribute(&gaps, aside[i], test, lanes, width);
	return (size_t)(gaps.left - words) / width;
}
