/* Puts the serial sort in the place of qsort in any program: LD_PRELOAD=preload.so PROGRAM */
#include <psort/sort.h>

#include <stdlib.h>

void qsort(void *rows, size_t count, size_t row_size, int (*compare)(const void *, const void *))
{
	psort_qsort_serial(rows, count, row_size, compare);
}
