/* Finds places in key bytes, and counts them, without writing them. */
#include "order/chunked.h"
#include "order/compare.h"
#include "order/shape.h"

static bool is_fixed(const struct psi_field *field)
{
	return psi_type_is(field->type, PSI_FIXED);
}

static size_t field_bound(const struct psi_field *field)
{
	size_t length = field->type == PSORT_RECORD ? PSORT_RECORD_KEY_MAX : field->length;

	if (psi_type_is(field->type, PSI_OUTSIDE))
		return SIZE_MAX;
	/* An escaped zero takes two bytes, and only a C string is known to have none. */
	if (field->delimited && field->type != PSORT_CHAR_ARRAY)
		length *= 2;
	return field->marked + length + 2 * (size_t)field->delimited;
}

size_t psi_key_bytes_bound(const struct psi_order *order, struct psi_place at)
{
	size_t total = 0;

	for (at.key += at.key == PSI_TAGS; at.key < order->key_count; at.key++) {
		const struct psi_field field = psi_field_of(order, at.key);
		const size_t bound = field_bound(&field);

		if (bound == SIZE_MAX || __builtin_add_overflow(total, bound, &total))
			return SIZE_MAX;
	}
	return total - at.offset;
}

struct psi_reading psi_reading_at(const struct psi_order *order, struct psi_place at, size_t width)
{
	struct psi_reading reading = { .at = at, .width = width };

	if (at.key == PSI_TAGS)
		return reading;

	/* One row's bytes can be a prefix of another's only if a last text is not delimited. */
	const struct psi_field last = psi_field_of(order, order->key_count - 1);
	const size_t bound = psi_key_bytes_bound(order, at);
	size_t fixed = 0;

	for (size_t k = at.key; k < order->key_count && fixed <= at.offset + width; k++) {
		const struct psi_field field = psi_field_of(order, k);

		if (!is_fixed(&field) || field.marked)
			break;
		fixed += field.length;
	}

	const bool uniform = bound <= width && (is_fixed(&last) || last.delimited);

	reading.ends = uniform || bound < width;
	reading.counted = !uniform && fixed < at.offset + width + is_fixed(&last);
	return reading;
}

/* The rest of these return an offset in the field, or PSI_ALL_EQUAL. */

PSI_INLINE size_t numbers_part_at(struct psi_number number, const struct psi_field *field,
				  const struct psi_items *items, uintptr_t model)
{
	const uint64_t value = psi_number_read(number, psi_value_at(field, model));
	uint64_t differences = 0;

	for (size_t i = 0; i < items->count; i++)
		differences |= psi_number_read(number, psi_value_at(field, items->of[i])) ^ value;
	return differences ? (size_t)__builtin_clzll(differences) / 8 : PSI_ALL_EQUAL;
}

static size_t texts_part_at(const struct psi_field *field, const struct psi_items *items,
			    uintptr_t model, size_t from, size_t limit)
{
	const struct psi_text text = psi_text_read(field, model);
	size_t least = PSI_ALL_EQUAL;

	for (size_t i = 0; i < items->count && least > from; i++) {
		const uintptr_t ahead = items->of[i + PSI_PREFETCH_ITEMS];

		__builtin_prefetch(psi_text_read(field, ahead).bytes + from);
		least = psi_min(least, psi_text_parting(text, psi_text_read(field, items->of[i]),
							from, psi_min(least, limit),
							field->flags & PSORT_FOLD_CASE));
	}
	return least;
}

static size_t field_parts_at(const struct psi_field *field, const struct psi_items *items,
			     uintptr_t model, size_t from, size_t limit)
{
	const bool null = psi_is_null(field, model);
	size_t at;

	for (size_t i = 0; field->marked && !from && i < items->count; i++)
		if (psi_is_null(field, items->of[i]) != null)
			return 0;
	if (null)
		return PSI_ALL_EQUAL;
	if (psi_type_is(field->type, PSI_NUMBER)) {
		at = PSI_ALL_EQUAL;
		for (size_t i = 0; i < psi_limb_count(field) && at == PSI_ALL_EQUAL; i++) {
			const struct psi_field limb = psi_limb_of(*field, i);
			const struct psi_number number = psi_number_of(&limb);

			at = PSI_FOR_NUMBER(number, numbers_part_at, &limb, items, model);
			at += at == PSI_ALL_EQUAL ? 0 : 8 * i;
		}
	} else {
		at = texts_part_at(field, items, model, from - (field->marked && from),
				   limit - field->marked);
	}
	return at == PSI_ALL_EQUAL ? at : at + field->marked;
}

__attribute__((noinline)) static size_t chunked_parts_at(const struct psi_field *field,
							 const struct psi_items *items,
							 uintptr_t model, size_t from, size_t limit)
{
	struct psi_fetched fetched;

	psi_fetch_items(field, items, false, &model, &fetched);
	return field_parts_at(&fetched.field, &fetched.items, model, from, limit);
}

static struct psi_place part_parts_at(const struct psi_order *order, struct psi_batch batch,
				      uintptr_t model, struct psi_place at, struct psi_place limit)
{
	struct psi_items items;

	psi_find_items(order, batch, &items);
	for (; at.key < limit.key + (limit.offset > 0); at.key++, at.offset = 0) {
		const struct psi_field field = psi_field_of(order, at.key);
		const size_t end = at.key == limit.key ? limit.offset : SIZE_MAX;

		at.offset = (field.chunked ? chunked_parts_at :
					     field_parts_at)(&field, &items, model, at.offset, end);
		if (at.offset < end)
			return at;
	}
	return limit;
}

struct psi_place psi_parting_place(const struct psi_order *order, const struct psi_batch *batch,
				   const unsigned char *model, struct psi_place from,
				   struct psi_place limit)
{
	const struct psi_shape *const shape = order->shape;

	for (size_t first = 0; first < batch->count && !psi_same_place(from, limit);
	     first += PSI_BATCH_MAX_ROWS) {
		const struct psi_batch part = psi_batch_part(*batch, first, order->row_size);

		if (!shape || !shape->share_prefix || limit.key ||
		    !shape->share_prefix(order, &part, model, limit.offset))
			limit = part_parts_at(order, part, psi_item_of(order, model), from, limit);
	}
	return limit;
}

struct psi_place psi_key_parting(const struct psi_order *order, const unsigned char *row,
				 const unsigned char *model, struct psi_place from, int *sign)
{
	const struct psi_place next = { from.key + 1, 0 };
	struct psi_field field = psi_field_of(order, from.key);
	uintptr_t a = psi_item_of(order, row), b = psi_item_of(order, model);
	struct psi_two_cells cells;

	psi_fetch_two(&field, &a, &b, &cells);
	if (psi_type_is(field.type, PSI_NUMBER) || psi_is_null(&field, a) ||
	    psi_is_null(&field, b)) {
		*sign = psi_compare_field(&field, a, b);
		return *sign ? from : next;
	}

	const bool fold = field.flags & PSORT_FOLD_CASE;
	const struct psi_text x = psi_text_read(&field, a), y = psi_text_read(&field, b);
	const size_t at =
		row == model ? PSI_ALL_EQUAL :
			       psi_text_parting(x, y, from.offset - (field.marked && from.offset),
						SIZE_MAX, fold);

	*sign = at == PSI_ALL_EQUAL ? 0 : psi_compare_parted(x, y, at, fold);
	*sign = field.flags & PSORT_DESCENDING ? -*sign : *sign;
	return *sign ? (struct psi_place){ from.key, at + field.marked } : next;
}

/*
 * Moves *offset over up to *bytes of the field's key bytes, and lowers *bytes. It never stops
 * inside an escape or an ending. Returns whether it has left the field.
 */
static bool pass_field(const struct psi_field *field, uintptr_t item, size_t *offset, size_t *bytes)
{
	if (field->marked && !*offset) {
		++*offset;
		--*bytes;
	}
	if (psi_is_null(field, item))
		return true;
	if (is_fixed(field)) {
		const size_t step = psi_min(*bytes, field->marked + field->length - *offset);

		*bytes -= step;
		*offset += step;
		return *offset == field->marked + field->length;
	}

	const struct psi_text text = psi_text_read(field, item);
	const unsigned char *at = text.bytes + *offset - field->marked;

	for (size_t left = psi_text_left(text, *offset - field->marked, *bytes); left; left--) {
		const size_t size = !*at++ && field->delimited ? 2 : 1;

		if (size > *bytes)
			return false;
		*bytes -= size;
		++*offset;
	}
	if (*bytes < 2 || !field->delimited)
		return false;
	*bytes -= 2;
	return true;
}

struct psi_place psi_place_after(const struct psi_order *order, const unsigned char *row,
				 const struct psi_reading *reading)
{
	struct psi_place at = reading->at;
	size_t bytes = reading->width - reading->counted;

	if (at.key == PSI_TAGS)
		return (struct psi_place){ 0, 0 };
	for (; at.key < order->key_count && bytes; at.key++, at.offset = 0) {
		struct psi_field field = psi_field_of(order, at.key);
		uintptr_t item = psi_item_of(order, row);
		struct psi_two_cells cells;

		psi_fetch_two(&field, &item, &item, &cells);
		if (!pass_field(&field, item, &at.offset, &bytes))
			break;
	}
	return at;
}

static size_t count_zeros(const unsigned char *bytes, size_t length)
{
	size_t zeros = 0;

	for (size_t i = 0; i < length; i++)
		zeros += !bytes[i];
	return zeros;
}

size_t psi_key_bytes_length(const struct psi_order *order, const unsigned char *row, bool roughly)
{
	size_t total = 0;

	for (size_t k = 0; k < order->key_count && total <= PTRDIFF_MAX / 2; k++) {
		struct psi_field field = psi_field_of(order, k);
		uintptr_t item = psi_item_of(order, row);
		struct psi_two_cells cells;

		psi_fetch_two(&field, &item, &item, &cells);
		total += field.marked;
		if (psi_is_null(&field, item))
			continue;
		if (is_fixed(&field)) {
			total += field.length;
			continue;
		}

		const struct psi_text text = psi_text_read(&field, item);
		const size_t length = psi_text_left(text, 0, PTRDIFF_MAX / 2);

		total += length + 2 * (size_t)field.delimited;
		if (field.delimited && !text.ends_at_nul)
			total += roughly ? length : count_zeros(text.bytes, length);
	}
	return total;
}
