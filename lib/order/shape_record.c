/* One struct psort_record, read without branching on its length. */
#include "order/field.h"
#include "order/shape.h"

enum { KEY_AT = offsetof(struct psort_record, key), SIZE = sizeof(struct psort_record) };
enum { LAST_WINDOW = PSORT_RECORD_KEY_MAX - 8 };

/* From byte 32 - n on, this holds n bytes of ones and then zeros. */
static const union {
	uint64_t words[8];
	unsigned char bytes[64];
} keep = { { UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX } };

/* The first position where two records' keys differ, padding included, or the longest length. */
PSI_INLINE size_t first_difference(const unsigned char *a, const unsigned char *b)
{
	const uint32_t differing =
		psi_differing_bytes(a + 16, b + 16) << 16 | psi_differing_bytes(a, b);

	return (unsigned)__builtin_ctz(differing >> KEY_AT | 1U << PSORT_RECORD_KEY_MAX);
}

/* Where a key ends first, the lengths at byte 0 decide. */
PSI_INLINE int compare_records(const void *a, const void *b, void *unused)
{
	const unsigned char *const x = a, *const y = b;
	const size_t at = first_difference(x, y);
	const size_t decisive = (KEY_AT + at) & -(size_t)(at < psi_min(*x, *y));

	(void)unused;
	return x[decisive] - y[decisive];
}

static int compare(const void *a, const void *b, void *order)
{
	const size_t offset = ((const struct psi_order *)order)->keys->offset;

	return compare_records((const char *)a + offset, (const char *)b + offset, NULL);
}

static size_t count_rising(const struct psi_order *order, const unsigned char *rows, size_t count)
{
	return psi_rising_by(compare_records, NULL, rows + order->keys->offset, count,
			     order->row_size);
}

static size_t count_falling(const struct psi_order *order, const unsigned char *rows, size_t count,
			    uint64_t *ties)
{
	return psi_falling_by(compare_records, NULL, rows + order->keys->offset, count,
			      order->row_size, ties);
}

PSI_INLINE bool read_words(const struct psi_order *order, const struct psi_batch *batch,
			   size_t depth, bool as_bytes, unsigned char *restrict out)
{
	const unsigned char *record = batch->rows + order->keys->offset;
	const size_t size = order->row_size, count = batch->count;

	if (batch->picks || depth > LAST_WINDOW)
		return false;
	for (size_t i = 0; i < count; i++, record += size) {
		const size_t left = psi_min(*record - depth, 8);
		const uint64_t bytes =
			psi_load64(record + KEY_AT + depth) & psi_load64(keep.bytes + 32 - left);
		const uint64_t window = (psi_big64(bytes) & ~(uint64_t)0xff) | left;

		psi_store64(out + 8 * i, as_bytes ? psi_big64(window) : window);
	}
	return true;
}

static bool read_windows(const struct psi_order *order, const struct psi_batch *batch,
			 const struct psi_reading *reading, uint64_t *windows)
{
	return read_words(order, batch, reading->at.offset, false, (unsigned char *)windows);
}

static bool read_slots(const struct psi_order *order, const struct psi_batch *batch,
		       const struct psi_reading *reading, unsigned char *restrict slots)
{
	typedef uint64_t half __attribute__((vector_size(16)));
	const unsigned char *record = batch->rows + order->keys->offset;
	const size_t size = order->row_size, count = batch->count;

	if (reading->width == 8)
		return read_words(order, batch, reading->at.offset, true, slots);
	if (batch->picks || reading->at.offset || reading->width != SIZE)
		return false;
	for (size_t i = 0; i < count; i++, record += size, slots += SIZE) {
		const unsigned char *const mask = keep.bytes + 32 - *record;
		half low, high, low_mask, high_mask;

		memcpy(&low, record + KEY_AT, 16);
		memcpy(&high, record + 16, 16);
		memcpy(&low_mask, mask, 16);
		memcpy(&high_mask, mask + 16 - KEY_AT, 16);
		low &= low_mask;
		high &= high_mask;
		psi_store64(slots + 24, psi_big64(*record));
		memcpy(slots, &low, 16);
		memcpy(slots + 16 - KEY_AT, &high, 16);
	}
	return true;
}

static bool share_prefix(const struct psi_order *order, const struct psi_batch *batch,
			 const unsigned char *model, size_t offset)
{
	const size_t at = order->keys->offset, size = order->row_size;
	size_t shared = offset;

	for (size_t i = 0; i < batch->count; i++) {
		const unsigned char *const record = psi_batch_row(batch, i, size) + at;

		shared = psi_min(shared, psi_min(*record, first_difference(record, model + at)));
	}
	return shared == offset;
}

const struct psi_shape psi_record_shape = { compare,	count_rising, count_falling,
					    read_slots, read_windows, share_prefix };
