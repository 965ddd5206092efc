/* What a sort must give, worked out naively and with none of the library's code. */
#ifndef TESTS_REFERENCE_H
#define TESTS_REFERENCE_H

#include <psort/order.h>

#include <stdbool.h>

/* Zeroed memory for free. Without any, the process ends. */
void *allocate(size_t count, size_t size);
void *copy_rows(const void *rows, size_t count, size_t row_size);

/* Returns -1, 0 or 1. */
int reference_compare(const void *a, const void *b, const struct psort_order *order);
/* Returns, for free, the position of each row in stable order. */
size_t *reference_argsort(const void *rows, size_t count, const struct psort_order *order);
/* Returns, for free, the rows in stable order. */
void *reference_sort(const void *rows, size_t count, const struct psort_order *order);

/* Whether the two hold the same rows, in any order. */
bool is_permutation(const void *a, const void *b, size_t count, size_t row_size);

#endif
