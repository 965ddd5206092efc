/*
 * All that can be checked without reading the values is checked here. The values are vetted by the
 * sort, on all its lanes.
 *
 * Each batch may have a dictionary of its own. So the values of all of them are first sorted as one
 * column, which gives each value a rank; equal values get the same. A row then sorts by its value's
 * rank, which has as few bytes as the ranks need, and stands for the direction and for nulls too.
 */
#include "arrow/column.h"

#include "calls/site.h"
#include "order/check.h"
#include "order/compare.h"
#include "order/made.h"
#include "order/prepare.h"

#include <psort/error.h>

#include <errno.h>
#include <stdio.h>

/* A dictionary's values may have a dictionary. More levels than these can only be a circle. */
enum { DEPTH_MAX = 8 };

/* A row is then mostly in the array that its entry of the guide names. */
enum { GUIDE_ENTRIES_PER_ARRAY = 16 };

int psi_arrow_array_check(const struct ArrowArray *array, int64_t buffers, size_t batch,
			  const char *what)
{
	const char *fault = NULL;

	if (!array || !array->release)
		fault = array ? "is released" : "is NULL";
	else if (array->length < 0 || array->offset < 0 || array->length >= PTRDIFF_MAX / 64 ||
		 array->offset >= PTRDIFF_MAX / 64)
		fault = "has an impossible length or offset";
	else if (array->null_count < -1 || array->null_count > array->length)
		fault = "has an impossible null_count";
	else if (array->n_buffers < buffers || (array->n_buffers && !array->buffers))
		fault = "lacks a buffer";
	else if (buffers && array->null_count > 0 && !array->buffers[0])
		fault = "has nulls, but no bitmap";
	else if (array->n_children < 0 || (array->n_children && !array->children))
		fault = "lacks its children";
	return fault ? psi_fail(-EINVAL, "batch %zu: %s %s", batch, what, fault) : 0;
}

static size_t rows_of(struct psi_arrow_chunk chunk)
{
	return (size_t)(chunk.parent ? chunk.parent : chunk.array)->length;
}

static int check_chunk(const struct psi_arrow_request *request, const struct psi_format *format,
		       size_t i)
{
	const struct ArrowArray *const array = request->chunks[i].array, *const parent =
										 request->chunks[i]
											 .parent;
	const enum psi_array_layout layout = format->layout;
	const int64_t buffers = layout == PSI_NO_VALUES					 ? 0 :
				format->type == PSORT_SLICE && layout != PSI_LONG_VALUES ? 3 :
											   2;
	const int err = psi_arrow_array_check(array, buffers, i, request->what);
	const char *fault = NULL;

	if (err)
		return err;
	/* Some producers give an array of nulls a bitmap. */
	if ((layout != PSI_VIEWS && array->n_buffers > (buffers ? buffers : 1)) ||
	    array->n_children)
		fault = "has more buffers or children than its type";
	else if (!array->dictionary != !request->schema->dictionary)
		fault = "and its schema disagree on a dictionary";
	else if (parent && array->length < parent->offset + parent->length)
		fault = "is shorter than its batch";
	else if (format->stride &&
		 (uint64_t)(array->offset + array->length) >= PTRDIFF_MAX / format->stride)
		fault = "is too long for memory";
	else if (buffers && array->length && !array->buffers[1] &&
		 (format->stride || layout == PSI_BITS))
		fault = "has no values";
	else if (layout == PSI_VIEWS && array->n_buffers > 3 &&
		 !array->buffers[array->n_buffers - 1])
		fault = "lacks the sizes of its buffers";
	return fault ? psi_fail(-EINVAL, "batch %zu: %s %s", i, request->what, fault) : 0;
}

/* A null_count of -1 says that nobody has counted. */
static struct psi_bitmap bitmap_of(const struct ArrowArray *array, size_t skipped)
{
	return array && array->null_count ?
		       (struct psi_bitmap){ array->buffers[0], (size_t)array->offset + skipped } :
		       (struct psi_bitmap){ 0 };
}

/* A struct's offset applies to its children too. */
static struct psi_array describe_array(struct psi_arrow_chunk chunk, enum psi_array_layout layout,
				       size_t first_row)
{
	const struct ArrowArray *const array = chunk.array;
	const size_t skipped = chunk.parent ? (size_t)chunk.parent->offset : 0;

	if (layout == PSI_NO_VALUES)
		return (struct psi_array){ first_row };
	return (struct psi_array){
		.first_row = first_row,
		.valid = { bitmap_of(array, skipped), bitmap_of(chunk.parent, 0) },
		.values = array->buffers[1],
		.first_value = (size_t)array->offset + skipped,
		.texts = array->buffers + 2,
		.text_count = layout == PSI_VIEWS ? (size_t)array->n_buffers - 3 : 0,
		.text_sizes = array->buffers[array->n_buffers - 1]
	};
}

static int make_guide(struct psi_arrow_column *column, const struct psi_allocator *allocator)
{
	struct psi_chunked *const chunked = &column->chunked;
	const unsigned shift =
		psi_bit_width(column->rows / (column->array_count + 1) / GUIDE_ENTRIES_PER_ARRAY);
	const size_t entries = (column->rows >> shift) + 2;

	chunked->guide_shift = shift;
	chunked->guide = psi_allocate(allocator, entries, sizeof *chunked->guide);
	if (!chunked->guide)
		return -ENOMEM;
	for (size_t entry = 0, i = 0; entry < entries; entry++) {
		while (i + 1 < column->array_count &&
		       chunked->arrays[i + 1].first_row <= entry << shift)
			i++;
		chunked->guide[entry] = i;
	}
	return 0;
}

static int list_arrays(struct psi_arrow_column *column, const struct psi_arrow_request *request,
		       const struct psi_format *format)
{
	struct psi_array *const arrays =
		psi_allocate(request->allocator, request->chunk_count + 1, sizeof *arrays);

	column->chunked =
		(struct psi_chunked){ format->layout, format->stride, format->type == PSORT_INT,
				      .number = request->number, .arrays = arrays };
	if (!arrays)
		return -ENOMEM;
	for (size_t i = 0; i < request->chunk_count; i++) {
		const int err = check_chunk(request, format, i);

		if (err)
			return err;
		if (rows_of(request->chunks[i]))
			arrays[column->array_count++] =
				describe_array(request->chunks[i], format->layout, column->rows);
		column->rows += rows_of(request->chunks[i]);
		if (column->rows >= PTRDIFF_MAX / 64)
			return psi_fail(-EINVAL, "%s has too many rows for memory", request->what);
	}
	arrays[column->array_count].first_row = column->rows;
	return make_guide(column, request->allocator);
}

static void add_field(struct psi_arrow_column *column, struct psort_key key, bool marked)
{
	struct psi_field *const field = &column->fields[column->field_count++];

	*field = psi_field_of_key(&key, true);
	field->chunked = &column->chunked;
	field->marked = marked;
}

static int add_fields(struct psi_arrow_column *column, const struct psi_arrow_request *request,
		      const struct psi_format *format)
{
	const size_t length = format->type == PSORT_SLICE ? sizeof(struct psort_slice) :
							    psi_max(format->stride, 1);
	/* Flags mean nothing where all rows tie. */
	struct psort_key key = { format->type, format->layout == PSI_NO_VALUES ? 0 : request->flags,
				 0, length };
	bool has_nulls = false;

	for (size_t i = 0; i < column->array_count; i++)
		has_nulls |= column->chunked.arrays[i].valid[0].bits ||
			     column->chunked.arrays[i].valid[1].bits;
	for (size_t i = 0; key.offset < length; i++, key.offset += key.length) {
		key.length = *format->member_bytes ? format->member_bytes[i] : length;
		add_field(column, key, has_nulls);
	}
	return psi_flags_check(&key, request->number, true);
}

/* ---- Dictionaries ---- */

/* Batches that share a dictionary have a struct each for it, but with the same buffers. */
static bool is_same(const struct ArrowArray *a, const struct ArrowArray *b)
{
	return a->release && b->release && a->length == b->length && a->offset == b->offset &&
	       a->null_count == b->null_count && a->n_buffers == b->n_buffers && a->n_buffers > 0 &&
	       a->buffers && b->buffers && !a->dictionary && !b->dictionary &&
	       !memcmp(a->buffers, b->buffers, (size_t)a->n_buffers * sizeof *a->buffers);
}

static bool rows_tie(const struct psi_arrow_column *column, size_t first, size_t second, int *err)
{
	int sign = 0;

	for (size_t k = 0; k < column->field_count && !sign; k++) {
		struct psi_field field = column->fields[k];
		uintptr_t a = PSI_CHUNKED_ORIGIN + first, b = PSI_CHUNKED_ORIGIN + second;
		struct psi_two_cells cells;

		psi_fetch_two(&field, &a, &b, &cells);
		sign = psi_is_made(field.type, field.flags) ? psi_compare_made(&field, a, b, err) :
							      psi_compare_field(&field, a, b);
	}
	return !sign;
}

/*
 * Returns how many distinct values there are. A null's rank is 0 if nulls go first, and else that
 * number.
 */
static ptrdiff_t rank_values(const struct psi_arrow_column *values, const size_t *order,
			     bool nulls_first, size_t *ranks)
{
	size_t distinct = 0;
	int err = 0;

	for (size_t i = 0; i < values->rows && !err; i++) {
		const bool is_null = psi_chunked_is_null(&values->chunked, order[i]);

		distinct += !is_null && (!i || !rows_tie(values, order[i - 1], order[i], &err));
		ranks[order[i]] = nulls_first || is_null ? distinct : distinct - 1;
	}
	return err ? err : (ptrdiff_t)distinct;
}

static size_t bytes_for(size_t rank)
{
	return rank <= UINT8_MAX ? 1 : rank <= UINT16_MAX ? 2 : psi_bit_width(rank) <= 32 ? 4 : 8;
}

/* Gives each array the ranks of its dictionary's values. */
static void share_out_ranks(struct psi_arrow_column *column,
			    const struct psi_arrow_request *request,
			    const struct psi_arrow_chunk *dictionaries)
{
	struct psi_array *array = column->chunked.arrays;
	const size_t *ranks = column->ranks.data;
	size_t count = 0;

	for (size_t i = 0; i < request->chunk_count; i++) {
		if (dictionaries->array == request->chunks[i].array->dictionary) {
			ranks += count;
			count = rows_of(*dictionaries++);
		}
		if (rows_of(request->chunks[i])) {
			array->ranks = ranks;
			array++->rank_count = count;
		}
	}
}

static int sort_dictionaries(struct psi_arrow_column *column,
			     const struct psi_arrow_request *request,
			     struct psi_arrow_column *values)
{
	const bool nulls_first = request->flags & PSORT_NULLS_FIRST;
	struct psi_buffer order = { 0 };
	int err = psi_buffer_reserve(&order, request->allocator, values->rows + 1, sizeof(size_t));

	if (!err)
		err = psi_buffer_reserve(&column->ranks, request->allocator, values->rows + 1,
					 sizeof(size_t));
	if (!err && (err = psi_argsort_chunked(values->fields, values->field_count, values->rows,
					       values->rows, order.data)))
		psi_explain("in a dictionary: %s", psort_last_error());

	const ptrdiff_t greatest =
		err ? err : rank_values(values, order.data, nulls_first, column->ranks.data);

	psi_buffer_free(&order);
	if (greatest < 0)
		return (int)greatest;
	column->chunked.layout = PSI_INDICES;
	column->chunked.null_rank = nulls_first ? 0 : (size_t)greatest;
	add_field(column, (struct psort_key){ PSORT_UINT, 0, 0, bytes_for((size_t)greatest) },
		  false);
	return 0;
}

static int add_ranks(struct psi_arrow_column *column, const struct psi_arrow_request *request)
{
	struct psi_arrow_chunk *const dictionaries =
		psi_allocate(request->allocator, request->chunk_count + 1, sizeof *dictionaries);
	struct psi_arrow_request inner = *request;
	struct psi_arrow_column values = { 0 };
	char what[160];
	size_t count = 0;

	if (!dictionaries)
		return -ENOMEM;
	for (size_t i = 0; i < request->chunk_count; i++)
		if (!count ||
		    !is_same(dictionaries[count - 1].array, request->chunks[i].array->dictionary))
			dictionaries[count++].array = request->chunks[i].array->dictionary;
	snprintf(what, sizeof what, "the dictionary of %.130s", request->what);
	inner.schema = request->schema->dictionary;
	inner.chunks = dictionaries;
	inner.chunk_count = count;
	inner.what = what;
	inner.depth++;

	int err = inner.depth > DEPTH_MAX ?
			  psi_fail(-EINVAL, "the dictionaries of column %zu never end",
				   request->number) :
			  psi_arrow_column_init(&values, &inner);

	if (!err && !(err = sort_dictionaries(column, request, &values)))
		share_out_ranks(column, request, dictionaries);
	psi_arrow_column_free(&values);
	psi_release(dictionaries);
	return err;
}

int psi_arrow_column_init(struct psi_arrow_column *column, const struct psi_arrow_request *request)
{
	struct psi_format format;
	int err = psi_schema_check(request->schema, request->what);

	if (err || (err = psi_format_read(&format, request->schema, request->what)) ||
	    (err = list_arrays(column, request, &format)))
		return err;
	return request->schema->dictionary ? add_ranks(column, request) :
					     add_fields(column, request, &format);
}

void psi_arrow_column_free(struct psi_arrow_column *column)
{
	psi_release(column->chunked.arrays);
	psi_release(column->chunked.guide);
	psi_buffer_free(&column->ranks);
}

int psi_argsort_chunked(const struct psi_field *fields, size_t field_count, size_t rows,
			size_t limit, size_t *indices)
{
	struct psi_order order;
	struct psi_ranks ranks;

	if (!rows || !limit)
		return 0;
	psi_order_of_columns(&order, fields, field_count);
	return psi_plain_call(&(struct psi_call){ &order, (void *)(uintptr_t)PSI_CHUNKED_ORIGIN,
						  rows, psi_first_ranks(&ranks, limit, rows),
						  indices },
			      0);
}
