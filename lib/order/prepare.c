/* A simple order has a shape, whose own code reads and compares it. */
#include "order/prepare.h"

#include "order/chunked.h"
#include "order/compare.h"
#include "order/shape.h"

static int compare_by_caller(const void *a, const void *b, void *context)
{
	const struct psi_order *const order = context;

	return psi_after(&order->caller, (const void *)psi_source_row(order, a),
			 (const void *)psi_source_row(order, b));
}

__attribute__((noinline)) static int compare_chunked(struct psi_field field, uintptr_t a,
						     uintptr_t b)
{
	struct psi_two_cells cells;

	psi_fetch_two(&field, &a, &b, &cells);
	return psi_compare_field(&field, a, b);
}

PSI_INLINE int compare_keys(const void *a, const void *b, const struct psi_order *order)
{
	if (order->index_mask && (psi_load_size(a) ^ psi_load_size(b)) > order->index_mask)
		return psi_load_size(a) > psi_load_size(b) ? 1 : -1;

	const uintptr_t x = psi_item_of(order, a), y = psi_item_of(order, b);

	for (size_t k = 0; k < order->key_count; k++) {
		const struct psi_field field = psi_field_of(order, k);
		const int sign = field.chunked ? compare_chunked(field, x, y) :
						 psi_compare_field(&field, x, y);

		if (sign)
			return sign;
	}
	return 0;
}

static int compare_whole(const void *a, const void *b, void *context)
{
	const struct psi_order *const order = context;
	const int sign = compare_keys(a, b, order);

	return sign || !psi_comparer_is_set(&order->caller) ? sign :
							      compare_by_caller(a, b, context);
}

int psi_compare_keys(const struct psi_order *order, const void *a, const void *b)
{
	return order->comparer.three_way ? psi_sign(&order->comparer, a, b) :
					   compare_keys(a, b, order);
}

static bool has_only_slices(const struct psi_order *order)
{
	for (size_t k = 0; k < order->key_count; k++)
		if (order->keys[k].type != PSORT_SLICE || order->keys[k].flags > PSORT_DESCENDING)
			return false;
	return true;
}

static bool is_one_limb(const struct psort_key *key)
{
	return psi_type_is(key->type, PSI_NUMBER) && key->length <= 8;
}

static const struct psi_shape *shape_of(const struct psi_order *order)
{
	const struct psort_key *const key = order->keys;

	if (order->needs_widening || !order->key_count || order->pointers)
		return NULL;
	if (has_only_slices(order))
		return &psi_slice_shape;
	if (order->key_count > 1 || psi_comparer_is_set(&order->caller))
		return NULL;
	if (is_one_limb(key))
		return &psi_number_shape;
	if (key->flags)
		return NULL;
	return key->type == PSORT_RECORD       ? &psi_record_shape :
	       key->type == PSORT_CHAR_POINTER ? &psi_string_shape :
						 NULL;
}

bool psi_needs_widening(const struct psort_order *order)
{
	for (size_t k = 0; k < order->key_count; k++)
		if (psi_is_made(order->keys[k].type, order->keys[k].flags))
			return true;
	return false;
}

void psi_order_init(struct psi_order *order, const struct psort_order *source,
		    int (*plain)(const void *, const void *))
{
	const struct psi_comparer caller = { plain, source->compare, source->context, false };

	order->row_size = source->row_size;
	order->keys = source->keys;
	order->columns = NULL;
	order->key_count = source->key_count;
	order->needs_widening = psi_needs_widening(source);
	order->pointers = source->flags & PSORT_ROWS_ARE_POINTERS;
	order->index_mask = 0;
	order->table = NULL;
	order->table_row_size = 0;
	order->caller = order->last = order->comparer = caller;
	order->shape = shape_of(order);
	if (order->key_count)
		order->comparer =
			(struct psi_comparer){ NULL,
					       order->shape ? order->shape->compare : compare_whole,
					       order, !psi_comparer_is_set(&caller) };
}

void psi_order_of_columns(struct psi_order *order, const struct psi_field *columns, size_t count)
{
	*order = (struct psi_order){ .row_size = 1,
				     .columns = columns,
				     .key_count = count,
				     .comparer = { NULL, compare_whole, order, true } };
	for (size_t k = 0; k < count; k++)
		order->needs_widening |= psi_is_made(columns[k].type, columns[k].flags);
}

void psi_order_of_key(struct psi_order *order, const struct psi_order *source, size_t key)
{
	*order = (struct psi_order){ .row_size = source->row_size,
				     .keys = source->keys ? source->keys + key : NULL,
				     .columns = source->columns ? source->columns + key : NULL,
				     .key_count = 1,
				     .pointers = source->pointers };
	if (order->keys && !order->pointers && is_one_limb(order->keys))
		order->shape = &psi_number_shape;
}

void psi_order_index(struct psi_order *order, const struct psi_order *source, const void *table,
		     size_t index_mask)
{
	*order = *source;
	order->row_size = sizeof(size_t);
	order->index_mask = index_mask;
	order->table = table;
	order->table_row_size = source->row_size;
	order->shape = NULL;
	if (psi_comparer_is_set(&order->caller))
		order->last = (struct psi_comparer){ NULL, compare_by_caller, order, false };
	order->comparer = order->last;
	if (order->key_count)
		order->comparer = (struct psi_comparer){ NULL, compare_whole, order,
							 source->comparer.three_way };
}

bool psi_order_is_number(const struct psi_order *order)
{
	return order->shape == &psi_number_shape;
}

bool psi_order_has_far_text(const struct psi_order *order)
{
	return order->key_count && order->keys && !order->pointers && !order->index_mask &&
	       psi_type_is(order->keys->type, PSI_POINTER);
}

static int compare_plainly(const void *a, const void *b, void *context)
{
	return ((const struct psi_comparer *)context)->plain(a, b);
}

size_t psi_count_rising(const struct psi_order *order, const unsigned char *rows, size_t count)
{
	struct psi_comparer comparer = order->comparer;

	if (order->shape)
		return order->shape->count_rising(order, rows, count);
	if (comparer.plain)
		return psi_rising_by(compare_plainly, &comparer, rows, count, order->row_size);
	return psi_rising_by(comparer.with_context, comparer.context, rows, count, order->row_size);
}

static int find_sign(const void *a, const void *b, void *comparer)
{
	return psi_sign(comparer, a, b);
}

size_t psi_count_falling(const struct psi_order *order, const unsigned char *rows, size_t count,
			 uint64_t *ties)
{
	struct psi_comparer comparer = order->comparer;

	if (order->shape)
		return order->shape->count_falling(order, rows, count, ties);
	return psi_falling_by(find_sign, &comparer, rows, count, order->row_size, ties);
}
