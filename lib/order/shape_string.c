/* One char pointer. */
#include "order/field.h"
#include "order/shape.h"

enum { PREFETCH_ROWS = 32 };

PSI_INLINE int compare_strings(const void *a, const void *b, void *unused)
{
	const char *const x = (const char *)psi_load_pointer(a);
	const char *const y = (const char *)psi_load_pointer(b);

	(void)unused;
	return x && y ? strcmp(x, y) : !x - !y;
}

static int compare(const void *a, const void *b, void *order)
{
	const size_t offset = ((const struct psi_order *)order)->keys->offset;

	return compare_strings((const char *)a + offset, (const char *)b + offset, NULL);
}

static size_t count_rising(const struct psi_order *order, const unsigned char *rows, size_t count)
{
	const size_t size = order->row_size;
	size_t i = 1;

	for (rows += order->keys->offset;
	     i < count && compare_strings(rows, rows + size, NULL) <= 0; i++, rows += size)
		if (i + PREFETCH_ROWS < count)
			__builtin_prefetch(psi_load_pointer(rows + PREFETCH_ROWS * size));
	return i;
}

static size_t count_falling(const struct psi_order *order, const unsigned char *rows, size_t count,
			    uint64_t *ties)
{
	return psi_falling_by(compare_strings, NULL, rows + order->keys->offset, count,
			      order->row_size, ties);
}

/* The offset counts the marker. */
static bool share_prefix(const struct psi_order *order, const struct psi_batch *batch,
			 const unsigned char *model, size_t offset)
{
	const size_t at = order->keys->offset, size = order->row_size;
	const char *const prefix = (const char *)psi_load_pointer(model + at);

	for (size_t i = 0; i < batch->count; i++) {
		const char *const string =
			(const char *)psi_load_pointer(psi_batch_row(batch, i, size) + at);

		if (i + PREFETCH_ROWS < batch->count)
			__builtin_prefetch(psi_load_pointer(
				psi_batch_row(batch, i + PREFETCH_ROWS, size) + at));
		if (!string || (offset > 1 && strncmp(string, prefix, offset - 1) != 0))
			return false;
	}
	return true;
}

const struct psi_shape psi_string_shape = { compare, count_rising, count_falling,
					    NULL,    NULL,	   share_prefix };
