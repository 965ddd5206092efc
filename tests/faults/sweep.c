/* The fault sweep of the calls that need no driver. */
#include "faults/failing.h"
#include "support/arrow.h"
#include "support/small_budget.h"
#include "support/trial.h"

#include <errno.h>

/* From this many rows on, scratch is mapped and not allocated. */
enum { MAPPED_ROWS = 66000 };

static int sort_plainly(void)
{
	const int err = psort_sort(sample.rows, sample.count, &record_order);

	check(err);
	return err;
}

static int argsort_and_permute(void)
{
	static size_t indices[MANY_ROWS];
	int err = psort_argsort(sample.rows, sample.count, &record_order, indices);

	if (!err)
		err = psort_permute(sample.rows, sample.count, sizeof *sample.rows, indices);
	check(err);
	return err;
}

static int order_columns_and_gather(void)
{
	static size_t indices[MANY_ROWS];
	const struct psort_column column = { sizeof column, PSORT_RECORD, 0, sizeof *sample.input,
					     sample.input };
	int err = psort_argsort_columns(&column, 1, sample.count, sample.count, indices);

	if (!err)
		err = psort_gather(sample.rows, sample.input, sample.count, sizeof *sample.rows,
				   indices, sample.count);
	check(err);
	return err;
}

static int find_the_least_and_unique(void)
{
	size_t least, count = sample.count;
	int err = psort_partial_argsort(sample.rows, count, &record_order, 1, &least);

	for (size_t i = 0; !err && i < count; i++)
		assert_true(psort_compare(&sample.rows[least], &sample.rows[i], &record_order) <
			    (i >= least));
	if (!err)
		err = psort_unique(sample.rows, &count, &record_order);
	inject_switch(false);
	assert_no_row_lost(&sample);
	for (size_t i = 1; !err && i < count; i++)
		assert_true(psort_compare(&sample.rows[i - 1], &sample.rows[i], &record_order));
	return err;
}

/* A right partial sort leaves the first rows where a whole one wants them. */
static int sort_partly(void)
{
	enum { LIMIT = 100 };
	struct psort_record front[LIMIT];
	const int err = psort_partial_sort(sample.rows, sample.count, &record_order, LIMIT);

	inject_switch(false);
	assert_no_row_lost(&sample);
	memcpy(front, sample.rows, sizeof front);
	reset_sample(&sample);
	assert_ok(sort_plainly());
	assert_true(err || memcmp(front, sample.rows, sizeof front) == 0);
	return err;
}

static int select_and_sort(void)
{
	const size_t rank = sample.count / 3;
	const int err = psort_select(sample.rows, sample.count, &record_order, rank);
	const struct psort_record chosen = sample.rows[rank];

	inject_switch(false);
	assert_no_row_lost(&sample);
	reset_sample(&sample);
	assert_ok(sort_plainly());
	assert_true(err || memcmp(&chosen, &sample.rows[rank], sizeof chosen) == 0);
	return err;
}

/* Sorts the rows in three runs. */
static void make_runs(struct psort_record *rows, struct psort_run runs[3])
{
	inject_switch(false);
	for (size_t i = 0, first = 0; i < 3; first += runs[i++].count) {
		runs[i] = (struct psort_run){ rows + first, (sample.count - first) / (3 - i) };
		assert_ok(psort_sort(rows + first, runs[i].count, &record_order));
	}
	inject_switch(true);
}

static int sort_runs(void)
{
	struct psort_run runs[3];

	make_runs(sample.rows, runs);
	return sort_plainly();
}

static int merge_runs(void)
{
	static struct psort_record rows[MAPPED_ROWS];
	struct psort_run runs[3];

	make_runs(memcpy(rows, sample.rows, sizeof rows), runs);

	const int err = psort_merge(sample.rows, runs, COUNT(runs), &record_order);

	if (err)
		reset_sample(&sample);
	check(err);
	return err;
}

/* The record's key after so many zeros, through psort_key_bytes. */
static ptrdiff_t write_record_key(void *key, size_t room, const void *row, void *context)
{
	const size_t zeros = *(const size_t *)context;
	const size_t length = zeros + ((const struct psort_record *)row)->length;

	if (room < length)
		return (ptrdiff_t)length;
	memset(key, 0, zeros);
	return (ptrdiff_t)zeros +
	       psort_key_bytes((char *)key + zeros, room - zeros, row, &record_order);
}

static int sort_by_made_keys(void)
{
	size_t zeros = 40;
	const struct psort_computed how = { write_record_key, &zeros };
	const struct psort_key keys[] = { psort_computed_key(&how, PSORT_COLLATE),
					  { PSORT_RECORD, PSORT_NATURAL, 0, sizeof *sample.rows } };
	const int err = psort_sort(sample.rows, sample.count,
				   &(struct psort_order){ sizeof *sample.rows, keys, COUNT(keys) });

	check(err);
	return err;
}

/* So long a key does not fit the stack. */
static int write_a_long_key(void)
{
	enum { ZEROS = 5000 };
	size_t zeros = ZEROS;
	const struct psort_computed how = { write_record_key, &zeros };
	const struct psort_key key = psort_computed_key(&how, PSORT_FOLD_CASE);
	const ptrdiff_t length = psort_key_bytes(
		NULL, 0, sample.rows, &(struct psort_order){ sizeof *sample.rows, &key, 1 });

	assert_true(length == -ENOMEM || length == ZEROS + sample.rows->length);
	return length < 0 ? (int)length : 0;
}

/* A value is a copy of its key, and then padding that makes the pairs too many for one buffer. */
static int sort_pairs_by(const struct psort_order *order, size_t value_size)
{
	static unsigned char values[MANY_ROWS * 400];

	for (size_t i = 0; i < sample.count; i++)
		memcpy(values + i * value_size, &sample.rows[i], sizeof *sample.rows);

	const int err = psort_sort_pairs(sample.rows, values, sample.count, order, value_size);

	check(err);
	for (size_t i = 0; i < sample.count; i++)
		if (memcmp(values + i * value_size, &sample.rows[i], sizeof *sample.rows) != 0)
			fail_msg("value %zu has left its key", i);
	return err;
}

static int sort_pairs(void)
{
	return sort_pairs_by(&record_order, 400);
}

static int sort_pairs_by_a_made_key(void)
{
	size_t zeros = 0;
	const struct psort_computed how = { write_record_key, &zeros };
	const struct psort_key key = psort_computed_key(&how, 0);

	return sort_pairs_by(&(struct psort_order){ sizeof *sample.rows, &key, 1 },
			     sizeof *sample.rows);
}

/* Sorting parts keeps ties in order, so a sort of the whole can follow. */
static int sort_parts(void)
{
	const size_t bounds[] = { 0, 9, 9, 1000, 3000, sample.count };
	const int err = psort_sort_parts(sample.rows, &record_order, COUNT(bounds) - 1, bounds);

	inject_switch(false);
	for (size_t part = 1; !err && part < COUNT(bounds); part++)
		for (size_t i = bounds[part - 1] + 1; i < bounds[part]; i++)
			assert_true(psort_compare(&sample.rows[i - 1], &sample.rows[i],
						  &record_order) <= 0);
	if (err)
		check(err);
	return err ? err : sort_plainly();
}

static int sort_in_a_stream(void)
{
	const struct psort_stream_options wanted = { .size = sizeof wanted,
						     .order = &record_order,
						     .memory_bytes = 1 << 20 };
	struct psort_stream *stream;
	const void *rows;
	int err = psort_stream_new(&stream, &wanted);

	if (!err)
		err = psort_stream_push(stream, sample.rows, sample.count);
	for (size_t at = 0, count = 1; !err && count; at += count)
		if (!(err = psort_stream_pull(stream, &rows, &count)) && count)
			memcpy(sample.rows + at, rows, count * sizeof *sample.rows);
	if (err && stream)
		assert_int_equal(psort_stream_push(stream, NULL, 0), err);
	psort_stream_free(stream);
	if (err)
		reset_sample(&sample);
	check(err);
	return err;
}

static struct arrow_table *arrow;

static int order_arrow(void)
{
	static size_t indices[FEW_ROWS];
	const int err = psort_argsort_arrow(arrow->schema, arrow->batches, arrow->batch_count,
					    arrow->keys, arrow->key_count, FEW_ROWS, indices);

	assert_true(err || !memcmp(indices, arrow->expected, sizeof indices));
	return err;
}

static struct trial trial;

static int run_the_trial(void)
{
	const int err = trial_run(&trial);

	assert_null(trial.complaint);
	return err;
}

static int sort_numbers(void)
{
	enum { NUMBERS = 100000 }; /* enough to start a thread */
	static uint32_t numbers[NUMBERS];

	/* The step and the count share no factor. */
	for (uint32_t i = 0; i < NUMBERS; i++)
		numbers[i] = i * 7919 % NUMBERS;
	assert_ok(psort_sort_u32(numbers, NUMBERS));
	for (uint32_t i = 0; i < NUMBERS; i++)
		assert_int_equal(numbers[i], i);
	return 0;
}

struct pair {
	uint32_t key;
	uint32_t position;
};

static int by_pair_key(const void *a, const void *b)
{
	const struct pair *const x = a, *const y = b;

	return (x->key > y->key) - (x->key < y->key);
}

static void (*chosen_qsort)(void *, size_t, size_t, int (*)(const void *, const void *));

static int qsort_stably(void)
{
	static struct pair pairs[MANY_ROWS];
	enum { KEYS = 1000, TIES = MANY_ROWS / KEYS };

	/* First the keys go round and round, and then they descend in runs of ties. */
	for (int reversed = 0; reversed < 2; reversed++) {
		for (uint32_t i = 0; i < MANY_ROWS; i++)
			pairs[i] = (struct pair){ reversed ? KEYS - 1 - i / TIES : i % KEYS, i };
		chosen_qsort(pairs, MANY_ROWS, sizeof *pairs, by_pair_key);
		for (uint32_t i = 0; i < MANY_ROWS; i++) {
			const uint32_t key = i / TIES, tie = i % TIES;

			if (pairs[i].key != key ||
			    pairs[i].position !=
				    (reversed ? (KEYS - 1 - key) * TIES + tie : tie * KEYS + key))
				fail_msg("row %u is wrong", i);
		}
	}
	return 0;
}

static int sort_on_a_used_driver(void)
{
	const struct psort_options options = options_for(3);
	struct psort_driver *driver;
	int err = psort_driver_new(&driver, &options);

	assert_null(psort_driver_use(driver));
	if (err)
		check(err);
	else
		err = sort_plainly();
	psort_driver_free(driver);
	return err;
}

static void plain_sort(void)
{
	torture(sort_plainly, MAPPED_ROWS, 1);
	torture(sort_on_a_used_driver, MAPPED_ROWS, 1);
}

static void argsort(void)
{
	torture(argsort_and_permute, MANY_ROWS, 1);
	torture(order_columns_and_gather, MANY_ROWS, 1);
	torture(find_the_least_and_unique, MAPPED_ROWS, 1);
}

static void pairs_and_parts(void)
{
	torture(sort_pairs, MANY_ROWS, 1);
	torture(sort_pairs_by_a_made_key, MANY_ROWS, 1);
	torture(sort_parts, MANY_ROWS, 1);
}

static void arrow_tables(void)
{
	for (uint64_t seed = 0; seed < 8; seed++) {
		arrow = arrow_table_new(seed, FEW_ROWS);
		torture(order_arrow, 0, 1);
		arrow_table_free(arrow);
	}
}

static void partial_sort(void)
{
	torture(sort_partly, MANY_ROWS, 1);
}

static void selection(void)
{
	torture(select_and_sort, MANY_ROWS, 1);
}

static void merging(void)
{
	torture(sort_runs, MANY_ROWS, 1);
	torture(merge_runs, MAPPED_ROWS, 1);
}

static void computed_keys(void)
{
	torture(sort_by_made_keys, MANY_ROWS, 1);
	torture(write_a_long_key, FEW_ROWS, 1);
}

static void streams(void)
{
	torture(sort_in_a_stream, FEW_ROWS, 1);
	torture(sort_in_a_stream, MANY_ROWS, 1);
	torture(sort_in_a_stream, (size_t)2 * MANY_ROWS, 13);
}

/* Each spills, and merges in several passes. */
static void every_way_through_a_stream(void)
{
	static const struct recipe recipes[] = {
		{ .inlets = "fsp", .outlet = DRAIN, .order = BY_COMPUTED_KEY, .packs = true },
		{ .inlets = "psf", .outlet = TAKE, .order = BY_TEXT, .fold = COMBINE },
		{ .inlets = "sfs", .outlet = PULL, .order = BY_COMPARATOR, .limit = 150 },
	};
	const char *const directories[] = { own_directory(), own_directory(), NULL };

	small_budget = 8000;
	for (size_t i = 0; i < COUNT(recipes); i++) {
		struct recipe recipe = recipes[i];

		recipe.rows = is_brief() ? 300 : 600;
		recipe.keys = 500;
		trial_init(&trial, &recipe);
		trial.options.directories = directories;
		torture(run_the_trial, 0, 5);
		trial_free(&trial);
	}
}

static void numbers_cannot_fail(void)
{
	torture(sort_numbers, 0, 1);
}

static void qsort_cannot_fail(void)
{
	chosen_qsort = psort_qsort;
	torture(qsort_stably, 0, 1);
	chosen_qsort = psort_qsort_serial;
	torture(qsort_stably, 0, 1);
}

int main(int argc, char **argv)
{
	static const struct test tests[] = {
		TEST(plain_sort, THREADS),	  TEST(argsort, THREADS),
		TEST(partial_sort, THREADS),	  TEST(selection, THREADS),
		TEST(merging, THREADS),		  TEST(arrow_tables, THREADS),
		TEST(pairs_and_parts, THREADS),	  TEST(computed_keys, THREADS),
		TEST(streams, THREADS),		  TEST(numbers_cannot_fail, THREADS),
		TEST(qsort_cannot_fail, THREADS), TEST(every_way_through_a_stream, THREADS),
	};

	(void)argc;
	return run_isolated(tests, COUNT(tests), argv);
}
