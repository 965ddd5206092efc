/* psort_qsort_serial takes every comparator that qsort does, with any memory or none. */
#include "merge/sort.h"
#include "support/reference.h"
#include "support/test.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

static const size_t sizes[] = { 1, 3, 4, 8, 12, 16, 32, 33, 100, 2000 };

/* Each takes its own way through the sort. */
enum shape { RANDOM, FOUR_VALUES, ONE_COMMON, NOISY, FALLING, FALLING_TIES, SAW, APPENDED, SHAPES };

/* As real comparators do, this keeps its state in globals. */
static struct {
	unsigned char *input;
	unsigned char *rows;
	size_t count;
	size_t size;
	pthread_t thread;
	size_t calls_left; /* before it leaves by longjmp */
	enum shape shape;
	uint64_t lies;	   /* if set, the state of its random answers */
	uint64_t lie_odds; /* one answer in so many is wrong */
	bool starved;
	jmp_buf out;
} trial;

void *__real_malloc(size_t bytes);
void *__wrap_malloc(size_t bytes);

void *__wrap_malloc(size_t bytes)
{
	if (!trial.starved)
		return __real_malloc(bytes);
	errno = ENOMEM;
	return NULL;
}

static bool is_row(const void *row)
{
	const size_t offset = (uintptr_t)row - (uintptr_t)trial.rows;

	return offset < trial.count * trial.size && offset % trial.size == 0;
}

/* The first byte, without its two low bits, and the next two if the row has a fourth. */
static int key_of(const void *row)
{
	const unsigned char *const bytes = row;

	return bytes[0] / 4 << 16 | (trial.size < 4 ? 0 : bytes[1] << 8 | bytes[2]);
}

/* Leaves the other bits as they are, to tell rows that tie apart. */
static void set_key(unsigned char *row, size_t rank, size_t ranks)
{
	const uint64_t key = ((uint64_t)rank << 22) / ranks;

	row[0] = (unsigned char)(key >> 16 << 2 | row[0] % 4);
	if (trial.size >= 4) {
		row[1] = (unsigned char)(key >> 8);
		row[2] = (unsigned char)key;
	}
}

static size_t rank_in_shape(size_t i, size_t count, uint64_t *state)
{
	const size_t any = (size_t)random_below(state, count);
	const bool rare = !random_below(state, 100);

	switch (trial.shape) {
	case FOUR_VALUES:
		return any % 4 * count / 4;
	case ONE_COMMON:
		return rare || i % 7 == 0 ? any : count / 2;
	case NOISY:
		return (rare ? any : i) / 3;
	case FALLING:
		return rare ? any : count - 1 - i;
	case FALLING_TIES:
		return (count - 1 - i) / 20;
	case SAW:
		return i % (1 + count / 7);
	case APPENDED:
		return i < count - count / 20 ? i : any;
	default:
		return any;
	}
}

/* It gives only 0 or 1. */
static int fussy(const void *a, const void *b)
{
	if (a == b || !is_row(a) || !is_row(b) || !pthread_equal(trial.thread, pthread_self()))
		fail_msg("a bad call with %zu rows of %zu bytes", trial.count, trial.size);
	if (!--trial.calls_left)
		longjmp(trial.out, 1);
	return trial.lies ? (key_of(a) > key_of(b)) !=
				    !random_below(&trial.lies, (size_t)trial.lie_odds) :
			    key_of(a) > key_of(b);
}

static int fussy_r(const void *a, const void *b, void *context)
{
	return context == &trial && fussy(a, b);
}

static int three_way(const void *a, const void *b, void *context)
{
	(void)context;
	return key_of(a) - key_of(b);
}

static void begin(size_t count, size_t size)
{
	uint64_t state = count + size;

	trial.input = allocate(count, size);
	for (size_t i = 0; i < count * size; i++)
		trial.input[i] = (unsigned char)next_random(&state);
	trial.count = count;
	trial.size = size;
	for (size_t i = 0; i < count; i++)
		set_key(trial.input + i * size, rank_in_shape(i, count, &state), count);
	trial.rows = copy_rows(trial.input, count, size);
	trial.thread = pthread_self();
	trial.calls_left = SIZE_MAX;
	trial.lies = 0;
}

static void end(bool sorted)
{
	trial.starved = false;

	void *const expected =
		reference_sort(trial.input, trial.count,
			       &(struct psort_order){ trial.size, .compare = three_way });

	assert_true(sorted ? !memcmp(trial.rows, expected, trial.count * trial.size) :
			     is_permutation(trial.rows, expected, trial.count, trial.size));
	free(expected);
	free(trial.input);
	free(trial.rows);
}

static void try_one(size_t count, size_t size, bool starved, uint64_t lie_odds)
{
	begin(count, size);
	trial.starved = starved;
	trial.lies = trial.lie_odds = lie_odds;
	errno = EDOM;
	if ((count + trial.shape) % 3)
		psort_qsort_serial(trial.rows, count, size, fussy);
	else
		psort_qsort_serial_r(trial.rows, count, size, fussy_r, &trial);
	assert_int_equal(errno, EDOM);
	end(!lie_odds);
}

static void try_sizes(bool starved, uint64_t lie_odds)
{
	for (trial.shape = 0; trial.shape < SHAPES; trial.shape++) {
		const size_t most = trial.shape == RANDOM ? 20000 : 3000;

		for (size_t i = 0; i < COUNT(sizes); i++)
			for (size_t count = 0; count < (sizes[i] > 16 ? 2000 : most);
			     count += count < 40 && trial.shape == RANDOM ? 1 : count + 1)
				try_one(count, sizes[i], starved, lie_odds);
	}
}

static void it_is_stable(void **state)
{
	(void)state;
	try_sizes(false, 0);
}

static void it_is_stable_without_memory(void **state)
{
	(void)state;
	try_sizes(true, 0);
}

static void random_answers_lose_no_row(void **state)
{
	(void)state;
	try_sizes(false, 2);
	try_sizes(true, 2);
	/* With few lies, ordered rows still look ordered. */
	try_sizes(false, 30);
}

/* The spare memory is the test's, since a jump would leak the call's. */
static bool jumps_out(size_t count, size_t size, size_t spare_bytes, size_t calls)
{
	static uint64_t spare[2048];

	begin(count, size);
	trial.calls_left = calls;
	if (!setjmp(trial.out))
		psi_merge_in_place(&(struct psi_comparer){ fussy }, trial.rows, trial.count, size,
				   spare, spare_bytes, NULL);
	end(trial.calls_left);
	return !trial.calls_left;
}

static void a_longjmp_from_any_call_loses_no_row(void **state)
{
	(void)state;
	/* These are enough rows to be probed and partitioned. */
	for (trial.shape = 0; trial.shape < SHAPES; trial.shape++)
		for (size_t size = 8; size <= 40; size += 32)
			for (size_t calls = 1; jumps_out(600, size, 16384, calls);)
				calls += 97;
	trial.shape = RANDOM;
	for (size_t i = 0; i < COUNT(sizes); i++)
		for (size_t spare_bytes = 2; spare_bytes <= 8192; spare_bytes *= 64)
			for (size_t calls = 1; jumps_out(50, sizes[i], spare_bytes, calls);)
				calls += sizes[i] > 100 ? 17 : 1;
}

/* A merge sort would take about 15 comparisons a row for each of these. */
static void easy_rows_need_few_comparisons(void **state)
{
	enum { ROWS = 40000 };
	static const size_t most_a_row[SHAPES] = {
		[RANDOM] = 16, [FOUR_VALUES] = 4,  [ONE_COMMON] = 8, [NOISY] = 4,
		[FALLING] = 5, [FALLING_TIES] = 7, [SAW] = 6,	     [APPENDED] = 5
	};

	(void)state;
	for (trial.shape = 0; trial.shape < SHAPES; trial.shape++) {
		for (size_t size = 8; size <= 64; size *= 8) {
			try_one(ROWS, size, false, 0);
			assert_in_range(SIZE_MAX - trial.calls_left, ROWS - 1,
					most_a_row[trial.shape] * ROWS);
		}
	}
}

static void nonsense_is_left_alone(void **state)
{
	(void)state;
	begin(100, 4);
	trial.calls_left = 1;
	if (setjmp(trial.out))
		fail_msg("the comparator ran");
	psort_qsort_serial(NULL, 100, 4, fussy);
	psort_qsort_serial(trial.rows, 100, 4, NULL);
	psort_qsort_serial(trial.rows, 2, 0, fussy);
	psort_qsort_serial(trial.rows, SIZE_MAX, 4, fussy);
	assert_memory_equal(trial.rows, trial.input, 400);
	end(false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_is_stable),
		cmocka_unit_test(it_is_stable_without_memory),
		cmocka_unit_test(random_answers_lose_no_row),
		cmocka_unit_test(a_longjmp_from_any_call_loses_no_row),
		cmocka_unit_test(easy_rows_need_few_comparisons),
		cmocka_unit_test(nonsense_is_left_alone),
	};

	return RUN_TESTS(tests);
}
