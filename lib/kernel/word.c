/*
 * Quicksort over a kernel's partition and sorting network, with no memory but O(log n) stack.
 *
 * Each range knows bounds on its values. Equal bounds finish a run of duplicates, and so does a
 * scan, which is tried when the pivot equals the first word. After too many lopsided partitions the
 * pivot becomes the middle of the bounds, which ends within 64 more levels whatever the input.
 */
#include "kernel/word.h"

/* From here on, a better pivot repays sorting a sample for it. */
enum { SAMPLED_PIVOT_MIN_WORDS = 2048, PIVOT_SAMPLES_MAX = 32 };

/* Random pivots hardly ever give so many partitions with under a sixteenth on one side. */
enum { LOPSIDED_MAX = 12 };

PSI_INLINE uint64_t median_of_three(uint64_t a, uint64_t b, uint64_t c)
{
	const uint64_t low = a < b ? a : b, high = a < b ? b : a;
	const uint64_t capped = c < high ? c : high;

	return low < capped ? capped : low;
}

PSI_INLINE uint64_t choose_pivot(const struct psi_words *kernel, const void *words, size_t count,
				 size_t width)
{
	uint64_t sample[PIVOT_SAMPLES_MAX];

	if (count < SAMPLED_PIVOT_MIN_WORDS) {
		const size_t step = count / 9;

		for (size_t i = 0; i < 3; i++)
			sample[i] = median_of_three(
				psi_word_get(words, i * step + step / 2, width),
				psi_word_get(words, (i + 3) * step + step / 2, width),
				psi_word_get(words, (i + 6) * step + step / 2, width));
		return median_of_three(sample[0], sample[1], sample[2]);
	}

	const size_t samples = psi_min(PIVOT_SAMPLES_MAX, kernel->small_max);
	const size_t step = count / samples;
	const size_t first = (size_t)(psi_scramble(count) % step);

	for (size_t i = 0; i < samples; i++)
		psi_word_set(sample, i, width, psi_word_get(words, first + i * step, width));
	kernel->sort_small(sample, samples);
	return psi_word_get(sample, samples / 2, width);
}

struct range {
	unsigned char *words;
	size_t count;
	uint64_t low; /* no word is less */
	uint64_t high;
	unsigned lopsided;
};

PSI_INLINE void quicksort(const struct psi_words *kernel, struct range range, size_t width)
{
	struct range stack[64]; /* only the larger side waits here */
	size_t waiting = 0;

	for (;;) {
		while (range.count > kernel->small_max && range.low < range.high) {
			uint64_t pivot =
				range.lopsided < LOPSIDED_MAX ?
					choose_pivot(kernel, range.words, range.count, width) :
					range.high - (range.high - range.low) / 2;

			if (pivot == psi_word_get(range.words, 0, width) &&
			    psi_words_all_equal(kernel, range.words, range.count)) {
				range.low = range.high = pivot;
				break;
			}
			pivot += pivot == range.low; /* splits off the copies of the least word */

			const size_t less = kernel->partition(range.words, range.count, pivot, 0);
			const size_t rest = range.count - less;
			const unsigned lopsided =
				range.lopsided + (psi_min(less, rest) < range.count / 16);
			const struct range sides[2] = {
				{ range.words, less, range.low, pivot - 1, lopsided },
				{ range.words + less * width, rest, pivot, range.high, lopsided },
			};

			stack[waiting++] = sides[less < rest];
			range = sides[less >= rest];
		}
		if (range.count > 1 && range.low < range.high)
			kernel->sort_small(range.words, range.count);
		if (!waiting)
			return;
		range = stack[--waiting];
	}
}

void psi_quicksort_words(const struct psi_words *kernel, void *words, size_t count)
{
	if (kernel->width == 4)
		quicksort(kernel, (struct range){ words, count, 0, UINT32_MAX, 0 }, 4);
	else
		quicksort(kernel, (struct range){ words, count, 0, UINT64_MAX, 0 }, 8);
}
