/* Turns the caller's columns into fields. */
#include "order/columns.h"

#include "executor/memory.h"
#include "order/check.h"
#include "os/error.h"
#include "os/sized.h"

#include <errno.h>

static int check_column(const struct psort_column *column, size_t i, size_t rows)
{
	const int err = psi_key_check(
		&(struct psort_key){ column->type, column->flags, 0, column->length }, i, true);

	if (err)
		return err;

	const size_t most = PTRDIFF_MAX / column->length;

	if (rows >= most || column->first >= most - rows)
		return psi_fail(-EINVAL, "column %zu: %zu values from %zu on overflow", i, rows,
				column->first);
	if (rows && !column->values)
		return psi_fail(-EINVAL, "column %zu has no values, but count is %zu", i, rows);
	if (column->text && column->type != PSORT_OFFSET_TEXT)
		return psi_fail(-EINVAL, "column %zu has text, which is for PSORT_OFFSET_TEXT", i);
	return 0;
}

static struct psi_field field_of_column(const struct psort_column *column, uintptr_t origin,
					bool last)
{
	struct psi_field field = psi_field_of_key(
		&(struct psort_key){ column->type, column->flags, 0, column->length }, last);

	field.stride = column->length;
	field.base = (uintptr_t)column->values + (column->first - origin) * field.stride;
	field.text = (uintptr_t)(column->text ? column->text : psi_no_text);
	field.valid = column->valid;
	field.first_bit = column->first - origin;
	field.marked |= column->valid != NULL;
	return field;
}

int psi_columns_init(struct psi_columns *columns, const struct psi_allocator *allocator,
		     const struct psort_column *given, size_t count, size_t rows)
{
	const unsigned char *next = (const unsigned char *)given;

	*columns = (struct psi_columns){ .count = count };
	if (!given || !count)
		return psi_fail(-EINVAL, "there are no columns");
	columns->fields = psi_allocate(allocator, count, sizeof *columns->fields);
	if (!columns->fields)
		return -ENOMEM;
	/* The caller's structs may be of another version, so their size is the step. */
	for (size_t i = 0; i < count; i++, next += given->size) {
		struct psort_column column;
		int err = psi_load_size(next) == given->size ?
				  psi_copy_sized(&column, sizeof column, next, "psort_column") :
				  psi_fail(-EINVAL,
					   "column %zu has another size than the first; set each "
					   "to sizeof(struct psort_column)",
					   i);

		if (err || (err = check_column(&column, i, rows)))
			return err;
		if (!i)
			columns->rows = (void *)(uintptr_t)column.values;
		columns->fields[i] =
			field_of_column(&column, (uintptr_t)columns->rows, i + 1 == count);
	}
	return 0;
}

int psi_columns_check_indices(const struct psi_columns *columns, size_t rows, const size_t *indices,
			      size_t count)
{
	int err = 0;

	for (size_t i = 0; i < columns->count && !err; i++) {
		const struct psi_field *const field = &columns->fields[i];
		const uintptr_t first = field->base + (uintptr_t)columns->rows * field->stride;

		err = psi_argsort_check(indices, count, (const void *)first, rows * field->stride);
	}
	return err;
}
