/* Refuses orders and rows that make no sense, naming the key or the row. */
#include "order/check.h"

#include "order/field.h"
#include "os/error.h"

#include <errno.h>

enum { PREFETCH_BYTES = 2048 };

/* Returns what the length should be, or NULL if it is right. */
static const char *wanted_length(const struct psort_key *key)
{
	const size_t length = key->length;

	switch (key->type) {
	case PSORT_UINT:
	case PSORT_INT:
		return length == 1 || length == 2 || length == 4 || length == 8 ?
			       NULL :
			       "1, 2, 4 or 8 for an integer";
	case PSORT_FLOAT:
		return length == 4 || length == 8 ? NULL : "4 or 8 for a float";
	case PSORT_CHAR_POINTER:
		return length == sizeof(char *) ? NULL : "sizeof(char *)";
	case PSORT_SLICE:
		return length == sizeof(struct psort_slice) ? NULL : "sizeof(struct psort_slice)";
	case PSORT_RECORD:
		return length == sizeof(struct psort_record) ? NULL : "sizeof(struct psort_record)";
	default:
		return length ? NULL : "at least 1";
	}
}

static int check_key(const struct psort_order *order, size_t i)
{
	const struct psort_key *const key = &order->keys[i];
	const size_t room = order->flags & PSORT_ROWS_ARE_POINTERS ? PTRDIFF_MAX : order->row_size;
	const char *const wanted = wanted_length(key);

	if (key->type < PSORT_UINT || key->type > PSORT_RECORD)
		return psi_fail(-EINVAL, "key %zu has the unknown type %d", i, (int)key->type);
	if (key->flags & ~(unsigned)(PSORT_DESCENDING | PSORT_FOLD_CASE))
		return psi_fail(-EINVAL, "key %zu has an unknown flag in %#x", i, key->flags);
	if (key->flags & PSORT_FOLD_CASE && psi_type_is_number(key->type))
		return psi_fail(-EINVAL, "key %zu is a number, and PSORT_FOLD_CASE is for text", i);
	if (wanted)
		return psi_fail(-EINVAL, "key %zu has length %zu, which must be %s", i, key->length,
				wanted);
	if (key->offset > room || key->length > room - key->offset)
		return psi_fail(
			-EINVAL,
			"key %zu (offset %zu, length %zu) lies outside the row of %zu bytes", i,
			key->offset, key->length, room);
	return 0;
}

int psi_array_check(const void *rows, size_t count, size_t row_size)
{
	size_t bytes;

	if (!row_size)
		return psi_fail(-EINVAL, "row_size is 0");
	if (__builtin_mul_overflow(count, row_size, &bytes) || bytes > PTRDIFF_MAX)
		return psi_fail(-EINVAL, "count * row_size overflows: %zu rows of %zu bytes", count,
				row_size);
	if (count && !rows)
		return psi_fail(-EINVAL, "the array is NULL, but its count is %zu", count);
	return 0;
}

int psi_order_check(const struct psort_order *order, const void *rows, size_t count)
{
	if (!order)
		return psi_fail(-EINVAL, "the order is NULL");
	if (order->flags & ~(unsigned)PSORT_ROWS_ARE_POINTERS)
		return psi_fail(-EINVAL, "the order has an unknown flag in %#x", order->flags);
	if (order->flags & PSORT_ROWS_ARE_POINTERS && order->row_size != sizeof(void *))
		return psi_fail(-EINVAL, "rows are pointers, so row_size must be %zu, not %zu",
				sizeof(void *), order->row_size);
	if (!order->key_count && !order->compare)
		return psi_fail(-EINVAL, "the order has no key and no comparator");
	if (order->key_count && !order->keys)
		return psi_fail(-EINVAL, "keys is NULL, but key_count is %zu", order->key_count);

	int err = psi_array_check(rows, count, order->row_size);

	for (size_t i = 0; i < order->key_count && !err; i++)
		err = check_key(order, i);
	return err;
}

/* Without a branch: adding 4 carries a length over 27 into bit 5 or higher. */
static bool lengths_fit(const unsigned char *records, size_t count, size_t stride)
{
	unsigned bits = 0;

#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++) {
		psi_prefetch_beyond(records + i * stride, PREFETCH_BYTES);
		bits |= records[i * stride] + 4U;
	}
	return bits < 32;
}

static int vet_key(const struct psi_order *order, size_t k, const unsigned char *rows, size_t first,
		   size_t end)
{
	const struct psort_key *const key = &order->keys[k];
	const struct psi_field field = psi_field_of(order, k);
	struct psort_slice slice;

	if (key->type == PSORT_RECORD && !order->pointers &&
	    lengths_fit(rows + first * order->row_size + key->offset, end - first, order->row_size))
		return 0;
	for (size_t i = first; key->type == PSORT_RECORD && i < end; i++) {
		const unsigned length =
			*psi_value_at(&field, psi_item_of(order, rows + i * order->row_size));

		if (length > PSORT_RECORD_KEY_MAX)
			return psi_fail(-EINVAL,
					"row %zu: key %zu is a record of length %u, over %d", i, k,
					length, PSORT_RECORD_KEY_MAX);
	}
	for (size_t i = first; key->type == PSORT_SLICE && i < end; i++) {
		memcpy(&slice, psi_value_at(&field, psi_item_of(order, rows + i * order->row_size)),
		       sizeof slice);
		if (!slice.data && slice.length)
			return psi_fail(-EINVAL, "row %zu: key %zu is a NULL slice of length %zu",
					i, k, slice.length);
	}
	return 0;
}

bool psi_order_needs_vetting(const struct psi_order *order)
{
	for (size_t k = 0; k < order->key_count; k++)
		if (order->pointers || order->keys[k].type >= PSORT_SLICE)
			return true;
	return false;
}

int psi_order_vet(const struct psi_order *order, const unsigned char *rows, size_t first,
		  size_t count)
{
	int err = 0;

	for (size_t i = first; order->pointers && order->key_count && i < first + count; i++)
		if (!psi_item_of(order, rows + i * order->row_size))
			return psi_fail(-EINVAL, "row %zu is a NULL pointer, so it has no keys", i);
	for (size_t k = 0; k < order->key_count && !err; k++)
		err = vet_key(order, k, rows, first, first + count);
	return err;
}
