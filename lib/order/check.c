/* Refuses orders and rows that make no sense, naming the key or the row. */
#include "order/check.h"

#include "order/chunked.h"
#include "os/error.h"

#include <errno.h>

const char psi_no_text[1];

/* Returns what is wrong with the flags, or NULL. */
static const char *misplaced_flag(const struct psort_key *key, bool is_column)
{
	if (key->flags & PSORT_FOLD_CASE && psi_type_is(key->type, PSI_NUMBER))
		return "is a number, and PSORT_FOLD_CASE is for text";
	if (key->flags & (PSORT_NATURAL | PSORT_COLLATE) && psi_type_is(key->type, PSI_NUMBER))
		return "is a number, and PSORT_NATURAL and PSORT_COLLATE are for text";
	if (key->flags & PSORT_COLLATE && key->flags & (PSORT_FOLD_CASE | PSORT_NATURAL))
		return "has PSORT_COLLATE, which excludes PSORT_FOLD_CASE and PSORT_NATURAL";
	if (psi_type_is(key->type, PSI_FLOAT))
		return NULL;
	if (key->flags & (PSORT_NAN_GREATEST | PSORT_ZEROS_TIE))
		return "is no float, which PSORT_NAN_GREATEST and PSORT_ZEROS_TIE are for";
	if (key->flags & PSORT_NULLS_FIRST && !is_column && !psi_type_is(key->type, PSI_NULLABLE))
		return "can be neither null nor NaN, which PSORT_NULLS_FIRST is for";
	return NULL;
}

int psi_flags_check(const struct psort_key *key, size_t i, bool is_column)
{
	const char *const noun = is_column ? "column" : "key";

	if (key->flags >= 2 * PSORT_COLLATE)
		return psi_fail(-EINVAL, "%s %zu has an unknown flag in %#x", noun, i, key->flags);
	if (key->flags > PSORT_DESCENDING && misplaced_flag(key, is_column))
		return psi_fail(-EINVAL, "%s %zu %s", noun, i, misplaced_flag(key, is_column));
	return 0;
}

int psi_key_check(const struct psort_key *key, size_t i, bool is_column)
{
	const char *const noun = is_column ? "column" : "key";

	if (key->type < PSORT_UINT || (size_t)key->type >= PSI_COUNT(psi_types))
		return psi_fail(-EINVAL, "%s %zu has the unknown type %d", noun, i, (int)key->type);

	const struct psi_type *const type = &psi_types[key->type];

	if (type->traits & (is_column ? PSI_NOT_IN_COLUMNS : PSI_NOT_IN_ROWS))
		return psi_fail(-EINVAL, "%s %zu is %s, which is for %s", noun, i, type->name,
				is_column ? "rows" : "columns");
	if (type->lengths ? key->length >= 64 || !(type->lengths >> key->length & 1) : !key->length)
		return psi_fail(-EINVAL, "%s %zu has length %zu, which must be %s", noun, i,
				key->length, type->lengths_in_words);
	return psi_flags_check(key, i, is_column);
}

static int check_key(const struct psort_order *order, size_t i)
{
	const struct psort_key *const key = &order->keys[i];
	const size_t room = order->flags & PSORT_ROWS_ARE_POINTERS ? PTRDIFF_MAX : order->row_size;
	const int err = psi_key_check(key, i, false);

	if (err)
		return err;
	if (key->type == PSORT_COMPUTED) {
		const struct psi_field field = psi_field_of_key(key, false);

		return psi_how_of(&field) && psi_how_of(&field)->write ?
			       0 :
			       psi_fail(-EINVAL, "key %zu is computed, but has no function", i);
	}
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

int psi_indices_check(const size_t *indices, size_t count)
{
	if (count && !indices)
		return psi_fail(-EINVAL, "indices is NULL, but there are to be %zu", count);
	return psi_array_check(indices, count, sizeof *indices);
}

int psi_argsort_check(const size_t *indices, size_t count, const void *rows, size_t row_bytes)
{
	const int err = psi_indices_check(indices, count);

	if (!err && psi_overlap(indices, count * sizeof *indices, rows, row_bytes))
		return psi_fail(-EINVAL, "indices overlaps what is to be sorted");
	return err;
}

int psi_order_check(const struct psort_order *order, const void *rows, size_t count)
{
	if (!order)
		return psi_fail(-EINVAL, "the order is NULL");
	if (order->flags & ~(unsigned)(PSORT_ROWS_ARE_POINTERS | PSORT_ONE_THREAD))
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
		psi_prefetch_beyond(records + i * stride, PSI_SCAN_PREFETCH_BYTES);
		bits |= records[i * stride] + 4U;
	}
	return bits < 32;
}

/* Refuses one value, which is not null, if it is invalid. */
PSI_INLINE int vet_value(const struct psi_field *field, const unsigned char *at, const char *noun,
			 size_t key, size_t row)
{
	if (field->type == PSORT_RECORD)
		return *at <= PSORT_RECORD_KEY_MAX ?
			       0 :
			       psi_fail(-EINVAL,
					"row %zu: %s %zu is a record of length %u, over %d", row,
					noun, key, *at, PSORT_RECORD_KEY_MAX);
	if (field->type == PSORT_SLICE) {
		struct psort_slice slice;

		memcpy(&slice, at, sizeof slice);
		return slice.data || !slice.length ?
			       0 :
			       psi_fail(-EINVAL, "row %zu: %s %zu is a NULL slice of length %zu",
					row, noun, key, slice.length);
	}

	const long long start = psi_offset_read(at, field->length);
	const long long end = psi_offset_read(at + field->length, field->length);

	if (start < 0 || end < start)
		return psi_fail(-EINVAL,
				"row %zu: column %zu has offsets that are negative or go "
				"backwards, from %lld to %lld",
				row, key, start, end);
	if (end > start && field->text == (uintptr_t)psi_no_text)
		return psi_fail(-EINVAL, "row %zu: column %zu has %lld bytes, but its text is NULL",
				row, key, end - start);
	return 0;
}

static int vet_key(const struct psi_order *order, size_t k, const unsigned char *rows, size_t first,
		   size_t end)
{
	const struct psi_field field = psi_field_of(order, k);
	const char *const noun = order->columns ? "column" : "key";
	int err = 0;

	if (field.chunked) {
		const size_t skipped = (uintptr_t)rows - PSI_CHUNKED_ORIGIN;

		return psi_chunked_vet(field.chunked, skipped + first, skipped + end);
	}
	if (!psi_type_is(field.type, PSI_VETTED) ||
	    (field.type == PSORT_RECORD && !order->pointers &&
	     lengths_fit(psi_value_at(&field, (uintptr_t)(rows + first * order->row_size)),
			 end - first, order->row_size * field.stride)))
		return 0;
	for (size_t i = first; i < end && !err; i++) {
		const uintptr_t item = psi_item_of(order, rows + i * order->row_size);

		if (!psi_is_null(&field, item))
			err = vet_value(&field, psi_value_at(&field, item), noun, k, i);
	}
	return err;
}

bool psi_order_needs_vetting(const struct psi_order *order)
{
	for (size_t k = 0; k < order->key_count; k++) {
		const struct psi_field field = psi_field_of(order, k);

		if (order->pointers || field.chunked || psi_type_is(field.type, PSI_VETTED))
			return true;
	}
	return false;
}

int psi_order_vet(const struct psi_order *order, const unsigned char *rows, size_t first,
		  size_t count)
{
	int err = 0;

	for (size_t i = first; order->pointers && order->key_count && i < first + count; i++)
		if (!psi_item_of(order, rows + i * order->row_size))
			return psi_fail(-EINVAL, "row %zu is a NULL pointer, so it has no keys", i);
	for (size_t k = 0; count && k < order->key_count && !err; k++)
		err = vet_key(order, k, rows, first, first + count);
	return err;
}
