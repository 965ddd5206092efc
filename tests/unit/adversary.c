/* Inputs that are built, while the sort runs, to make every pivot the worst one. */
#include "kernel/word.h"
#include "split/splitter.h"
#include "support/reference.h"
#include "support/shrink.h"
#include "support/test.h"

#include <stdlib.h>

/* Enough that all the useless splits leave more than the largest chunk. */
enum { ROWS = 140000, LOG2_ROWS = 18, UNDECIDED = INT32_MAX };

/*
 * After McIlroy's "A Killer Adversary for Quicksort": a row gets its value only when it must, and
 * then the least that is left. So whatever a sample holds sorts before all the other rows.
 */
struct adversary {
	uint32_t *values;
	uint32_t next_value;
	uint64_t comparisons;
};

static int compare_lazily(const void *a, const void *b, void *context)
{
	struct adversary *const adversary = context;
	uint32_t *const x = &adversary->values[*(const uint32_t *)a];
	uint32_t *const y = &adversary->values[*(const uint32_t *)b];

	adversary->comparisons++;
	if (*x == UNDECIDED && *y == UNDECIDED)
		*y = adversary->next_value++;
	return (*x > *y) - (*x < *y);
}

static void note_largest_sort(const struct psort_event *event, void *context)
{
	size_t *const largest = context;

	if (event->phase == PSORT_PHASE_SORT && event->rows > *largest)
		*largest = event->rows;
}

static void the_splitter_has_no_bad_case(void **state)
{
	struct adversary adversary = { .values = allocate(ROWS, sizeof(uint32_t)) };
	const struct psort_order order = { .row_size = sizeof(uint32_t),
					   .compare = compare_lazily,
					   .context = &adversary };
	size_t largest_sort = 0;
	const struct psort_options options = { .size = sizeof options,
					       .workers = 1,
					       .observe = note_largest_sort,
					       .observe_context = &largest_sort };
	uint32_t *const input = allocate(ROWS, sizeof *input);
	struct psort_driver *driver;

	(void)state;
	for (uint32_t i = 0; i < ROWS; i++) {
		input[i] = i;
		adversary.values[i] = UNDECIDED;
	}

	uint32_t *const rows = copy_rows(input, ROWS, sizeof *rows);

	assert_ok(psort_driver_new(&driver, &options));
	assert_ok(psort_driver_sort(driver, rows, ROWS, &order));
	psort_driver_free(driver);
	/* The adversary did win, and yet the sort stayed within 3 n log2 n. */
	assert_in_range(largest_sort, ROWS - ROWS / 16, ROWS);
	assert_in_range(adversary.comparisons, ROWS, 3 * ROWS * LOG2_ROWS);

	void *const expected = reference_sort(input, ROWS, &order);

	assert_true(memcmp(rows, expected, ROWS * sizeof *rows) == 0);
	free(expected);
	free(rows);
	free(input);
	free(adversary.values);
}

/* Smaller rows without repeats would be merge-sorted, and meet no pivot. */
static void the_serial_qsort_has_no_bad_case(void **state)
{
	struct wide {
		uint32_t number;
		uint32_t padding[5];
	};
	struct adversary adversary = { .values = allocate(ROWS, sizeof(uint32_t)) };
	const struct psort_order order = { .row_size = sizeof(struct wide),
					   .compare = compare_lazily,
					   .context = &adversary };
	struct wide *const input = allocate(ROWS, sizeof *input);

	(void)state;
	/* Every third row has a value already, so that the rows do not look ordered. */
	for (uint32_t i = 0; i < ROWS; i++) {
		input[i] = (struct wide){ .number = i };
		adversary.values[i] = i % 3 ? UNDECIDED : adversary.next_value++;
	}

	struct wide *const rows = copy_rows(input, ROWS, sizeof *rows);

	psort_qsort_serial_r(rows, ROWS, sizeof *rows, compare_lazily, &adversary);
	/* Random rows take under n log2 n, so the adversary did win. */
	assert_in_range(adversary.comparisons, ROWS * LOG2_ROWS, 2 * ROWS * LOG2_ROWS);

	void *const expected = reference_sort(input, ROWS, &order);

	assert_true(memcmp(rows, expected, ROWS * sizeof *rows) == 0);
	free(expected);
	free(rows);
	free(input);
	free(adversary.values);
}

int __real_psi_splitter_init(struct psi_splitter *splitter, const struct psi_sampling *sampling);
int __wrap_psi_splitter_init(struct psi_splitter *splitter, const struct psi_sampling *sampling);

static atomic_size_t sample_size, rows_split;

int __wrap_psi_splitter_init(struct psi_splitter *splitter, const struct psi_sampling *sampling)
{
	const int err = __real_psi_splitter_init(splitter, sampling);

	rows_split += sampling->count;
	if (!sampling->seed)
		sample_size = splitter->samples;
	return err;
}

struct row {
	uint64_t key;
	uint64_t position;
};

static const struct psort_key row_key = PSORT_KEY(struct row, key, 0);
static const struct psort_order row_order = { sizeof(struct row), &row_key, 1 };

/* Returns the rows of all its splits. */
static size_t work_to_sort(struct row *rows, size_t count)
{
	void *const expected = reference_sort(rows, count, &row_order);

	lend_lanes(2);
	rows_split = 0;
	assert_ok(psort_sort(rows, count, &row_order));
	assert_true(memcmp(rows, expected, count * sizeof *rows) == 0);
	free(expected);
	return rows_split;
}

/*
 * Puts the least keys wherever five splits in a row would sample, if each used the first one's
 * seed. Each would then split off its sample and no more.
 */
static void a_known_sample_slows_nothing(void **state)
{
	enum { MANY = 400000, SPLITS = 5 };
	struct row *const rows = allocate(MANY, sizeof *rows);
	size_t *const left = allocate(MANY, sizeof *left);
	uint64_t seed = 1, next_key = 0;
	size_t count = MANY;

	(void)state;
	for (size_t i = 0; i < MANY; i++)
		rows[i] = (struct row){ next_random(&seed) | UINT64_C(1) << 63, left[i] = i };

	struct row *const random = copy_rows(rows, MANY, sizeof *rows);
	const size_t usual = work_to_sort(random, MANY), samples = sample_size;

	for (int split = 0; split < SPLITS; split++) {
		size_t kept = 0;

		for (size_t i = 0; i < samples; i++)
			rows[left[psi_sample_position(count, samples, i, 0)]].key = next_key++;
		for (size_t i = 0; i < count; i++)
			if (rows[left[i]].key >> 63)
				left[kept++] = left[i];
		count = kept;
	}
	/* The first split is wasted, which shows that the input is as bad as it was meant to be. */
	assert_in_range(work_to_sort(rows, MANY), usual + usual / 2, 3 * usual);
	restore_engine();
	free(random);
	free(left);
	free(rows);
}

/* No input could be as bad: after each pivot, this gives all the words values on its wider side. */
static struct {
	uint64_t low, high;
	unsigned passes;
} killer;

static size_t partition_badly(void *memory, size_t count, uint64_t pivot, uint64_t flip)
{
	uint64_t *const words = memory;
	const bool under = pivot - 1 - killer.low > killer.high - pivot;

	assert_int_equal(flip, 0);
	assert_in_range(pivot, killer.low + 1, killer.high);
	assert_in_range(++killer.passes, 1, 80);
	*(under ? &killer.high : &killer.low) = pivot - under;
	for (size_t i = 0; i < count; i++)
		words[i] = killer.low + (i == 1 && killer.low < killer.high);
	return under ? count : 0;
}

static void the_word_sorter_has_no_bad_case(void **state)
{
	struct psi_words kernel = psi_kernel_portable.words64;
	uint64_t words[3000] = { 0, 1 };

	(void)state;
	kernel.partition = partition_badly;
	killer.high = UINT64_MAX;
	psi_sort_words(&kernel, words, COUNT(words));
	assert_in_range(killer.passes, 64, 80);
	assert_int_equal(killer.low, killer.high);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_splitter_has_no_bad_case),
		cmocka_unit_test(the_serial_qsort_has_no_bad_case),
		cmocka_unit_test(a_known_sample_slows_nothing),
		cmocka_unit_test(the_word_sorter_has_no_bad_case),
	};

	return RUN_TESTS(tests);
}
