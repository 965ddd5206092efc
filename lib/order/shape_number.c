/* One number in the row. */
#include "order/compare.h"
#include "order/shape.h"

PSI_INLINE struct psi_field field_of(const struct psi_order *order)
{
	return psi_field_of_key(order->keys, true);
}

PSI_INLINE int compare_numbers(const void *a, const void *b, void *context)
{
	const struct psi_number *const number = context;
	const uint64_t x = psi_number_read(*number, a), y = psi_number_read(*number, b);

	return (x > y) - (x < y);
}

static int compare(const void *a, const void *b, void *order)
{
	const struct psi_field field = field_of(order);
	struct psi_number number = psi_number_of(&field);

	return compare_numbers(psi_value_at(&field, (uintptr_t)a),
			       psi_value_at(&field, (uintptr_t)b), &number);
}

PSI_INLINE size_t rising_as(struct psi_number number, const unsigned char *at, size_t count,
			    size_t size)
{
	uint64_t last = psi_number_read(number, at);
	size_t i = 1;

#pragma GCC unroll 4
	for (; i < count; i++) {
		const uint64_t next = psi_number_read(number, at += size);

		psi_prefetch_beyond(at, PSI_SCAN_PREFETCH_BYTES);
		if (next < last)
			break;
		last = next;
	}
	return i;
}

static size_t count_rising(const struct psi_order *order, const unsigned char *rows, size_t count)
{
	const struct psi_field field = field_of(order);
	const struct psi_number number = psi_number_of(&field);

	return PSI_FOR_NUMBER(number, rising_as, rows + field.base, count, order->row_size);
}

PSI_INLINE size_t falling_as(struct psi_number number, const unsigned char *at, size_t count,
			     size_t size, uint64_t *ties)
{
	return psi_falling_by(compare_numbers, &number, at, count, size, ties);
}

static size_t count_falling(const struct psi_order *order, const unsigned char *rows, size_t count,
			    uint64_t *ties)
{
	const struct psi_field field = field_of(order);
	const struct psi_number number = psi_number_of(&field);

	return PSI_FOR_NUMBER(number, falling_as, rows + field.base, count, order->row_size, ties);
}

PSI_INLINE void read_sized(struct psi_number number, const unsigned char *at, size_t count,
			   bool as_bytes, unsigned char *restrict out, size_t size)
{
#pragma GCC unroll 8
	for (size_t i = 0; i < count; i++) {
		const uint64_t value = psi_number_read(number, at + i * size);

		psi_store64(out + 8 * i, as_bytes ? psi_big64(value) : value);
	}
}

/* Bare numbers are read by scans of an array, so what follows them is prefetched. */
PSI_INLINE bool read_as(struct psi_number number, const unsigned char *at, size_t count,
			size_t size, bool as_bytes, unsigned char *restrict out)
{
	enum { GROUP = 8 };
	size_t done = 0;

	for (; size == number.width && done + GROUP <= count; done += GROUP) {
		psi_prefetch_beyond(at + done * size, PSI_SCAN_PREFETCH_BYTES);
		read_sized(number, at + done * size, GROUP, as_bytes, out + 8 * done, number.width);
	}
	read_sized(number, at + done * size, count - done, as_bytes, out + 8 * done, size);
	return true;
}

PSI_INLINE bool read_numbers(const struct psi_order *order, const struct psi_batch *batch,
			     const struct psi_reading *reading, bool as_bytes, void *out)
{
	const struct psi_field field = field_of(order);
	const struct psi_number number = psi_number_of(&field);

	return !batch->picks && !reading->at.offset && reading->width == 8 &&
	       PSI_FOR_NUMBER(number, read_as, batch->rows + field.base, batch->count,
			      order->row_size, as_bytes, out);
}

static bool read_slots(const struct psi_order *order, const struct psi_batch *batch,
		       const struct psi_reading *reading, unsigned char *slots)
{
	return read_numbers(order, batch, reading, true, slots);
}

static bool read_windows(const struct psi_order *order, const struct psi_batch *batch,
			 const struct psi_reading *reading, uint64_t *windows)
{
	return read_numbers(order, batch, reading, false, windows);
}

const struct psi_shape psi_number_shape = { compare,	count_rising, count_falling,
					    read_slots, read_windows, NULL };
