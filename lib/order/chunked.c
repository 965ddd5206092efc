/* Reads and vets Arrow's layouts. */
#include "order/chunked.h"

#include "kernel/move.h"
#include "order/key_bytes.h"
#include "os/error.h"

#include <errno.h>

/* A view is a length, and then the text itself if it is short; or else where the text lies. */
enum { VIEW_TEXT_AT = 4, VIEW_SHORT_BYTES = 12, VIEW_BUFFER_AT = 8, VIEW_OFFSET_AT = 12 };

PSI_INLINE const struct psi_array *array_of(const struct psi_chunked *column, size_t row)
{
	size_t low = column->guide[row >> column->guide_shift];

	if (__builtin_expect(row < column->arrays[low + 1].first_row, 1))
		return &column->arrays[low];
	for (size_t high = column->guide[(row >> column->guide_shift) + 1]; low < high;) {
		const size_t middle = high - (high - low) / 2;

		if (column->arrays[middle].first_row <= row)
			low = middle;
		else
			high = middle - 1;
	}
	return &column->arrays[low];
}

PSI_INLINE bool bit_at(struct psi_bitmap bitmap, size_t i)
{
	return !bitmap.bits || bitmap.bits[(bitmap.first + i) / 8] >> (bitmap.first + i) % 8 & 1;
}

PSI_INLINE bool is_valid(const struct psi_array *array, size_t i)
{
	return bit_at(array->valid[0], i) && bit_at(array->valid[1], i);
}

PSI_INLINE uint64_t load_unsigned(const unsigned char *at, size_t width)
{
	uint16_t half;

	if (width == 2)
		memcpy(&half, at, sizeof half);
	return width == 4 ? psi_load32(at) : width == 1 ? *at : width == 2 ? half : psi_load64(at);
}

PSI_INLINE void store_unsigned(unsigned char *to, uint64_t value, size_t width)
{
	if (width == 1)
		*to = (unsigned char)value;
	else if (width == 2)
		memcpy(to, &(uint16_t){ (uint16_t)value }, 2);
	else if (width == 4)
		psi_store32(to, (uint32_t)value);
	else
		psi_store64(to, value);
}

PSI_INLINE struct psort_slice text_at(const struct psi_array *array, const unsigned char *at,
				      enum psi_array_layout layout, size_t stride)
{
	if (layout == PSI_LONG_VALUES)
		return (struct psort_slice){ at, stride };
	if (layout == PSI_OFFSETS) {
		const size_t start = (size_t)psi_offset_read(at, stride);

		return (struct psort_slice){ (const void *)((uintptr_t)*array->texts + start),
					     (size_t)psi_offset_read(at + stride, stride) - start };
	}

	const size_t length = psi_load32(at);

	if (length <= VIEW_SHORT_BYTES)
		return (struct psort_slice){ at + VIEW_TEXT_AT, length };
	return (struct psort_slice){
		(const unsigned char *)array->texts[psi_load32(at + VIEW_BUFFER_AT)] +
			psi_load32(at + VIEW_OFFSET_AT),
		length
	};
}

/* What a fetch does not change. The layout and the stride are constants where that pays. */
struct fetch {
	enum psi_array_layout layout;
	size_t stride;
	size_t member_at; /* where the field lies in a value */
	size_t length;	  /* of a cell */
	size_t null_rank;
	unsigned char *values;
	uint8_t *valid; /* NULL if no cell is null */
};

/* What lies under a null may be anything, so it is not followed. */
PSI_INLINE void fetch_cell(struct fetch fetch, const struct psi_array *array, size_t i, size_t cell,
			   bool has_nulls)
{
	const size_t place = array->first_value + i;
	const unsigned char *const at =
		(const void *)((uintptr_t)array->values + place * fetch.stride);
	const bool valid = !has_nulls || is_valid(array, i);
	unsigned char *const to = fetch.values + cell * fetch.length;

	if (has_nulls && fetch.layout != PSI_INDICES && fetch.valid)
		fetch.valid[cell / 8] &= (uint8_t) ~((unsigned)!valid << cell % 8);
	if (fetch.layout == PSI_BITS) {
		*to = bit_at((struct psi_bitmap){ array->values, 0 }, place);
	} else if (fetch.layout == PSI_VALUES) {
		psi_copy_row(to, at + fetch.member_at, fetch.length);
	} else if (fetch.layout == PSI_INDICES) {
		store_unsigned(
			to, valid ? array->ranks[load_unsigned(at, fetch.stride)] : fetch.null_rank,
			fetch.length);
	} else {
		const struct psort_slice text =
			valid ? text_at(array, at, fetch.layout, fetch.stride) :
				(struct psort_slice){ 0 };

		memcpy(to, &text, sizeof text);
	}
}

PSI_INLINE void fetch_consecutive(struct fetch fetch, const struct psi_chunked *column, size_t row,
				  size_t count)
{
	for (size_t cell = 0; cell < count;) {
		const struct psi_array *const found = array_of(column, row + cell), array = *found;
		const size_t end = psi_min(count, found[1].first_row - row);
		const size_t shift = row - array.first_row;

		if (array.valid[0].bits || array.valid[1].bits)
			for (; cell < end; cell++)
				fetch_cell(fetch, &array, cell + shift, cell, true);
#pragma GCC unroll 4
		for (; cell < end; cell++)
			fetch_cell(fetch, &array, cell + shift, cell, false);
	}
}

/* The first loop starts all the misses of the cache, so that they overlap. */
PSI_INLINE void fetch_scattered(struct fetch fetch, const struct psi_chunked *column,
				const uintptr_t *items, size_t count)
{
	const struct psi_array *arrays[PSI_BATCH_MAX_ROWS + 1];

	for (size_t cell = 0; cell < count; cell++) {
		const size_t row = items[cell] - PSI_CHUNKED_ORIGIN;
		const struct psi_array *const array = arrays[cell] = array_of(column, row);

		__builtin_prefetch((const void *)((uintptr_t)array->values +
						  (array->first_value + row - array->first_row) *
							  fetch.stride));
	}
	for (size_t cell = 0; cell < count; cell++)
		fetch_cell(fetch, arrays[cell],
			   items[cell] - PSI_CHUNKED_ORIGIN - arrays[cell]->first_row, cell, true);
}

PSI_INLINE void fetch_as(struct fetch fetch, const struct psi_chunked *column,
			 const uintptr_t *items, size_t count, bool consecutive,
			 enum psi_array_layout layout, size_t stride, size_t length)
{
	fetch.layout = layout;
	fetch.stride = stride;
	fetch.length = length;
	if (consecutive)
		fetch_consecutive(fetch, column, *items - PSI_CHUNKED_ORIGIN, count);
	else
		fetch_scattered(fetch, column, items, count);
}

struct psi_field psi_fetch_cells(const struct psi_field *field, const uintptr_t *items,
				 size_t count, bool consecutive, unsigned char *values,
				 uint8_t *valid)
{
	const struct psi_chunked *const column = field->chunked;
	const enum psi_array_layout layout = column->layout;
	const size_t stride = column->stride, length = field->length,
		     slice = sizeof(struct psort_slice);
	const struct fetch fetch = { .member_at = field->base,
				     .null_rank = column->null_rank,
				     .values = values,
				     .valid = field->marked ?
						      memset(valid, 0xff, psi_divide_up(count, 8)) :
						      NULL };
	struct psi_field plain = *field;

	PSI_ASSERT(count <= PSI_BATCH_MAX_ROWS + 1 && length <= PSI_CELL_MAX_BYTES);
#define FETCH_AS(...) fetch_as(fetch, column, items, count, consecutive, __VA_ARGS__)
	if (layout == PSI_NO_VALUES)
		memset(values, 0, count);
	else if (layout == PSI_VALUES && stride == 8 && length == 8)
		FETCH_AS(PSI_VALUES, 8, 8);
	else if (layout == PSI_VALUES && stride == 4)
		FETCH_AS(PSI_VALUES, 4, 4);
	else if (layout == PSI_VALUES && stride == 2)
		FETCH_AS(PSI_VALUES, 2, 2);
	else if (layout == PSI_VALUES && stride == 1)
		FETCH_AS(PSI_VALUES, 1, 1);
	else if (layout == PSI_OFFSETS && stride == 4)
		FETCH_AS(PSI_OFFSETS, 4, slice);
	else if (layout == PSI_INDICES && stride == 4 && length == 1)
		FETCH_AS(PSI_INDICES, 4, 1);
	else if (layout == PSI_INDICES && stride == 4)
		FETCH_AS(PSI_INDICES, 4, length);
	else if (layout == PSI_INDICES)
		FETCH_AS(PSI_INDICES, stride, length);
	else
		FETCH_AS(layout, stride, length);
#undef FETCH_AS
	plain.chunked = NULL;
	plain.base = (uintptr_t)values;
	plain.stride = length;
	plain.valid = fetch.valid;
	return plain;
}

void psi_fetch_items(const struct psi_field *field, const struct psi_items *items, bool consecutive,
		     uintptr_t *extra, struct psi_fetched *fetched)
{
	uintptr_t *const own = fetched->items.of;
	const size_t count = items->count;

	if (extra) {
		memcpy(own, items->of, count * sizeof *own);
		own[count] = *extra;
		*extra = count;
	}
	fetched->field = psi_fetch_cells(field, extra ? own : items->of, count + (extra != NULL),
					 consecutive && !extra, fetched->values, fetched->valid);
	fetched->items.count = count;
	fetched->items.scattered = false;
	for (size_t i = 0; i < count; i++)
		own[i] = i;
	for (size_t i = 0; i < PSI_PREFETCH_ITEMS; i++)
		own[count + i] = count - 1;
}

bool psi_chunked_is_null(const struct psi_chunked *column, size_t row)
{
	const struct psi_array *const array = array_of(column, row);
	const size_t i = row - array->first_row, stride = column->stride;

	if (column->layout == PSI_NO_VALUES || !is_valid(array, i))
		return true;
	return column->layout == PSI_INDICES &&
	       array->ranks[load_unsigned(array->values + (array->first_value + i) * stride,
					  stride)] == column->null_rank;
}

/* Says what is wrong with a value that is not null, or returns NULL. */
PSI_INLINE const char *fault_of(const struct psi_chunked *column, const struct psi_array *array,
				size_t i, enum psi_array_layout layout, size_t stride)
{
	const unsigned char *const at = array->values + (array->first_value + i) * stride;

	if (layout == PSI_INDICES) {
		const uint64_t index = load_unsigned(at, stride);

		return index >= array->rank_count ||
				       (column->is_signed && index >> (8 * stride - 1)) ?
			       "an index outside its dictionary" :
			       NULL;
	}
	if (layout == PSI_OFFSETS) {
		const int64_t start = psi_offset_read(at, stride),
			      end = psi_offset_read(at + stride, stride);

		return start < 0 || end < start	 ? "offsets that are negative or go backwards" :
		       end > 0 && !*array->texts ? "text, but no buffer for it" :
						   NULL;
	}

	const uint64_t length = psi_load32(at), offset = psi_load32(at + VIEW_OFFSET_AT);
	const size_t buffer = psi_load32(at + VIEW_BUFFER_AT);

	if (length <= VIEW_SHORT_BYTES)
		return NULL;
	return (length | offset) > INT32_MAX || buffer >= array->text_count ||
			       !array->texts[buffer] ||
			       (int64_t)(offset + length) >
				       (int64_t)psi_load64(array->text_sizes + 8 * buffer) ?
		       "a view outside its buffers" :
		       NULL;
}

PSI_INLINE int vet_as(const struct psi_chunked *column, size_t row, size_t end,
		      enum psi_array_layout layout, size_t stride)
{
	while (row < end) {
		const struct psi_array *const array = array_of(column, row);

		for (const size_t last = psi_min(end, array[1].first_row); row < last; row++) {
			const size_t i = row - array->first_row;
			const char *const fault = fault_of(column, array, i, layout, stride);

			if (__builtin_expect(fault != NULL, 0) && is_valid(array, i))
				return psi_fail(-EINVAL, "row %zu: column %zu has %s", row,
						column->number, fault);
		}
	}
	return 0;
}

int psi_chunked_vet(const struct psi_chunked *column, size_t first, size_t end)
{
	if (column->layout < PSI_OFFSETS)
		return 0;
	if (column->layout == PSI_INDICES && column->stride == 4)
		return vet_as(column, first, end, PSI_INDICES, 4);
	if (column->layout == PSI_OFFSETS && column->stride == 4)
		return vet_as(column, first, end, PSI_OFFSETS, 4);
	return vet_as(column, first, end, column->layout, column->stride);
}
