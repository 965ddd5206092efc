/*
 * Partitions in place, a vector at a time; a part of template.h.
 *
 * A block from each end is taken out, which opens a gap at both. Each step reads a block from the
 * end whose gap is smaller, and then writes the words of the block before it into the two gaps.
 * Which end comes next is a coin toss, so it is chosen without a branch, and reading one block
 * ahead keeps the CPU busy until the choice is known.
 */
#include "kernel/kernel.h"

/* The largest block of which there are two in any array that is too long for the network. */
enum { BLOCK_VECTORS = NETWORK_VECTORS / 2 };

/* The hardware cannot prefetch for two ends that take turns at random. */
enum { PREFETCH_BYTES = 2048 };

struct gaps {
	unsigned char *left; /* where the next lesser word goes */
	size_t span;	     /* the bytes from there to where the other words begin */
};

/* Both are biased. */
struct test {
	vector flip;
	vector pivot;
};

TARGET PSI_INLINE void distribute(struct gaps *gaps, vector v, struct test test, size_t valid,
				  size_t width)
{
	const size_t less = store_sides(v, v ^ test.flip, test.pivot, valid, gaps->left,
					gaps->left + gaps->span, width);

	gaps->left += less * width;
	gaps->span -= valid * width;
}

TARGET PSI_INLINE size_t partition(unsigned char *words, size_t count, uint64_t pivot,
				   uint64_t flip, size_t width)
{
	const size_t lanes = LANES(width), step = lanes * width, block = BLOCK_VECTORS * step;
	const struct test test = { biased(splat(flip, width), width),
				   biased(splat(pivot, width), width) };
	struct gaps gaps = { words, count * width };
	const unsigned char *unread = words + block, *unread_end = words + gaps.span - block;
	vector aside[2 * BLOCK_VECTORS], held[BLOCK_VECTORS];

	PSI_ASSERT(count * width >= 2 * block);
	UNROLLED
	for (size_t i = 0; i < BLOCK_VECTORS; i++) {
		held[i] = load(words + i * step, width);
		aside[i] = load(unread_end + i * step, width);
	}
	while ((size_t)(unread_end - unread) >= block) {
		/* The gaps add up to two blocks, so after this read each has room for one. */
		const size_t at_left = -(size_t)((size_t)(unread - gaps.left) <= block);
		const unsigned char *const from =
			unread + ((size_t)(unread_end - block - unread) & ~at_left);
		const uintptr_t ahead =
			(uintptr_t)from - PREFETCH_BYTES + ((size_t)2 * PREFETCH_BYTES & at_left);
		vector next[BLOCK_VECTORS];

		unread += block & at_left;
		unread_end -= block & ~at_left;
		UNROLLED
		for (size_t i = 0; i < BLOCK_VECTORS; i++) {
			next[i] = load(from + i * step, width);
			if (i * step % 64 == 0)
				__builtin_prefetch((const void *)(ahead + i * step));
		}
		UNROLLED
		for (size_t i = 0; i < BLOCK_VECTORS; i++) {
			distribute(&gaps, held[i], test, lanes, width);
			held[i] = next[i];
		}
	}

	/* With the rest set aside, the gaps are one. Odd words go first, while it is wide. */
	const size_t rest = (size_t)(unread_end - unread) / width;

	UNROLLED
	for (size_t i = 0; i < BLOCK_VECTORS; i++)
		aside[BLOCK_VECTORS + i] = load(unread + i * step, width);
	if (lanes > 1)
		distribute(&gaps, aside[BLOCK_VECTORS + rest / lanes], test, rest % lanes, width);
	UNROLLED
	for (size_t i = 0; i < BLOCK_VECTORS; i++)
		distribute(&gaps, held[i], test, lanes, width);
	for (size_t i = 0; i < BLOCK_VECTORS + rest / lanes; i++)
		distribute(&gaps, aside[i], test, lanes, width);
	PSI_ASSERT(!gaps.span);
	return (size_t)(gaps.left - words) / width;
}
