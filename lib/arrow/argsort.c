/* psort_argsort_arrow: finds each key's column in the batches, and sorts by their fields. */
#include "arrow/column.h"
#include "executor/context.h"
#include "order/check.h"
#include "os/error.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

struct table {
	const struct psi_allocator *allocator;
	const struct ArrowSchema *schema;
	bool is_struct;
	const struct ArrowArray *batches;
	size_t batch_count;
	struct psi_arrow_chunk *chunks; /* of one column at a time */
	struct psi_arrow_column *columns;
	struct psi_field *fields;
	size_t field_count;
};

static int check_batches(const struct table *table)
{
	for (size_t i = 0; table->is_struct && i < table->batch_count; i++) {
		const struct ArrowArray *const batch = &table->batches[i];
		const int err = psi_arrow_array_check(batch, 1, i, "the struct");

		if (err)
			return err;
		if (batch->n_children != table->schema->n_children || batch->n_buffers != 1 ||
		    batch->dictionary)
			return psi_fail(-EINVAL,
					"batch %zu is no struct of %" PRId64
					" columns, as the schema is",
					i, table->schema->n_children);
	}
	return 0;
}

static int add_key(struct table *table, struct psi_arrow_column *column, struct psort_arrow_key key)
{
	const uint64_t count = table->is_struct ? (uint64_t)table->schema->n_children : 1;

	if (key.column >= count)
		return psi_fail(-EINVAL, "a key is column %zu, but there are only %" PRIu64,
				key.column, count);

	const struct ArrowSchema *const schema =
		table->is_struct ? table->schema->children[key.column] : table->schema;
	const char *const name = schema && schema->release && schema->name ? schema->name : "";
	char what[128];

	snprintf(what, sizeof what, "column %zu%s%.80s%s", key.column, *name ? " '" : "", name,
		 *name ? "'" : "");
	for (size_t i = 0; i < table->batch_count; i++)
		table->chunks[i] =
			table->is_struct ?
				(struct psi_arrow_chunk){ table->batches[i].children[key.column],
							  &table->batches[i] } :
				(struct psi_arrow_chunk){ &table->batches[i] };

	const int err = psi_arrow_column_init(
		column,
		&(struct psi_arrow_request){ table->allocator, schema, table->chunks,
					     table->batch_count, key.column, what, key.flags });

	for (size_t i = 0; !err && i < column->field_count; i++)
		table->fields[table->field_count++] = column->fields[i];
	return err;
}

static int check_indices(const struct psi_arrow_column *column, const size_t *indices, size_t count)
{
	const size_t stride = column->chunked.layout == PSI_NO_VALUES ? 0 : column->chunked.stride;
	const struct psi_array *array = column->chunked.arrays;
	int err = psi_indices_check(indices, count);

	for (; !err && stride && array < column->chunked.arrays + column->array_count; array++)
		err = psi_argsort_check(indices, count, array->values + array->first_value * stride,
					(array[1].first_row - array->first_row) * stride);
	return err;
}

static int sort(struct table *table, const struct psort_arrow_key *keys, size_t key_count,
		size_t limit, size_t *indices)
{
	int err = check_batches(table);

	for (size_t k = 0; k < key_count && !err; k++)
		if (!(err = add_key(table, &table->columns[k], keys[k])))
			err = check_indices(&table->columns[k], indices,
					    psi_min(limit, table->columns[k].rows));
	if (err)
		return err;
	/* A text that another key follows must show where it ends. */
	for (size_t k = 0; k + 1 < table->field_count; k++)
		table->fields[k].delimited = !psi_type_is(table->fields[k].type, PSI_FIXED);
	return psi_argsort_chunked(table->fields, table->field_count, table->columns->rows, limit,
				   indices);
}

int psort_argsort_arrow(const struct ArrowSchema *schema, const struct ArrowArray *batches,
			size_t batch_count, const struct psort_arrow_key *keys, size_t key_count,
			size_t limit, size_t *indices)
{
	const struct psi_allocator *const allocator = psi_used_allocator();
	int err = psi_schema_check(schema, "the table");

	if (err)
		return err;
	if (!keys || !key_count)
		return psi_fail(-EINVAL, "there are no keys");
	if ((err = psi_array_check(batches, batch_count, sizeof *batches)))
		return err;

	struct table table = { allocator,
			       schema,
			       strcmp(schema->format, "+s") == 0,
			       batches,
			       batch_count,
			       psi_allocate(allocator, batch_count + 1, sizeof *table.chunks),
			       psi_allocate(allocator, key_count, sizeof *table.columns),
			       psi_allocate(allocator, key_count,
					    PSI_FORMAT_MAX_MEMBERS * sizeof *table.fields) };

	err = table.chunks && table.columns && table.fields ?
		      sort(&table, keys, key_count, limit, indices) :
		      -ENOMEM;
	for (size_t k = 0; table.columns && k < key_count; k++)
		psi_arrow_column_free(&table.columns[k]);
	psi_release(table.fields);
	psi_release(table.columns);
	psi_release(table.chunks);
	return err;
}
