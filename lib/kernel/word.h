/* Sorting words. */
#ifndef PSI_KERNEL_WORD_H
#define PSI_KERNEL_WORD_H

#include "kernel/kernel.h"

/* count is not 0. A word XOR the complement of the first is all ones only if the two are equal. */
static inline bool psi_words_all_equal(const struct psi_words *kernel, const void *words,
				       size_t count)
{
	const uint64_t most = psi_word_max(kernel->width);

	return kernel->find_under(words, count, most,
				  psi_word_get(words, 0, kernel->width) ^ most) == count;
}

/* The part of psi_sort_words that is not worth inlining. */
void psi_quicksort_words(const struct psi_words *kernel, void *words, size_t count);

/* In place. */
static inline void psi_sort_words(const struct psi_words *kernel, void *words, size_t count)
{
	if (count > kernel->small_max)
		psi_quicksort_words(kernel, words, count);
	else if (count > 1)
		kernel->sort_small(words, count);
}

/* The same for 64-bit words, with as many spare ones. It is faster if they are spread evenly. */
void psi_sort_words_through(const struct psi_kernel *kernel, uint64_t *words, uint64_t *spare,
			    size_t count);

#endif
