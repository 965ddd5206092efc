/* Streams with a group, whose ranks are threads. */
#include "support/ranks.h"
#include "support/small_budget.h"

#include <errno.h>
#include <inttypes.h>

static struct trial trial;
static struct ranks ranks;

static void begin(struct recipe recipe, unsigned count, size_t budget)
{
	recipe.inlets = recipe.inlets ? recipe.inlets : "p";
	trial_init(&trial, &recipe);
	ranks_init(&ranks, &trial, count);
	small_budget = budget;
}

static void end(void)
{
	small_budget = 0;
	ranks_free(&ranks);
	trial_free(&trial);
}

/* Returns how many ranks failed. */
static unsigned run(void)
{
	const unsigned failed = ranks_run(&ranks);

	if (trial.complaint)
		fail_msg("seed %" PRIu64 ": %s", trial.recipe.seed, trial.complaint);
	return failed;
}

static void assert_sorts(void)
{
	if (run())
		fail_msg("seed %" PRIu64 ": %s", trial.recipe.seed, ranks.each->message);
	for (unsigned i = 0; i < ranks.count && trial.recipe.fold == KEEP_ALL; i++)
		assert_in_range(ranks.each[i].count, 0,
				trial.expected_count * 11 / 10 / ranks.count + 1);
}

static void put_all_on(unsigned holder)
{
	for (unsigned i = 0; i < ranks.count; i++) {
		ranks.each[i].first = i <= holder ? 0 : trial.recipe.rows;
		ranks.each[i].end = i < holder ? 0 : trial.recipe.rows;
	}
}

static void random_groups(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < cases(200); seed++) {
		uint64_t dice = seed;
		const unsigned count = 1 + (unsigned)random_below(&dice, seed % 8 ? 5 : 17);
		const size_t budget = seed % 3 ? (size_t)8000 << seed % 7 : 0;
		char inlets[INLETS_MAX + 1] = "p";
		struct recipe recipe = { .seed = seed, .inlets = inlets };

		for (unsigned i = 0; seed % 5 == 1 && i < count; i++)
			inlets[i] = "ps"[random_below(&dice, 2)];
		recipe.rows = random_below(&dice, seed % 9 ? 3000 : 12);
		recipe.keys = (uint32_t)1 << random_below(&dice, 16);
		recipe.outlet = (enum outlet)random_below(&dice, OUTLETS);
		recipe.order = (enum trial_order)random_below(&dice, TRIAL_ORDERS);
		recipe.fold = (enum fold)random_below(&dice, FOLDS);
		recipe.limit = random_below(&dice, 3) ?
				       0 :
				       1 + random_below(&dice, 2 + (recipe.rows >> seed % 6));
		recipe.packs = !random_below(&dice, 3);
		recipe.name_prefix = random_below(&dice, 4) ? 5 : 300;
		recipe.long_note = budget && seed % 11 < 3 ? budget / 8 - 400 : 0;
		begin(recipe, count, budget);
		ranks.lanes = 1 + (unsigned)random_below(&dice, 3);
		ranks.asks_place = random_below(&dice, 2);
		if (seed % 5 == 2)
			put_all_on((unsigned)random_below(&dice, count));
		assert_sorts();
		end();
	}
}

/* Seed 3 gives rising keys. */
static void many_ranks(void **state)
{
	static const unsigned counts[] = { 64, 256, 33 };

	(void)state;
	for (size_t i = 0; i < (is_brief() ? 1 : COUNT(counts)); i++) {
		begin(
			(struct recipe){
				.seed = 1 + i, .rows = 20000, .keys = 3000, .order = BY_TEXT },
			counts[i], 0);
		assert_sorts();
		end();
	}
}

/* Each rank spills. Of four, a quarter of the rows stay where they are, unless one has them all. */
static void a_row_travels_once(void **state)
{
	enum { ROWS = 120000, ROW_BYTES = sizeof(struct entry) };

	(void)state;
	for (uint64_t seed = 1; seed <= (is_brief() ? 1 : 4); seed++) {
		size_t sent = 0;

		begin((struct recipe){ .seed = seed, .rows = ROWS, .keys = seed == 2 ? 1 : ROWS },
		      4, 0);
		trial.options.memory_bytes = 1 << 20;
		if (seed == 4)
			put_all_on(2);
		assert_sorts();
		for (unsigned i = 0; i < ranks.count; i++)
			sent += ranks.each[i].bytes_sent;
		assert_in_range(sent, seed % 4 < 2 ? ROWS * ROW_BYTES * 7 / 10 : 0,
				ROWS * ROW_BYTES * (seed % 4 < 2 ? 8 : 1) / 10);
		end();
	}
}

static void rows_are_dropped_before_they_travel(void **state)
{
	(void)state;
	for (int folds = 0; folds < 2; folds++) {
		begin((struct recipe){ .rows = 40000,
				       .keys = folds ? 20 : 40000,
				       .limit = folds ? 0 : 20,
				       .fold = folds ? COMBINE : KEEP_ALL },
		      4, 0);
		assert_sorts();
		for (unsigned i = 0; i < ranks.count; i++)
			assert_in_range(ranks.each[i].bytes_sent, 0, 20000);
		end();
	}
}

static int at_random(const void *a, const void *b, void *context)
{
	uint64_t dice = ((const struct entry *)a)->hash ^ ((const struct entry *)b)->position;

	(void)context;
	return (int)random_below(&dice, 3) - 1;
}

static void a_wild_comparator_loses_no_row(void **state)
{
	size_t rows = 0;

	(void)state;
	begin((struct recipe){ .rows = 3000, .keys = 3000, .order = BY_COMPARATOR }, 5, 16000);
	trial.order.compare = at_random;
	assert_int_equal(ranks_run(&ranks), 0);
	for (const struct rank *rank = ranks.each; rank < ranks.each + ranks.count; rank++) {
		for (size_t i = 0; i < rank->count; i++, rows++) {
			assert_false(trial.seen[rank->rows[i].position]);
			trial.seen[rank->rows[i].position] = true;
		}
	}
	assert_int_equal(rows, trial.recipe.rows);
	end();
}

static void assert_all_fail(int err, const char *words)
{
	assert_int_equal(run(), ranks.count);
	for (unsigned i = 0; i < ranks.count; i++)
		assert_int_equal(ranks.each[i].err, err);
	if (!strstr(ranks.each->message, words))
		fail_msg("the message is: %s", ranks.each->message);
}

static void one_rank_stops_all(void **state)
{
	(void)state;
	begin((struct recipe){ .rows = 2000, .keys = 500, .order = BY_TEXT }, 3, 16000);
	ranks.each[1].setback = FREES_EARLY;
	assert_all_fail(-ECANCELED, "rank 1: the stream was freed");
	ranks.each[1].setback = CANCELS;
	assert_all_fail(-ECANCELED, "rank 1: the stream was cancelled");
	ranks.each[1].setback = HAS_OTHER_LIMIT;
	assert_all_fail(-EINVAL, "differ in their limits");
	ranks.each[1].setback = GARBLES;
	assert_all_fail(-EIO, "rank 1: the group's exchange has damaged");
	ranks.each[1].setback = NO_SETBACK;
	trial.options.directory = "/dev/null/none";
	assert_int_equal(run(), ranks.count);
	end();
}

/*
 * A rank fails at each of its allocations or exchanges in turn. The others fail too, unless they
 * had all that they needed by then. None waits, and none leaks.
 */
static void sweep(enum setback setback, struct recipe recipe, long step)
{
	long failures = 0;

	begin(recipe, 3, 8000);
	for (long at = 1;; at += step) {
		for (unsigned i = 0; i < ranks.count; i++) {
			ranks.each[i].setback =
				i == 1 || setback == LOSES_THE_LINK ? setback : NO_SETBACK;
			ranks.each[i].setback_at = at;
		}

		const unsigned failed = run();

		assert_true(!failed ||
			    (ranks.each[1].err && (failed == 1 || failed == ranks.count)));
		failures += failed == ranks.count;
		if (!ranks.each[1].had_setback)
			break;
	}
	assert_int_equal(ranks.each[1].err, 0);
	assert_true(failures > 3);
	end();
}

static void every_step_may_fail(void **state)
{
	const struct recipe plain = {
		.rows = 240, .keys = 200, .order = BY_COMPUTED_KEY, .inlets = "psp", .packs = true
	};
	const struct recipe folded = {
		.rows = 240, .keys = 200, .order = BY_TEXT, .fold = COMBINE, .limit = 99
	};
	const long step = is_brief() ? 3 : 1;

	(void)state;
	sweep(LACKS_MEMORY, plain, step);
	sweep(LACKS_MEMORY, folded, step);
	sweep(CANCELS, plain, step);
	sweep(LOSES_THE_LINK, folded, step);
}

static void a_function_may_fail_anywhere(void **state)
{
	(void)state;
	begin((struct recipe){ .rows = 600, .keys = 500, .order = BY_COMPUTED_KEY, .packs = true },
	      3, 8000);
	for (enum callback callback = PACK; callback <= WRITE_KEY; callback++) {
		trial.mishap = (struct mishap){ 0 };
		assert_sorts();
		for (long calls = trial.calls[callback], i = 0; i < 12; i++) {
			trial.mishap = (struct mishap){ callback, calls * i / 13, -EDOM };
			assert_true(run() > 0);
			for (unsigned k = 0; k < ranks.count; k++)
				assert_true(ranks.each[k].err == -EDOM || !ranks.each[k].err);
		}
	}
	end();
}

static int never(const struct iovec *out, const struct iovec *in, void *context)
{
	(void)out, (void)in, (void)context;
	abort();
}

static void bad_groups(void **state)
{
	const struct psort_key key = { PSORT_INT, 0, 0, sizeof(int) };
	const struct psort_order order = { sizeof(int), &key, 1 };
	struct psort_group group = { sizeof group, 2, 2, never };
	struct psort_stream_options options = { sizeof options, &order, .group = &group };
	struct psort_stream *stream;
	uint64_t rows, bytes;

	(void)state;
	assert_fails(psort_stream_new(&stream, &options), -EINVAL, "rank 2 of 2");
	group = (struct psort_group){ sizeof group, 0, 2 };
	assert_fails(psort_stream_new(&stream, &options), -EINVAL, "no exchange");
	options.group = NULL;
	assert_ok(psort_stream_new(&stream, &options));
	assert_fails(psort_stream_exchange(stream, &rows, &bytes), -EINVAL, "with a group");
	psort_stream_free(stream);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_groups),
		cmocka_unit_test(many_ranks),
		cmocka_unit_test(a_row_travels_once),
		cmocka_unit_test(rows_are_dropped_before_they_travel),
		cmocka_unit_test(a_wild_comparator_loses_no_row),
		cmocka_unit_test(one_rank_stops_all),
		cmocka_unit_test(every_step_may_fail),
		cmocka_unit_test(a_function_may_fail_anywhere),
		cmocka_unit_test(bad_groups),
	};

	return RUN_TESTS(tests);
}
