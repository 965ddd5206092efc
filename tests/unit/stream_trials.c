/* Every way into a stream and out of it, on many threads; and functions that go wrong. */
#include "support/small_budget.h"
#include "support/trial.h"

#include <errno.h>

enum { MIB = 1 << 20 };

static struct trial trial;
static uint64_t first_seed;

static struct psort_driver *new_driver(unsigned lanes)
{
	const struct psort_options options = { .size = sizeof options, .workers = lanes };
	struct psort_driver *driver;

	assert_ok(psort_driver_new(&driver, &options));
	return driver;
}

static struct recipe draw_recipe(uint64_t seed, size_t most_rows, char inlets[INLETS_MAX + 1])
{
	static const char *const mixes[] = { "p", "f", "s", "pfs", "pfs", "pf" };
	uint64_t state = seed;
	const char *const mix = mixes[random_below(&state, COUNT(mixes))];
	const size_t parts = 1 + random_below(&state, seed % 5 ? 5 : INLETS_MAX);
	struct recipe recipe = { .seed = seed, .inlets = inlets };

	for (size_t i = 0; i < parts; i++)
		inlets[i] = mix[random_below(&state, strlen(mix))];
	inlets[parts] = '\0';
	recipe.rows = random_below(&state, seed % 9 ? most_rows : 30);
	recipe.keys = (uint32_t)1 << random_below(&state, 20);
	recipe.outlet = (enum outlet)random_below(&state, OUTLETS);
	recipe.order = (enum trial_order)random_below(&state, TRIAL_ORDERS);
	recipe.fold = (enum fold)random_below(&state, FOLDS);
	if (!random_below(&state, 3))
		recipe.limit =
			1 + random_below(&state, 2 + (recipe.rows >> random_below(&state, 8)));
	recipe.packs = !random_below(&state, 3);
	recipe.threads = (unsigned)random_below(&state, TRIAL_THREADS_MAX);
	recipe.name_prefix = random_below(&state, 4) ? random_below(&state, 20) : 300;
	return recipe;
}

/* budget is a true one from 1 MiB up. */
static int run_recipe(const struct recipe *recipe, size_t budget, struct mishap mishap)
{
	struct psort_driver *const driver = new_driver(1 + (unsigned)(recipe->seed / 4 % 6));

	trial_init(&trial, recipe);
	trial.options.driver = driver;
	trial.mishap = mishap;
	if (budget < MIB)
		small_budget = budget;
	else
		trial.options.memory_bytes = budget;

	const int err = trial_run(&trial);

	small_budget = 0;
	if (trial.complaint)
		fail_msg("seed %llu: %s", (unsigned long long)recipe->seed, trial.complaint);
	trial_free(&trial);
	psort_driver_free(driver);
	return err;
}

static void assert_recipe(const struct recipe *recipe, size_t budget)
{
	if (run_recipe(recipe, budget, (struct mishap){ 0 }))
		fail_msg("seed %llu: %s", (unsigned long long)recipe->seed, psort_last_error());
}

static void small_budgets(void **state)
{
	char inlets[INLETS_MAX + 1];

	(void)state;
	for (uint64_t seed = first_seed; seed < first_seed + cases(240); seed++) {
		struct recipe recipe = draw_recipe(seed, 4000, inlets);
		const size_t budget = (size_t)8000 << seed % 7;

		recipe.long_note = seed % 11 < 3 ? budget / 8 - 400 : 0;
		assert_recipe(&recipe, budget);
	}
}

static void true_budgets(void **state)
{
	char inlets[INLETS_MAX + 1];

	(void)state;
	for (uint64_t seed = first_seed; seed < first_seed + cases(24); seed++) {
		const struct recipe recipe = draw_recipe(1000 + seed, 80000, inlets);

		assert_recipe(&recipe, (size_t)MIB << seed % 5);
	}
}

/* Only a push refuses a row, so these may be longer than the whole budget. */
static void long_rows(void **state)
{
	char inlets[INLETS_MAX + 1];

	(void)state;
	for (uint64_t seed = first_seed; seed < first_seed + cases(24); seed++) {
		struct recipe recipe = draw_recipe(2000 + seed, 400, inlets);

		recipe.long_note = strchr(inlets, 'p') ? 100000 : MIB + 100000;
		recipe.name_prefix = seed % 2 ? 20000 : 0;
		assert_recipe(&recipe, MIB);
	}
}

static void sources_out_of_order_lose_no_row(void **state)
{
	char inlets[INLETS_MAX + 1];

	(void)state;
	for (uint64_t seed = first_seed; seed < first_seed + cases(60); seed++) {
		struct recipe recipe = draw_recipe(3000 + seed, 4000, inlets);

		inlets[0] = 's';
		recipe.spoils_sources = true;
		recipe.fold = KEEP_ALL;
		recipe.limit = 0;
		assert_recipe(&recipe, (size_t)8000 << seed % 7);
	}
}

/* The mishap comes at calls ever further on, until the stream is done before it. */
static void assert_mishap(struct mishap mishap, int error, const char *words)
{
	struct recipe recipe = {
		.rows = 900, .keys = 2000, .order = BY_COMPUTED_KEY, .packs = true
	};

	for (mishap.at = 0;; mishap.at += 1 + mishap.at * (is_brief() ? 8 : 2)) {
		const bool drains = mishap.callback == PREPARE || mishap.callback == EMIT;

		recipe.seed += 5;
		recipe.outlet = drains ? DRAIN : (enum outlet)(recipe.seed % OUTLETS);
		recipe.fold = (enum fold)(recipe.seed / 10 % FOLDS);
		recipe.threads = recipe.seed % 4;
		/* Among many sources, a claim fetches too. */
		recipe.inlets = recipe.seed % 2 ? "fpsf" : "fffpppssssssssssssssssssfff";

		const int err = run_recipe(&recipe, 16000, mishap);

		if (trial.calls[mishap.callback] <= mishap.at) {
			assert_true(mishap.at && !err);
			return;
		}
		assert_fails(err, error, words);
	}
}

static const char *const callback_names[CALLBACKS] = {
	[CLAIM] = "claim", [NEXT] = "next", [SOURCE] = "source", [PREPARE] = "prepare",
	[EMIT] = "emit",   [PACK] = "pack", [UNPACK] = "unpack", [WRITE_KEY] = "key",
};

static void functions_that_fail(void **state)
{
	(void)state;
	for (enum callback callback = CLAIM; callback < CALLBACKS; callback++)
		assert_mishap((struct mishap){ callback, .result = -EDOM }, -EDOM,
			      callback_names[callback]);
}

static void functions_that_cancel(void **state)
{
	(void)state;
	for (enum callback callback = CLAIM; callback < CALLBACKS; callback++)
		assert_mishap((struct mishap){ callback }, -ECANCELED, "cancelled");
}

static void functions_that_return_nonsense(void **state)
{
	(void)state;
	for (enum callback callback = NEXT; callback <= EMIT; callback++)
		assert_mishap((struct mishap){ callback, .result = 1 }, -EINVAL, "is no error");
	assert_mishap((struct mishap){ PACK, .result = -99999 }, -EINVAL, "is no error");
	assert_mishap((struct mishap){ PACK, .result = MIB }, -EOVERFLOW, "had room for");
	assert_mishap((struct mishap){ PACK, .result = 1 }, -EIO, "did not give back");
	assert_mishap((struct mishap){ UNPACK, .result = 1 }, -EIO, "for a page of");
	assert_mishap((struct mishap){ UNPACK, .result = MIB }, -EIO, "for a page of");
	assert_mishap((struct mishap){ UNPACK, .result = 1, .garbles = true }, -EIO,
		      "did not give back");
}

struct total {
	uint64_t key, sum;
};

static const struct psort_key total_key = PSORT_KEY(struct total, key, 0);
static const struct psort_order total_order = { sizeof(struct total), &total_key, 1 };

static void add(void *kept, const void *later, void *context)
{
	(void)context;
	((struct total *)kept)->sum += ((const struct total *)later)->sum;
}

/* A file could not be made. */
static void few_groups_spill_nothing(void **state)
{
	enum { GROUPS = 1000 };
	const uint64_t rounds = is_brief() ? 1000 : 8000;
	const struct psort_stream_options options = { .size = sizeof options,
						      .order = &total_order,
						      .memory_bytes = MIB,
						      .directory = "/no/such/directory",
						      .combine = add };
	struct total rows[GROUPS];
	struct psort_stream *stream;
	uint64_t next = 0;

	(void)state;
	assert_ok(psort_stream_new(&stream, &options));
	for (uint64_t round = 1; round <= rounds; round++) {
		for (uint64_t i = 0; i < GROUPS; i++)
			rows[i] = (struct total){ (i * 7 + round) % GROUPS, round };
		assert_ok(psort_stream_push(stream, rows, GROUPS));
	}
	for (size_t count = 1; count;) {
		const void *pulled;

		assert_ok(psort_stream_pull(stream, &pulled, &count));
		for (size_t i = 0; i < count; i++) {
			const struct total total = ((const struct total *)pulled)[i];

			assert_true(total.key == next++ && total.sum == rounds * (rounds + 1) / 2);
		}
	}
	assert_int_equal(next, GROUPS);
	psort_stream_free(stream);
}

struct series {
	struct total row;
	uint64_t step, end;
};

static int next_of_series(const void **rows, size_t *count, void *context)
{
	struct series *const series = context;

	series->row.key += series->step;
	*rows = &series->row;
	*count = series->row.key < series->end;
	return 0;
}

/* Each batch costs a look at every source, so they must be few, however the sources overlap. */
static void many_sources_make_few_batches(void **state)
{
	enum { SOURCES = 1000, EACH = 100, ROWS = SOURCES * EACH };
	const struct psort_stream_options options = { sizeof options, &total_order,
						      .memory_bytes = MIB };
	static struct series series[SOURCES];

	(void)state;
	for (int overlap = 0; overlap < 2; overlap++) {
		const uint64_t step = overlap ? SOURCES : 1;
		struct psort_stream *stream;
		uint64_t next = 0, batches = 0;

		assert_ok(psort_stream_new(&stream, &options));
		for (uint64_t i = 0; i < SOURCES; i++) {
			const uint64_t first = overlap ? i : i * EACH;

			series[i] = (struct series){ { first - step }, step, first + EACH * step };
			assert_ok(psort_stream_add_source(stream, next_of_series, &series[i]));
		}
		for (size_t count = 1; count; batches++) {
			const void *rows;

			assert_ok(psort_stream_pull(stream, &rows, &count));
			for (size_t i = 0; i < count; i++)
				assert_true(((const struct total *)rows)[i].key == next++);
		}
		assert_int_equal(next, ROWS);
		assert_in_range(batches, 1, ROWS / SOURCES);
		psort_stream_free(stream);
	}
}

static int emit_nowhere(const struct psort_batch *batch, unsigned lane, void *context)
{
	(void)batch, (void)lane, (void)context;
	return 0;
}

static int lend_null(const void **rows, size_t *count, void *context)
{
	(void)context;
	*rows = NULL;
	*count = 1;
	return 0;
}

/* Each misuse ends its stream, so each gets a new one. */
#define assert_misuse(call, words)                              \
	do {                                                    \
		assert_ok(psort_stream_new(&stream, &options)); \
		assert_fails(call, -EINVAL, words);             \
		psort_stream_free(stream);                      \
	} while (0)

static void misuse(void **state)
{
	struct psort_stream_options options = { sizeof options, &total_order };
	const struct psort_sink sink = { sizeof sink, .emit = emit_nowhere };
	const struct psort_sink no_sink = { sizeof no_sink };
	const struct psort_feed no_feed = { sizeof no_feed };
	struct psort_stream *stream;
	struct psort_batch *batch;
	const void *rows;
	size_t count;

	(void)state;
	assert_misuse(psort_stream_fill(stream, NULL), "feed is NULL");
	assert_misuse(psort_stream_fill(stream, &no_feed), "claim and next");
	assert_misuse(psort_stream_add_source(stream, NULL, NULL), "function is NULL");
	assert_misuse(psort_stream_take(stream, NULL), "is NULL");
	assert_misuse(psort_stream_drain(stream, NULL), "sink is NULL");
	assert_misuse(psort_stream_drain(stream, &no_sink), "needs emit");
	assert_misuse((psort_stream_pull(stream, &rows, &count), psort_stream_take(stream, &batch)),
		      "either pulled");
	assert_misuse((psort_stream_drain(stream, &sink), psort_stream_drain(stream, &sink)),
		      "drained once");
	assert_misuse((psort_stream_take(stream, &batch),
		       psort_stream_add_source(stream, lend_null, NULL)),
		      "ended the input");
	assert_misuse((psort_stream_add_source(stream, lend_null, NULL),
		       psort_stream_drain(stream, &sink)),
		      "NULL");
	psort_batch_free(NULL);
	assert_int_equal(psort_stream_lanes(NULL), 0);

	options.directories = (const char *const[]){ NULL };
	assert_fails(psort_stream_new(&stream, &options), -EINVAL, "needs a name");
	options.directories = (const char *const[]){ ".", "", NULL };
	assert_fails(psort_stream_new(&stream, &options), -EINVAL, "empty");
	options.directory = ".";
	assert_fails(psort_stream_new(&stream, &options), -EINVAL, "in place of directory");
	trial_init(&trial, &(struct recipe){ .inlets = "p", .packs = true });
	trial.options.unpack = NULL;
	assert_fails(trial_run(&trial), -EINVAL, "need each other");
	trial_free(&trial);
}

/* An argument is the first seed. */
int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(small_budgets),
		cmocka_unit_test(true_budgets),
		cmocka_unit_test(long_rows),
		cmocka_unit_test(sources_out_of_order_lose_no_row),
		cmocka_unit_test(functions_that_fail),
		cmocka_unit_test(functions_that_cancel),
		cmocka_unit_test(functions_that_return_nonsense),
		cmocka_unit_test(few_groups_spill_nothing),
		cmocka_unit_test(many_sources_make_few_batches),
		cmocka_unit_test(misuse),
	};

	first_seed = argc > 1 ? strtoull(argv[1], NULL, 10) : 0;
	return RUN_TESTS(tests);
}
