/* The orders as order.h words them, and a textbook merge sort. */
#include "support/reference.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define SIGN(a, b) (((a) > (b)) - ((a) < (b)))

void *allocate(size_t count, size_t size)
{
	void *const memory = calloc(count + 1, size);

	if (!memory)
		abort();
	return memory;
}

void *copy_rows(const void *rows, size_t count, size_t row_size)
{
	return memcpy(allocate(count, row_size), rows, count * row_size);
}

union member {
	uint16_t half;
	float f32;
	double f64;
	const char *string;
	struct psort_slice slice;
};

/* Byte by byte, from the most significant, which alone has a sign. */
static int compare_integers(const struct psort_key *key, const unsigned char *a,
			    const unsigned char *b)
{
	for (size_t i = 0; i < key->length; i++) {
		const size_t at =
			__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? key->length - 1 - i : i;
		const int flip = !i && key->type == PSORT_INT ? 0x80 : 0;

		if (a[at] != b[at])
			return SIGN(a[at] ^ flip, b[at] ^ flip);
	}
	return 0;
}

/* A half float has a sign, 5 bits of exponent and 10 of fraction. */
static double half_to_double(uint16_t half)
{
	const unsigned exponent = half >> 10 & 31, fraction = half & 1023;
	const double size = exponent == 31 ? (double)(fraction ? NAN : INFINITY) :
			    exponent	   ? (1024 + fraction) * (double)(1U << exponent) :
					     fraction * 2.0;

	return (half >> 15 ? -size : size) / (1 << 25);
}

static double float_of(const struct psort_key *key, const unsigned char *at)
{
	union member m;

	memcpy(&m, at, key->length);
	return key->length == 2 ? half_to_double(m.half) : key->length == 4 ? (double)m.f32 : m.f64;
}

/* A NULL string has NULL data and the length SIZE_MAX. */
static struct psort_slice text_of(const struct psort_key *key, const unsigned char *at)
{
	union member m;

	if (key->type == PSORT_BYTES)
		return (struct psort_slice){ at, key->length };
	if (key->type == PSORT_CHAR_ARRAY)
		return (struct psort_slice){ at, strnlen((const char *)at, key->length) };
	if (key->type == PSORT_RECORD)
		return (struct psort_slice){ at + offsetof(struct psort_record, key), *at };
	memcpy(&m, at, key->length);
	if (key->type == PSORT_SLICE)
		return m.slice;
	return (struct psort_slice){ m.string, m.string ? strlen(m.string) : SIZE_MAX };
}

static int folded(const void *text, size_t i)
{
	const unsigned char byte = ((const unsigned char *)text)[i];

	return byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte;
}

static int compare_texts(struct psort_slice a, struct psort_slice b, bool fold)
{
	const size_t shorter = a.length < b.length ? a.length : b.length;
	int difference = fold || !shorter ? 0 : memcmp(a.data, b.data, shorter);

	for (size_t i = 0; fold && i < shorter && !difference; i++)
		difference = folded(a.data, i) - folded(b.data, i);
	return difference ? SIGN(difference, 0) : SIGN(a.length, b.length);
}

static int compare_key(const struct psort_key *key, const unsigned char *a, const unsigned char *b)
{
	const int direction = key->flags & PSORT_DESCENDING ? -1 : 1;
	const int null_side = key->flags & PSORT_NULLS_FIRST ? -1 : 1;

	if (key->type == PSORT_UINT || key->type == PSORT_INT)
		return direction * compare_integers(key, a, b);
	if (key->type == PSORT_FLOAT) {
		const double x = float_of(key, a), y = float_of(key, b);

		if (isnan(x) || isnan(y))
			return (key->flags & PSORT_NAN_GREATEST ? direction : null_side) *
			       (!isnan(y) - !isnan(x));
		return direction * (x != y || key->flags & PSORT_ZEROS_TIE ?
					    SIGN(x, y) :
					    !signbit(x) - !signbit(y));
	}

	const struct psort_slice x = text_of(key, a), y = text_of(key, b);

	if (x.length == SIZE_MAX || y.length == SIZE_MAX)
		return null_side * SIGN(x.length, y.length);
	return direction * compare_texts(x, y, key->flags & PSORT_FOLD_CASE);
}

int reference_compare(const void *a, const void *b, const struct psort_order *order)
{
	const unsigned char *x = a, *y = b;
	int sign = 0;

	if (order->flags & PSORT_ROWS_ARE_POINTERS) {
		memcpy(&x, a, sizeof x);
		memcpy(&y, b, sizeof y);
	}
	for (size_t k = 0; k < order->key_count && !sign; k++)
		sign = compare_key(&order->keys[k], x + order->keys[k].offset,
				   y + order->keys[k].offset);
	if (!sign && order->compare)
		sign = order->compare(a, b, order->context);
	return SIGN(sign, 0);
}

static void merge_sort(const unsigned char *rows, const struct psort_order *order,
		       size_t *positions, size_t count, size_t *spare)
{
	const size_t half = count / 2, size = order->row_size;

	if (count < 2)
		return;
	merge_sort(rows, order, positions, half, spare);
	merge_sort(rows, order, positions + half, count - half, spare);
	memcpy(spare, positions, half * sizeof *spare);
	for (size_t left = 0, right = half; left < half;) {
		const bool take_right =
			right < count &&
			reference_compare(rows + spare[left] * size, rows + positions[right] * size,
					  order) > 0;
		const size_t to = left + right - half;

		positions[to] = take_right ? positions[right++] : spare[left++];
	}
}

size_t *reference_argsort(const void *rows, size_t count, const struct psort_order *order)
{
	size_t *const positions = allocate(2 * count, sizeof *positions);

	for (size_t i = 0; i < count; i++)
		positions[i] = i;
	merge_sort(rows, order, positions, count, positions + count);
	return positions;
}

void *reference_sort(const void *rows, size_t count, const struct psort_order *order)
{
	const size_t size = order->row_size;
	size_t *const positions = reference_argsort(rows, count, order);
	unsigned char *const sorted = allocate(count, size);

	for (size_t i = 0; i < count; i++)
		memcpy(sorted + i * size, (const unsigned char *)rows + positions[i] * size, size);
	free(positions);
	return sorted;
}

bool is_permutation(const void *a, const void *b, size_t count, size_t row_size)
{
	const struct psort_key whole = { .type = PSORT_BYTES, .length = row_size };
	const struct psort_order order = { .row_size = row_size, .keys = &whole, .key_count = 1 };
	void *const x = reference_sort(a, count, &order), *const y =
								  reference_sort(b, count, &order);
	const bool same = memcmp(x, y, count * row_size) == 0;

	free(x);
	free(y);
	return same;
}
