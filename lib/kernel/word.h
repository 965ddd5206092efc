/* Sorting words. */
#ifndef PSI_KERNEL_WORD_H
#define PSI_KERNEL_WORD_H

#include "kernel/kernel.h"

/* In place. */
void psi_sort_words(const struct psi_words *kernel, void *words, size_t count);

#endif
