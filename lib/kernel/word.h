/* Sorting words. */
#ifndef PSI_KERNEL_WORD_H
#define PSI_KERNEL_WORD_H

#include "kernel/kernel.h"

/* In place. */
void psi_sort_words(const struct psi_words *kernel, void *words, size_t count);
/*
 * The same for wide words, through as many spare ones, which is faster if they are spread evenly.
 */
void psi_sort_words_through(const struct psi_kernel *kernel, uint64_t *words, uint64_t *spare,
			    size_t count);

#endif
