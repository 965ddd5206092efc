/* Long keys and long shared prefixes, sorted on a small stack. */
#include "support/reference.h"
#include "support/test.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* What musl gives a thread. */
enum { STACK_BYTES = 128 << 10 };

struct call {
	void *rows;
	size_t count;
	const struct psort_order *order;
	int err;
};

static void *run_call(void *context)
{
	struct call *const call = context;

	call->err = psort_sort(call->rows, call->count, call->order);
	return NULL;
}

static void check_order(const void *input, size_t count, struct psort_key key)
{
	const struct psort_order order = { .row_size = key.length, .keys = &key, .key_count = 1 };
	struct call call = { copy_rows(input, count, key.length), count, &order, -1 };
	void *const expected = reference_sort(input, count, &order);
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	assert_int_equal(pthread_attr_setstacksize(&attributes, STACK_BYTES), 0);
	assert_int_equal(pthread_create(&thread, &attributes, run_call, &call), 0);
	pthread_join(thread, NULL);
	pthread_attr_destroy(&attributes);
	assert_int_equal(call.err, 0);
	assert_true(memcmp(call.rows, expected, count * key.length) == 0);
	free(expected);
	free(call.rows);
}

/* Sorts them as char pointers and as slices, and frees them. */
static void check_strings(char **strings, size_t count, unsigned flags)
{
	struct psort_slice *const slices = allocate(count, sizeof *slices);

	for (size_t i = 0; i < count; i++)
		slices[i] = (struct psort_slice){ strings[i], strlen(strings[i]) };
	check_order(strings, count,
		    (struct psort_key){ PSORT_CHAR_POINTER, flags, 0, sizeof *strings });
	check_order(slices, count, (struct psort_key){ PSORT_SLICE, flags, 0, sizeof *slices });
	for (size_t i = 0; i < count; i++)
		free(strings[i]);
	free(strings);
	free(slices);
}

/* String i has from shared to shared + steps * step copies of one letter, and then a number. */
static char **make_strings(size_t count, size_t shared, size_t steps, size_t step)
{
	char **const strings = allocate(count, sizeof *strings);
	uint64_t seed = count;

	for (size_t i = 0; i < count; i++) {
		const size_t length = shared + random_below(&seed, steps + 1) * step;

		strings[i] = memset(allocate(length + 8, 1), 'x', length);
		snprintf(strings[i] + length, 8, "%u", (unsigned)random_below(&seed, 500));
	}
	return strings;
}

static void a_thousand_keys_share_20000_bytes(void **state)
{
	(void)state;
	check_strings(make_strings(1000, 20000, 0, 0), 1000, 0);
}

/* Each round of refinement sheds only a key or two. */
static void keys_part_one_by_one(void **state)
{
	(void)state;
	check_strings(make_strings(1000, 0, 1000, 20), 1000, 0);
	check_strings(make_strings(200, 0, 200, 9), 200, PSORT_DESCENDING | PSORT_FOLD_CASE);
}

static void keys_run_to_megabytes(void **state)
{
	(void)state;
	check_strings(make_strings(7, 5 << 20, 1, 1), 7, PSORT_DESCENDING);
}

/* Zeros look like the padding after a key's end. */
static void keys_differ_only_in_trailing_zeros(void **state)
{
	static const char zeros[3000];
	struct psort_slice slices[2000];
	uint64_t seed = 1;

	(void)state;
	for (size_t i = 0; i < COUNT(slices); i++)
		slices[i] = (struct psort_slice){ zeros, random_below(&seed, sizeof zeros) };
	check_order(slices, COUNT(slices), (struct psort_key){ PSORT_SLICE, 0, 0, sizeof *slices });
}

static void sort_strings_puts_null_last(void **state)
{
	static const char text[] = "b\0a\0\0b\0\xc3\xa9\0B";
	const char *strings[] = { NULL, text, text + 7, text + 2, text + 5, text + 10, text + 4 };
	const char *const expected[] = { text + 4, text + 10, text + 2, text,
					 text + 5, text + 7,  NULL };

	(void)state;
	assert_ok(psort_sort_strings(strings, COUNT(strings)));
	assert_memory_equal(strings, expected, sizeof strings);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_thousand_keys_share_20000_bytes),
		cmocka_unit_test(keys_part_one_by_one),
		cmocka_unit_test(keys_run_to_megabytes),
		cmocka_unit_test(keys_differ_only_in_trailing_zeros),
		cmocka_unit_test(sort_strings_puts_null_last),
	};

	return RUN_TESTS(tests);
}
