/* psort_argsort_arrow: random tables against the reference, and each way to be malformed. */
#include "support/arrow.h"
#include "support/reference.h"
#include "support/shrink.h"
#include "support/test.h"

#include <errno.h>

static void check_table(size_t seed, size_t rows)
{
	struct arrow_table *const table = arrow_table_new(seed, rows);
	const size_t limit = seed % 4 ? SIZE_MAX : seed % (rows + 1) / (seed % 8 ? 1 : 40);
	const size_t wanted = limit < rows ? limit : rows;
	size_t *const indices = allocate(wanted, sizeof *indices);

	assert_ok(psort_argsort_arrow(table->schema, table->batches, table->batch_count,
				      table->keys, table->key_count, limit, indices));
	if (memcmp(indices, table->expected, wanted * sizeof *indices) != 0 || indices[wanted])
		fail_msg("the order is wrong for seed %zu", seed);
	free(indices);
	arrow_table_free(table);
}

static void random_tables(void **state)
{
	(void)state;
	for (size_t seed = 0; seed < cases(600); seed++)
		check_table(seed, seed % 3 ? seed % 50 : 700);
	for (size_t seed = 0; seed < cases(4); seed++)
		check_table(1000 + seed, 70000);
}

static void random_tables_on_a_shrunk_engine(void **state)
{
	(void)state;
	for (size_t seed = 2000; seed < 2000 + cases(200); seed++) {
		shrink_engine(seed, 1 + (unsigned)seed % 3);
		check_table(seed, 3000);
	}
	restore_engine();
}

static void release_array(struct ArrowArray *array)
{
	(void)array;
	fail_msg("an array was released");
}

static void release_schema(struct ArrowSchema *schema)
{
	(void)schema;
	fail_msg("a schema was released");
}

/* A batch of three rows, whose one column has a dictionary of three texts. */
struct sample {
	struct ArrowSchema schema, column_schema, text_schema, *schema_child;
	struct ArrowArray batch, column, texts, *child;
	const void *batch_buffers[1], *column_buffers[2], *text_buffers[4];
	int8_t codes[3];
	int32_t offsets[4];
	struct psort_arrow_key key;
	size_t indices[3];
};

static struct sample s;

static void reset(void)
{
	s = (struct sample){
		{ "+s", .n_children = 1, .children = &s.schema_child, .release = release_schema },
		{ "c", "file", .dictionary = &s.text_schema, .release = release_schema },
		{ "u", .release = release_schema },
		&s.column_schema,
		{ 3, -1, 0, 1, 1, s.batch_buffers, &s.child, .release = release_array },
		{ 3, 0, 0, 2, 0, s.column_buffers, .dictionary = &s.texts,
		  .release = release_array },
		{ 3, 0, 0, 3, 0, s.text_buffers, .release = release_array },
		&s.column,
		{ NULL },
		{ NULL, s.codes },
		{ NULL, s.offsets, "a02a10a2" },
		{ 2, 1, 0 },
		{ 0, 3, 6, 8 },
	};
}

static int sort(void)
{
	return psort_argsort_arrow(&s.schema, &s.batch, 1, &s.key, 1, 3, s.indices);
}

static void texts_that_must_be_made(void **state)
{
	(void)state;
	reset();
	assert_ok(sort());
	assert_memory_equal(s.indices, ((size_t[]){ 2, 1, 0 }), sizeof s.indices);
	/* a2 ties with a02, so those rows keep their order. */
	s.key.flags = PSORT_NATURAL;
	assert_ok(sort());
	assert_memory_equal(s.indices, ((size_t[]){ 0, 2, 1 }), sizeof s.indices);
	s.child = &s.texts;
	s.schema_child = &s.text_schema;
	s.texts.null_count = 1;
	s.text_buffers[0] = (const uint8_t[]){ 6 };
	s.key.flags |= PSORT_DESCENDING;
	assert_ok(sort());
	assert_memory_equal(s.indices, ((size_t[]){ 1, 2, 0 }), sizeof s.indices);
}

/* The second batch's dictionary is "a10", "a2", and the first one's "a02", "a10". */
static void dictionaries_that_are_slices_of_one_array(void **state)
{
	struct ArrowArray batches[2], later;
	size_t indices[4];

	(void)state;
	reset();
	s.column.length = s.texts.length = 2;
	s.codes[0] = 1;
	s.codes[1] = 0;
	batches[0] = batches[1] = s.column;
	later = s.texts;
	later.offset = 1;
	batches[1].dictionary = &later;
	assert_ok(psort_argsort_arrow(&s.column_schema, batches, 2, &s.key, 1, 4, indices));
	assert_memory_equal(indices, ((size_t[]){ 1, 0, 3, 2 }), sizeof indices);
}

/* A null ranks after all values, so with 256 or 65,536 of them it needs one more byte. */
static void dictionaries_that_just_fill_their_ranks(void **state)
{
	enum { MOST = 65537 };
	static const int32_t counts[] = { 255, 256, 257, 65535, 65536, MOST };
	static int32_t values[MOST];

	(void)state;
	for (int32_t i = 0; i < MOST; i++)
		values[i] = i;
	for (size_t i = 0; i < COUNT(counts); i++) {
		const int32_t codes[] = { 0, counts[i] - 1, 0 };

		reset();
		s.column_schema.format = s.text_schema.format = "i";
		s.texts.length = counts[i];
		s.texts.n_buffers = 2;
		s.text_buffers[1] = values;
		s.column.null_count = 1;
		s.column_buffers[0] = "\6";
		s.column_buffers[1] = codes;
		assert_ok(sort());
		assert_memory_equal(s.indices, ((size_t[]){ 2, 1, 0 }), sizeof s.indices);
		s.key.flags = PSORT_NULLS_FIRST;
		assert_ok(sort());
		assert_memory_equal(s.indices, ((size_t[]){ 0, 2, 1 }), sizeof s.indices);
	}
}

#define REFUSED(change, error, words)               \
	do {                                        \
		reset();                            \
		change;                             \
		assert_fails(sort(), error, words); \
	} while (0)

static void bad_schemas(void **state)
{
	(void)state;
	REFUSED(s.text_schema.format = "+l", -ENOTSUP, "dictionary of column 0 'file' is a list");
	REFUSED(s.column_schema.format = "+s", -ENOTSUP, "column 0 'file' is a struct");
	REFUSED(s.schema.format = "+us:0,1", -ENOTSUP, "a sparse union");
	REFUSED(s.text_schema.format = "q", -ENOTSUP, "unknown format 'q'");
	REFUSED(s.text_schema.format = "d:5", -EINVAL, "malformed");
	REFUSED(s.text_schema.format = "d:5,2,48", -EINVAL, "malformed");
	REFUSED(s.text_schema.format = "w:-1", -EINVAL, "malformed");
	REFUSED(s.column_schema.format = "f", -EINVAL, "no integer");
	REFUSED(s.column_schema.format = NULL, -EINVAL, "no format");
	REFUSED(s.schema.release = NULL, -EINVAL, "released");
	REFUSED(s.text_schema.release = NULL, -EINVAL, "released");
	REFUSED(s.schema_child = NULL, -EINVAL, "NULL");
	REFUSED((s.column_schema.dictionary = &s.column_schema, s.column.dictionary = &s.column),
		-EINVAL, "never end");
	REFUSED(s.key.column = 1, -EINVAL, "only 1");
	REFUSED(s.key.flags = PSORT_ZEROS_TIE, -EINVAL, "no float");
}

static void bad_arrays(void **state)
{
	(void)state;
	REFUSED(s.batch.release = NULL, -EINVAL, "batch 0: the struct is released");
	REFUSED(s.column.release = NULL, -EINVAL, "column 0 'file' is released");
	REFUSED(s.texts.release = NULL, -EINVAL, "released");
	REFUSED(s.batch.n_children = 2, -EINVAL, "no struct of 1 columns");
	REFUSED(s.batch.offset = 1, -EINVAL, "shorter");
	REFUSED(s.column.offset = -1, -EINVAL, "impossible");
	REFUSED(s.column.length = INT64_MAX, -EINVAL, "impossible");
	REFUSED(s.column.null_count = 4, -EINVAL, "impossible");
	REFUSED(s.column.null_count = 1, -EINVAL, "no bitmap");
	REFUSED(s.column.n_buffers = 1, -EINVAL, "lacks a buffer");
	REFUSED(s.texts.n_buffers = 4, -EINVAL, "more buffers");
	REFUSED(s.column_buffers[1] = NULL, -EINVAL, "no values");
	REFUSED(s.column.dictionary = NULL, -EINVAL, "disagree");
	REFUSED(s.codes[1] = 3, -EINVAL, "row 1: column 0 has an index outside");
	REFUSED(s.codes[2] = -1, -EINVAL, "row 2: column 0 has an index outside");
	REFUSED(s.offsets[2] = 1, -EINVAL, "in a dictionary: row 1");
	REFUSED(s.text_buffers[2] = NULL, -EINVAL, "no buffer");
	REFUSED(s.column_buffers[1] = s.indices, -EINVAL, "overlaps");
}

static void bad_views(void **state)
{
	static const int32_t views[][4] = {
		{ 13, 0, 1, 0 }, { 13, 0, 0, 1 }, { -1 }, { 13, 0, 0, -1 }
	};
	static const int64_t size = 13;

	(void)state;
	for (size_t i = 0; i < COUNT(views); i++) {
		reset();
		s.text_schema.format = "vu";
		s.texts.length = 1;
		s.texts.n_buffers = 4;
		s.text_buffers[1] = views[i];
		s.text_buffers[2] = "thirteen long";
		s.text_buffers[3] = &size;
		assert_fails(sort(), -EINVAL, "a view outside");
	}
}

static void no_rows_and_no_keys(void **state)
{
	(void)state;
	reset();
	assert_ok(psort_argsort_arrow(&s.schema, NULL, 0, &s.key, 1, 9, NULL));
	assert_ok(psort_argsort_arrow(&s.schema, &s.batch, 1, &s.key, 1, 0, NULL));
	assert_fails(psort_argsort_arrow(&s.schema, &s.batch, 1, &s.key, 1, 1, NULL), -EINVAL,
		     "NULL");
	assert_fails(psort_argsort_arrow(&s.schema, NULL, 1, &s.key, 1, 3, s.indices), -EINVAL,
		     "NULL");
	assert_fails(psort_argsort_arrow(&s.schema, &s.batch, 1, NULL, 0, 3, s.indices), -EINVAL,
		     "no keys");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_tables),
		cmocka_unit_test(random_tables_on_a_shrunk_engine),
		cmocka_unit_test(texts_that_must_be_made),
		cmocka_unit_test(dictionaries_that_are_slices_of_one_array),
		cmocka_unit_test(dictionaries_that_just_fill_their_ranks),
		cmocka_unit_test(bad_schemas),
		cmocka_unit_test(bad_arrays),
		cmocka_unit_test(bad_views),
		cmocka_unit_test(no_rows_and_no_keys),
	};

	return RUN_TESTS(tests);
}
