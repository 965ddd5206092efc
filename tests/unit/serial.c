/* psort_qsort_serial takes every comparator that qsort does, with any memory or none. */
#include "merge/sort.h"
#include "support/reference.h"
#include "support/test.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

static const size_t sizes[] = { 1, 3, 4, 8, 12, 16, 32, 33, 100, 2000 };

/* As real comparators do, this keeps its state in globals. */
static struct {
	unsigned char *input;
	unsigned char *rows;
	size_t count;
	size_t size;
	pthread_t thread;
	size_t calls_left; /* before it leaves by longjmp */
	uint64_t lies;	   /* if set, the state of its random answers */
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

/* It gives only 0 or 1. */
static int fussy(const void *a, const void *b)
{
	if (a == b || !is_row(a) || !is_row(b) || !pthread_equal(trial.thread, pthread_self()))
		fail_msg("a bad call with %zu rows of %zu bytes", trial.count, trial.size);
	if (!--trial.calls_left)
		longjmp(trial.out, 1);
	return trial.lies ? (int)random_below(&trial.lies, 2) :
			    *(const unsigned char *)a / 4 > *(const unsigned char *)b / 4;
}

static int fussy_r(const void *a, const void *b, void *context)
{
	return context == &trial && fussy(a, b);
}

static int three_way(const void *a, const void *b, void *context)
{
	(void)context;
	return *(const unsigned char *)a / 4 - *(const unsigned char *)b / 4;
}

static void begin(size_t count, size_t size)
{
	uint64_t state = count + size;

	trial.input = allocate(count, size);
	for (size_t i = 0; i < count * size; i++)
		trial.input[i] = (unsigned char)next_random(&state);
	trial.rows = copy_rows(trial.input, count, size);
	trial.count = count;
	trial.size = size;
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

static void try_sizes(bool starved, uint64_t lies)
{
	for (size_t i = 0; i < COUNT(sizes); i++) {
		for (size_t count = 0; count < (sizes[i] > 16 ? 2000 : 20000);
		     count += count < 40 ? 1 : count + 1) {
			begin(count, sizes[i]);
			trial.starved = starved;
			trial.lies = lies;
			errno = EDOM;
			if (count % 3)
				psort_qsort_serial(trial.rows, count, sizes[i], fussy);
			else
				psort_qsort_serial_r(trial.rows, count, sizes[i], fussy_r, &trial);
			assert_int_equal(errno, EDOM);
			end(!lies);
		}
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
	try_sizes(false, 1);
	try_sizes(true, 1);
}

/* The spare memory is the test's, since a jump would leak the call's. */
static bool jumps_out(size_t size, size_t spare_bytes, size_t calls)
{
	static uint64_t spare[1024];

	begin(50, size);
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
	for (size_t i = 0; i < COUNT(sizes); i++)
		for (size_t spare_bytes = 2; spare_bytes <= 8192; spare_bytes *= 64)
			for (size_t calls = 1; jumps_out(sizes[i], spare_bytes, calls);)
				calls += sizes[i] > 100 ? 17 : 1;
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
		cmocka_unit_test(nonsense_is_left_alone),
	};

	return RUN_TESTS(tests);
}
