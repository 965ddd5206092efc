/*
 * Sorts words by two digits from the top of their range, the lower first. If the words are evenly
 * spread that leaves hardly any out of order, and one pass of insertion finds those.
 */
#include "kernel/word.h"

/* The counters of two such digits take 8 KiB, and stay in the L1 cache. */
enum { DIGIT_MAX_BITS = 11, PROBES = 32 };

/* Fewer words do not repay clearing the counters, and more would overflow their 16 bits. */
enum { RADIX_MIN_WORDS = 384, RADIX_MAX_WORDS = UINT16_MAX };

struct digits {
	uint64_t low; /* the least word */
	unsigned shift;
	unsigned bits; /* of each */
};

PSI_INLINE size_t lower_digit(struct digits digits, uint64_t word)
{
	return (size_t)((word - digits.low) >> digits.shift) & (((size_t)1 << digits.bits) - 1);
}

PSI_INLINE size_t upper_digit(struct digits digits, uint64_t word)
{
	return (size_t)((word - digits.low) >> (digits.shift + digits.bits));
}

/* Whether a few words mostly differ in their upper digit. */
static bool seem_spread(struct digits digits, const uint64_t *words, size_t count)
{
	uint64_t seen[(1 << DIGIT_MAX_BITS) / 64] = { 0 };
	size_t repeats = 0;

	for (size_t i = 0; i < PROBES; i++) {
		const size_t digit = upper_digit(digits, words[i * (count / PROBES)]);

		repeats += seen[digit / 64] >> digit % 64 & 1;
		seen[digit / 64] |= UINT64_C(1) << digit % 64;
	}
	return repeats <= 2 + ((size_t)2048 >> digits.bits);
}

/* Finishes each group of words that have the same digits, if it is out of order. */
static void finish(const struct psi_words *kernel, struct digits digits, uint64_t *words,
		   size_t count)
{
	for (size_t i = 1; i < count; i++) {
		if (__builtin_expect(words[i - 1] <= words[i], 1))
			continue;

		const uint64_t group = (words[i] - digits.low) >> digits.shift;
		size_t first = i - 1;

		while (first && (words[first - 1] - digits.low) >> digits.shift == group)
			first--;
		while (i + 1 < count && (words[i + 1] - digits.low) >> digits.shift == group)
			i++;
		psi_sort_words(kernel, words + first, i + 1 - first);
	}
}

PSI_INLINE void sort_by_digits(struct digits digits, uint64_t *restrict words,
			       uint64_t *restrict spare, size_t count)
{
	const size_t values = (size_t)1 << digits.bits;
	uint16_t lower[1 << DIGIT_MAX_BITS], upper[1 << DIGIT_MAX_BITS];

	memset(lower, 0, values * sizeof *lower);
	memset(upper, 0, values * sizeof *upper);
	for (size_t i = 0; i < count; i++) {
		lower[lower_digit(digits, words[i])]++;
		upper[upper_digit(digits, words[i])]++;
	}
	/* Multiplying adds up four counters at once. */
	for (uint64_t at = 0, sums[2] = { 0, 0 }; at < values; at += 4) {
		for (size_t d = 0; d < 2; d++) {
			uint16_t *const counters = (d ? upper : lower) + at;
			const uint64_t four = (uint64_t)counters[0] | (uint64_t)counters[1] << 16 |
					      (uint64_t)counters[2] << 32 |
					      (uint64_t)counters[3] << 48;
			const uint64_t ends = (four + sums[d]) * (UINT64_MAX / UINT16_MAX);

			for (size_t i = 0; i < 4; i++)
				counters[i] = (uint16_t)((ends - four) >> 16 * i);
			sums[d] = ends >> 48;
		}
	}
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++)
		spare[lower[lower_digit(digits, words[i])]++] = words[i];
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++)
		words[upper[upper_digit(digits, spare[i])]++] = spare[i];
}

void psi_sort_words_through(const struct psi_kernel *kernel, uint64_t *words, uint64_t *spare,
			    size_t count)
{
	if (count < RADIX_MIN_WORDS || count > RADIX_MAX_WORDS) {
		psi_sort_words(&kernel->words64, words, count);
		return;
	}

	uint64_t high;
	const uint64_t low = kernel->find_range(words, count, &high);
	const unsigned bits = (unsigned)psi_min(DIGIT_MAX_BITS, (psi_bit_width(count) + 8) / 2);
	const struct digits digits = {
		low, (unsigned)psi_max(psi_bit_width(high - low), (size_t)2 * bits) - 2 * bits, bits
	};

	if (!seem_spread(digits, words, count)) {
		psi_sort_words(&kernel->words64, words, count);
		return;
	}
	sort_by_digits(digits, words, spare, count);
	finish(&kernel->words64, digits, words, count);
}
