/*
 * The slots of a struct psi_reader that compare whole keys. Before including this, define
 * int compare_in(view, a, b), which compares two rows.
 */
#include "order/readers.h"

static int compare_rows(const void *a, const void *b, void *order)
{
	return compare_in(psi_view(order, false), a, b);
}

static int compare_plain_rows(const void *a, const void *b, void *order)
{
	return compare_in(psi_view(order, true), a, b);
}

PSI_INLINE size_t rising_in(struct psi_view view, const unsigned char *rows, size_t count)
{
	size_t i = 1;

	for (; i < count && compare_in(view, rows, rows + view.row_size) <= 0; i++) {
		psi_prefetch_beyond(rows, PSI_SCAN_PREFETCH_BYTES);
		rows += view.row_size;
	}
	return i;
}

static size_t count_rising(const struct psi_order *order, const unsigned char *rows, size_t count)
{
	return PSI_WITH_VIEW(order, rising_in, rows, count);
}
