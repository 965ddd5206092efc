/* Takes a table apart into columns, as Arrow would hold a slice of them, with garbage around. */
#include "support/reference.h"
#include "support/table.h"
#include "support/test.h"

#include <stdlib.h>

struct parts {
	const struct table *table;
	struct psort_column columns[TABLE_KEYS_MAX];
	bool *nulls[TABLE_KEYS_MAX];
};

static const unsigned char *member_of(const struct table *table, size_t row, size_t key)
{
	const unsigned char *holder = table->input + row * table->order.row_size;

	if (table->order.flags & PSORT_ROWS_ARE_POINTERS)
		memcpy(&holder, (const void *)holder, sizeof(void *));
	return holder + table->keys[key].offset;
}

static bool is_null(const struct parts *parts, size_t row, size_t key)
{
	static const char *const none = NULL;

	return parts->nulls[key][row] ||
	       (parts->table->keys[key].type == PSORT_CHAR_POINTER &&
		!memcmp(member_of(parts->table, row, key), &none, sizeof none));
}

static int compare_positions(const void *a, const void *b, void *context)
{
	const struct parts *const parts = context;
	const size_t x = *(const size_t *)a, y = *(const size_t *)b;
	int sign = 0;

	for (size_t k = 0; k < parts->table->order.key_count && !sign; k++) {
		const struct psort_key *const key = &parts->table->keys[k];
		const struct psort_key alone = { key->type, parts->columns[k].flags, 0,
						 key->length };

		if (is_null(parts, x, k) || is_null(parts, y, k))
			sign = (is_null(parts, x, k) - is_null(parts, y, k)) *
			       (alone.flags & PSORT_NULLS_FIRST ? -1 : 1);
		else
			sign = reference_compare(member_of(parts->table, x, k),
						 member_of(parts->table, y, k),
						 &(struct psort_order){ key->length, &alone, 1 });
	}
	return sign;
}

/* Of exactly its size, so that a sanitizer sees any read past its end. */
static unsigned char *garbage(size_t bytes, uint64_t *state)
{
	unsigned char *const block = malloc(bytes ? bytes : 1);

	if (!block)
		abort();
	for (size_t i = 0; i < bytes; i++)
		block[i] = (unsigned char)next_random(state);
	return block;
}

/* Between two nulls, even the offset is garbage. */
static void make_offsets(struct parts *parts, size_t k, uint64_t *state)
{
	struct psort_column *const column = &parts->columns[k];
	const size_t count = parts->table->count;
	struct psort_slice *const slices = allocate(count, sizeof *slices);
	size_t bytes = random_below(state, 3), at = bytes;

	for (size_t i = 0; i < count; bytes += slices[i++].length)
		memcpy(&slices[i], member_of(parts->table, i, k), sizeof *slices);
	column->type = PSORT_OFFSET_TEXT;
	column->length = (size_t)4 << random_below(state, 2);

	unsigned char *const text = bytes ? garbage(bytes, state) : NULL;
	unsigned char *const offsets = garbage((column->first + count + 1) * column->length, state);

	for (size_t i = 0; i <= count; at += slices[i++].length) {
		const int64_t wide = (int64_t)at;
		const int32_t narrow = (int32_t)at;

		if (!i || !parts->nulls[k][i - 1] || !parts->nulls[k][i])
			memcpy(offsets + (column->first + i) * column->length,
			       column->length == 4 ? (const void *)&narrow : &wide, column->length);
		if (text && slices[i].length)
			memcpy(text + at, slices[i].data, slices[i].length);
	}
	column->values = offsets;
	column->text = text;
	free(slices);
}

static void make_column(struct parts *parts, size_t k, uint64_t *state)
{
	static const size_t nulls_in_100[] = { 0, 1, 30, 99, 100 };
	const struct psort_key *const key = &parts->table->keys[k];
	const size_t count = parts->table->count, first = random_below(state, 20);
	const size_t share = nulls_in_100[random_below(state, COUNT(nulls_in_100))];
	uint8_t *const valid =
		random_below(state, 3) ? garbage((first + count + 7) / 8, state) : NULL;

	parts->columns[k] =
		(struct psort_column){ sizeof(struct psort_column),
				       key->type,
				       key->flags |
					       (random_below(state, 3) ? 0 : PSORT_NULLS_FIRST),
				       key->length,
				       .valid = valid,
				       .first = first };
	parts->nulls[k] = allocate(count, sizeof(bool));
	for (size_t i = 0, bit = first; valid && i < count; i++, bit++) {
		parts->nulls[k][i] = random_below(state, 100) < share;
		valid[bit / 8] =
			(uint8_t)((valid[bit / 8] | 1 << bit % 8) ^ parts->nulls[k][i] << bit % 8);
	}
	if (key->type == PSORT_SLICE && random_below(state, 4)) {
		make_offsets(parts, k, state);
		return;
	}

	unsigned char *const values = garbage((first + count) * key->length, state);

	for (size_t i = 0; i < count; i++)
		if (!parts->nulls[k][i])
			memcpy(values + (first + i) * key->length, member_of(parts->table, i, k),
			       key->length);
	parts->columns[k].values = values;
}

static int submit_and_wait(struct psort_driver *driver, struct psort_request request)
{
	void *const columns =
		copy_rows(request.columns, request.column_count, sizeof *request.columns);
	struct psort_job *job;

	request.columns = columns;

	int err = psort_driver_submit(driver, &request, &job);

	free(memset(columns, 0, sizeof *request.columns));
	if (!err)
		err = psort_job_wait(job);
	psort_job_free(job);
	return err;
}

void table_try_columns(const struct table *table, struct psort_driver *driver)
{
	const size_t count = table->count, column_count = table->order.key_count;
	uint64_t state = table->seed + !driver;
	struct parts parts = { table };

	if (!column_count)
		return;
	for (size_t k = 0; k < column_count; k++)
		make_column(&parts, k, &state);

	const size_t limit =
		random_below(&state, 2) ? count + 1 : 1 + random_below(&state, 1 + count / 8);
	const size_t wanted = limit < count ? limit : count;
	size_t *const rows = allocate(count, sizeof *rows), *const indices = allocate(
								    wanted, sizeof *indices);
	const struct psort_request request = {
		sizeof request, .count = count,		  .indices = indices,
		.limit = limit, .columns = parts.columns, .column_count = column_count
	};

	for (size_t i = 0; i < count; i++)
		rows[i] = i;

	size_t *const expected =
		reference_argsort(rows, count,
				  &(struct psort_order){ sizeof *rows, .compare = compare_positions,
							 .context = &parts });
	const int err = !driver ? psort_argsort_columns(parts.columns, column_count, count, limit,
							indices) :
			random_below(&state, 2) ? psort_driver_run(driver, &request) :
						  submit_and_wait(driver, request);

	table_expect(table,
		     !err && !memcmp(indices, expected, wanted * sizeof *indices) &&
			     !indices[wanted],
		     "the order of columns");
	for (size_t k = 0; k < column_count; k++) {
		free((void *)(uintptr_t)parts.columns[k].values);
		free((void *)(uintptr_t)parts.columns[k].text);
		free((void *)(uintptr_t)parts.columns[k].valid);
		free(parts.nulls[k]);
	}
	free(expected);
	free(indices);
	free(rows);
}
