/* A shape of order that is hot enough for loops of its own. Only this folder knows of shapes. */
#ifndef PSI_ORDER_SHAPE_H
#define PSI_ORDER_SHAPE_H

#include "order/key_bytes.h"

/* Each method does what the general function of that name does. */
struct psi_shape {
	int (*compare)(const void *a, const void *b, void *order);
	size_t (*count_rising)(const struct psi_order *order, const unsigned char *rows,
			       size_t count);
	size_t (*count_falling)(const struct psi_order *order, const unsigned char *rows,
				size_t count, uint64_t *ties);
	/* These may be NULL. They take one part of a batch, and return whether they served. */
	bool (*read_slots)(const struct psi_order *order, const struct psi_batch *batch,
			   const struct psi_reading *reading, unsigned char *slots);
	bool (*read_windows)(const struct psi_order *order, const struct psi_batch *batch,
			     const struct psi_reading *reading, uint64_t *windows);
	/* Whether all rows have the model's first bytes, up to an offset. */
	bool (*share_prefix)(const struct psi_order *order, const struct psi_batch *batch,
			     const unsigned char *model, size_t offset);
};

/* One key in the row itself, and no comparator. The texts ascend, and are not folded. */
extern const struct psi_shape psi_number_shape, psi_record_shape, psi_string_shape;
/* Any number of slices in the row itself, none folded, with a comparator or without. */
extern const struct psi_shape psi_slice_shape;

/* The loop of count_rising, around a compare that is inlined. */
PSI_INLINE size_t psi_rising_by(int (*compare)(const void *, const void *, void *), void *context,
				const unsigned char *rows, size_t count, size_t size)
{
	size_t i = 1;

	for (; i < count && compare(rows, rows + size, context) <= 0; i++, rows += size)
		psi_prefetch_beyond(rows, PSI_SCAN_PREFETCH_BYTES);
	return i;
}

/* The same for count_falling. */
PSI_INLINE size_t psi_falling_by(int (*compare)(const void *, const void *, void *), void *context,
				 const unsigned char *rows, size_t count, size_t size,
				 uint64_t *ties)
{
	uint64_t bits = 0;
	size_t i = 1;

	for (int sign; i < count && (sign = compare(rows, rows + size, context)) >= 0;
	     i++, rows += size) {
		psi_prefetch_beyond(rows, PSI_SCAN_PREFETCH_BYTES);
		bits |= (uint64_t)!sign << (i - 1);
	}
	*ties = bits;
	return i;
}

#endif
