/*
 * The conformance suite: one list of sorts, over every transport and codec, with several numbers
 * of workers, both kinds of dispatch, and messages large and small. Each answer is worked out once,
 * and every driver must give its bytes.
 *
 *	suite [MQUEUE_WORKER]
 */
#include "conformance/patterns.h"
#include "mqueue/transport.h"
#include "support/records.h"
#include "support/reference.h"
#include "support/table.h"
#include "support/test.h"

#include <errno.h>
#include <stdlib.h>

static const struct medium {
	const char *transport;
	const char *address;
} media[] = {
	{ "threads" }, { "pipe" },   { "file" }, { "socket" }, { "socket", "127.0.0.1:0" },
	{ "shm" },     { "mqueue" },
};

/* A NULL codec is the default. 10001 bytes cut records, escapes and ids in two. */
static const struct setting {
	const char *codec;
	unsigned workers;
	enum psort_dispatch dispatch;
	size_t io_bytes;
} settings[] = {
	{ "buffer", 1 },
	{ "string", 2 },
	{ NULL, 3 },
	{ "buffer", 2, PSORT_DISPATCH_SERIES, 10001 },
	{ "string", 1, PSORT_DISPATCH_SERIES },
	{ "buffer", 5 },
	{ "string", 5, PSORT_DISPATCH_SERIES, 10001 },
};

static struct entrant {
	const struct medium *medium;
	const struct setting *setting;
	struct psort_driver *driver;
	size_t rows_on_workers;
} entrants[COUNT(media) * COUNT(settings)];

static size_t entrant_count;
static const char *mqueue_argv[] = { NULL, "--worker", NULL };

static void count_worker_rows(const struct psort_event *event, void *context)
{
	struct entrant *const entrant = context;

	if (event->phase == PSORT_PHASE_WORKER_SORT)
		entrant->rows_on_workers += event->rows;
	/* A retry would hide a transport that spoils a message. */
	if (event->phase == PSORT_PHASE_RETRY) {
		print_error("%s: %s\n", entrant->medium->transport, event->reason);
		abort();
	}
}

static void start(struct entrant *entrant)
{
	const struct setting *const setting = entrant->setting;
	struct psort_options options = { .size = sizeof options,
					 .workers = setting->workers,
					 .transport =
						 psort_transport_find(entrant->medium->transport),
					 .address = entrant->medium->address,
					 .observe = count_worker_rows,
					 .observe_context = entrant };

	if (strcmp(entrant->medium->transport, mqueue_transport.name) == 0) {
		options.transport = &mqueue_transport;
		options.worker_argv = mqueue_argv;
	}
	if (options.transport) {
		options.codec = psort_codec_find(setting->codec);
		options.dispatch = setting->dispatch;
		options.io_bytes = setting->io_bytes;
	}
	assert_ok(psort_driver_new(&entrant->driver, &options));
}

static size_t media_count(void)
{
	return COUNT(media) - !mqueue_argv[0];
}

static void every_driver_starts(void **state)
{
	(void)state;
	for (size_t s = 0; s < COUNT(settings); s++)
		for (size_t m = 0; m < media_count(); m++) {
			entrants[entrant_count] = (struct entrant){ &media[m], &settings[s] };
			start(&entrants[entrant_count++]);
		}
}

static void check(struct entrant *entrant, bool right, const char *what)
{
	if (!right)
		fail_msg("%s over %s, setting %td: %s", what, entrant->medium->transport,
			 entrant->setting - settings, psort_last_error());
}

/* Each stride-th entrant sorts the records, from the first on. */
static void sort_pattern(enum pattern pattern, size_t count, size_t first, size_t stride)
{
	struct psort_record *const input = pattern_records(pattern, count);
	struct psort_record *const rows = copy_records(input, count);
	void *const expected = reference_sort(input, count, &record_order);

	for (size_t i = first; i < entrant_count; i += stride) {
		struct entrant *const entrant = &entrants[i];

		entrant->rows_on_workers = 0;
		memcpy(rows, input, count * sizeof *rows);
		if (psort_driver_sort(entrant->driver, rows, count, &record_order) ||
		    memcmp(rows, expected, count * sizeof *rows) != 0)
			fail_msg("pattern %d, %zu rows, over %s, setting %td: %s", pattern, count,
				 entrant->medium->transport, entrant->setting - settings,
				 psort_last_error());
		if (pattern == RANDOM && count > 5)
			check(entrant,
			      (entrant->rows_on_workers >= count / 2) == (entrant->medium != media),
			      "the workers' share");
	}
	free(expected);
	free(rows);
	free(input);
}

/* Around the workers, insertion, a network, a block of ties, the stack and a sampled pivot. */
static void every_pattern_at_every_small_size(void **state)
{
	static const size_t sizes[] = { 0,  1,	2,  3,	 4,   5,   16,	 17,
					64, 65, 66, 128, 129, 257, 2047, 2048 };

	(void)state;
	for (size_t i = 0; i < COUNT(sizes); i++)
		for (enum pattern pattern = RANDOM; pattern < PATTERNS; pattern++)
			sort_pattern(pattern, sizes[i], is_brief() ? (i + pattern) % 3 : 0,
				     is_brief() ? 3 : 1);
}

/* Around the second lane, and enough for five. Every driver gets every pattern at one of them. */
static void every_pattern_in_many_chunks(void **state)
{
	static const size_t sizes[] = { 16383, 16384, 16385, 16386, 41000 };

	(void)state;
	for (size_t i = is_brief() ? 3 : 0; i < COUNT(sizes); i++)
		for (enum pattern pattern = RANDOM; pattern < PATTERNS; pattern++)
			sort_pattern(pattern, sizes[i], (i + pattern) % COUNT(sizes), COUNT(sizes));
}

static bool forces_buffer(const struct entrant *entrant)
{
	return entrant->medium != media &&
	       psort_codec_find(entrant->setting->codec) == psort_codec_buffer();
}

static void sort_table(const struct table *table, struct entrant *entrant)
{
	const int err = forces_buffer(entrant) ?
				psort_driver_sort(entrant->driver, table_reset(table), table->count,
						  &table->order) :
				0;

	if (!err) {
		table_try_driver(table, entrant->driver);
		/* The markers of nulls might not fit. */
		if (!forces_buffer(entrant) && !table->order.compare)
			table_try_columns(table, entrant->driver);
		return;
	}
	assert_fails(err, -EMSGSIZE, "use the string codec");
	check(entrant, memcmp(table->rows, table->input, table->count * table->order.row_size) == 0,
	      "a refusal");
}

static void every_key_type_and_layout(void **state)
{
	(void)state;
	for (size_t seed = 0; seed < cases(100); seed++) {
		const bool large = seed % 34 == 0;
		const size_t stride = large ? 23 : 5;
		struct table *const table = table_new(seed, large ? 17000 : 2 + 3 * seed, true);

		for (size_t i = seed % stride; i < entrant_count && table->order.key_count;
		     i += stride)
			sort_table(table, &entrants[i]);
		table_free(table);
	}
}

static int by_rest(const void *a, const void *b, void *context)
{
	const struct psort_slice *const x = a, *const y = b;

	(void)context;
	return ((const char *)x->data)[x->length] > ((const char *)y->data)[y->length];
}

/* The comparator reads the byte after each key, which no worker sees. Rows differ by address. */
static void settle_ties(size_t count, size_t key_bytes, size_t key_values, size_t first)
{
	const struct psort_key key = { PSORT_SLICE, 0, 0, sizeof(struct psort_slice) };
	const struct psort_order order = { key.length, &key, 1, by_rest };
	unsigned char *const text = allocate(count, key_bytes + 1);
	struct psort_slice *const input = allocate(count, sizeof *input);
	struct psort_slice *const rows = allocate(count, sizeof *rows);
	uint64_t seed = count + key_values;

	for (size_t i = 0; i < count; i++) {
		unsigned char *const end = text + i * (key_bytes + 1) + key_bytes;
		const size_t value = random_below(&seed, key_values);

		end[-2] = (unsigned char)(value >> 8);
		end[-1] = (unsigned char)value;
		end[0] = (unsigned char)random_below(&seed, 5);
		input[i] = (struct psort_slice){ end - key_bytes, key_bytes };
	}

	void *const expected = reference_sort(input, count, &order);

	for (size_t i = first; i < entrant_count; i += 5) {
		struct entrant *const entrant = &entrants[i];

		if (forces_buffer(entrant) && key_bytes > 2)
			continue;
		entrant->rows_on_workers = 0;
		memcpy(rows, input, count * sizeof *rows);
		assert_ok(psort_driver_sort(entrant->driver, rows, count, &order));
		check(entrant, memcmp(rows, expected, count * sizeof *rows) == 0, "settling ties");
		if (entrant->medium != media && key_values >= 100)
			check(entrant, entrant->rows_on_workers >= count / 2, "the workers' share");
	}
	free(expected);
	free(rows);
	free(input);
	free(text);
}

static void a_comparator_settles_the_ties_of_keys(void **state)
{
	(void)state;
	settle_ties(300, 2, 100, 0);
	settle_ties(300, 50, 100, 1);
	settle_ties(30000, 2, 1, 2);
	settle_ties(30000, 50, 3, 3);
	settle_ties(30000, 50, 9000, 4);
}

/* More key bytes than one chunk may have, in keys that may be longer than a message. */
static void long_keys(void **state)
{
	enum { ROWS = 24, KEY_BYTES = 200000 };
	const struct psort_key key = { PSORT_SLICE, PSORT_DESCENDING, 0,
				       sizeof(struct psort_slice) };
	const struct psort_order order = { .row_size = key.length, .keys = &key, .key_count = 1 };
	char *const text = memset(allocate(KEY_BYTES + ROWS, 1), 'x', KEY_BYTES + ROWS / 2);
	struct psort_slice input[ROWS], rows[ROWS];

	(void)state;
	for (size_t i = 0; i < ROWS; i++)
		input[i] = (struct psort_slice){ text + i * 5 % ROWS, i % 7 ? KEY_BYTES : 9 };

	void *const expected = reference_sort(input, ROWS, &order);

	for (struct entrant *entrant = entrants; entrant < entrants + entrant_count; entrant++) {
		if (entrant->medium == media || forces_buffer(entrant) ||
		    entrant->setting->workers < 3)
			continue;
		entrant->rows_on_workers = 0;
		memcpy(rows, input, sizeof rows);
		assert_ok(psort_driver_sort(entrant->driver, rows, ROWS, &order));
		check(entrant, memcmp(rows, expected, sizeof rows) == 0 && entrant->rows_on_workers,
		      "a sort of long keys");
	}
	free(expected);
	free(text);
}

static void messages_of_a_few_bytes(void **state)
{
	static const struct setting tiny[] = { { "buffer", 1, .io_bytes = 7 },
					       { "string", 1, .io_bytes = 1 } };
	struct psort_record *const input = pattern_records(SPECIAL_BYTES, 12);

	(void)state;
	for (size_t i = 0; i < COUNT(tiny) * media_count(); i++) {
		struct entrant entrant = { &media[i / COUNT(tiny)], &tiny[i % COUNT(tiny)] };
		struct psort_record *const rows = copy_records(input, 12);

		start(&entrant);
		assert_ok(psort_driver_sort(entrant.driver, rows, 12, &record_order));
		assert_true(is_sort_of(rows, input, 12));
		psort_driver_free(entrant.driver);
		free(rows);
	}
	free(input);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_driver_starts),
		cmocka_unit_test(every_pattern_at_every_small_size),
		cmocka_unit_test(every_pattern_in_many_chunks),
		cmocka_unit_test(every_key_type_and_layout),
		cmocka_unit_test(a_comparator_settles_the_ties_of_keys),
		cmocka_unit_test(long_keys),
		cmocka_unit_test(messages_of_a_few_bytes),
	};

	mqueue_argv[0] = argc > 1 ? argv[1] : NULL;

	const int failed = RUN_TESTS(tests);

	while (entrant_count)
		psort_driver_free(entrants[--entrant_count].driver);
	return failed;
}
