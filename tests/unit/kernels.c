/* Each kernel that this CPU can run agrees with the portable one, and that with the reference. */
#include "kernel/word.h"
#include "support/reference.h"
#include "support/test.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum pattern {
	RANDOM,
	ASCENDING,
	DESCENDING,
	EQUAL,
	EXTREMES,
	FEW,
	ORGAN_PIPE,
	POWERS,
	CLOSE,
	PATTERNS
};

/* Words on both sides of an array, which nothing may change. */
enum { GUARD = 20 };

static uint64_t word_of(enum pattern pattern, size_t i, size_t count, uint64_t random)
{
	const uint64_t words[PATTERNS] = {
		[RANDOM] = random,
		[ASCENDING] = i,
		[DESCENDING] = ~(uint64_t)i,
		[EQUAL] = count,
		[EXTREMES] = random % 4 - 2,
		[FEW] = random % 5 * UINT64_C(0x4000000040000000),
		[ORGAN_PIPE] = i < count / 2 ? i : count - i,
		[POWERS] = UINT64_C(1) << __builtin_ctzll(random | UINT64_C(1) << 30),
		/* Anywhere, even around zero, and about as far apart as a network of doubles takes.
		 */
		[CLOSE] =
			((uint64_t)count << 60) + (random >> (1 + count % 3)) - (UINT64_C(1) << 61),
	};

	return words[pattern];
}

static unsigned char *make_words(enum pattern pattern, size_t count, size_t width)
{
	unsigned char *const words = allocate(count + 2 * (size_t)GUARD, width);
	uint64_t seed = count;

	memset(words, 0x5a, (count + 2 * (size_t)GUARD) * width);
	for (size_t i = 0; i < count; i++)
		psi_word_set(words, GUARD + i, width,
			     word_of(pattern, i, count, next_random(&seed)));
	return words;
}

static const struct psi_words *words_of(const struct psi_kernel *kernel, size_t width)
{
	return width == 4 ? &kernel->words32 : &kernel->words64;
}

/* Returns the next kernel that this CPU has, the portable one being the last. */
static const struct psi_kernel *next_kernel(size_t *index)
{
	while (psi_kernels[*index] && !psi_kernels[*index]->usable())
		++*index;
	return psi_kernels[*index] ? psi_kernels[(*index)++] : NULL;
}

static void check_sort(enum pattern pattern, size_t count, size_t width)
{
	const struct psort_key key = { .type = PSORT_UINT, .length = width };
	const struct psort_order order = { .row_size = width, .keys = &key, .key_count = 1 };
	unsigned char *const expected = make_words(pattern, count, width);
	void *const sorted = reference_sort(expected + GUARD * width, count, &order);
	const struct psi_kernel *kernel;

	memcpy(expected + GUARD * width, sorted, count * width);
	for (size_t i = 0; (kernel = next_kernel(&i));) {
		unsigned char *const words = make_words(pattern, count, width);

		psi_sort_words(words_of(kernel, width), words + GUARD * width, count);
		if (memcmp(words, expected, (count + 2 * (size_t)GUARD) * width) != 0)
			fail_msg("%s: pattern %d, %zu words of %zu", kernel->name, pattern, count,
				 width);
		free(words);
	}
	free(sorted);
	free(expected);
}

static void sorts_every_length_and_pattern(void **state)
{
	(void)state;
	for (size_t width = 4; width <= 8; width += 4) {
		for (size_t count = 0; count < 600; count++) {
			check_sort(RANDOM, count, width);
			check_sort(CLOSE, count, width);
			check_sort((enum pattern)(1 + count % (PATTERNS - 1)), count, width);
		}
		for (enum pattern pattern = RANDOM; pattern < PATTERNS; pattern++) {
			check_sort(pattern, 2047, width);
			check_sort(pattern, 2048, width);
			check_sort(pattern, 10001, width);
		}
	}
}

static void check_partition(const struct psi_words *kernel, size_t count, uint64_t pivot)
{
	const size_t width = kernel->width;
	unsigned char *const input = make_words(count % 2 ? RANDOM : EXTREMES, count, width);
	unsigned char *const words = copy_rows(input, count + 2 * (size_t)GUARD, width);
	const uint64_t flip = count % 3 ? psi_scramble(count) & psi_word_max(width) : 0;
	const size_t less = kernel->partition(words + GUARD * width, count, pivot, flip);

	for (size_t i = 0; i < count; i++)
		assert_true(((psi_word_get(words, GUARD + i, width) ^ flip) < pivot) == (i < less));
	assert_true(is_permutation(words + GUARD * width, input + GUARD * width, count, width));
	assert_memory_equal(words, input, GUARD * width);
	assert_memory_equal(words + (GUARD + count) * width, input, GUARD * width);
	free(words);
	free(input);
}

static void partitions_around_any_pivot(void **state)
{
	const struct psi_kernel *kernel;

	(void)state;
	for (size_t i = 0; (kernel = next_kernel(&i));)
		for (size_t width = 4; width <= 8; width += 4) {
			const struct psi_words *const words = words_of(kernel, width);
			const uint64_t most = psi_word_max(width);
			const uint64_t pivots[] = { 0, 1, most / 2, most / 2 + 1, most };

			for (size_t count = words->small_max + 1; count < 2 * words->small_max + 9;
			     count++)
				check_partition(words, count, pivots[count % COUNT(pivots)]);
		}
}

/* One word is under the limit, or none. The others lie at it and far above. */
static void check_search(const struct psi_words *kernel, size_t count, size_t place)
{
	const size_t width = kernel->width;
	const uint64_t most = psi_word_max(width), flip = psi_scramble(place) & most;
	const uint64_t limit = (psi_scramble(count) & most) | 1;
	unsigned char *const words = allocate(count, width);

	for (size_t i = 0; i < count; i++)
		psi_word_set(words, i, width,
			     (i == place ? limit - 1 :
			      i % 3	 ? most :
					   limit) ^
				     flip);
	assert_int_equal(kernel->find_under(words, count, limit, flip), place);
	free(words);
}

static void finds_the_first_word_under_a_limit(void **state)
{
	const struct psi_kernel *kernel;

	(void)state;
	for (size_t i = 0; (kernel = next_kernel(&i));)
		for (size_t width = 4; width <= 8; width += 4)
			for (size_t count = 0; count < 200; count += 1 + count / 8)
				for (size_t place = 0; place <= count; place++)
					check_search(words_of(kernel, width), count, place);
}

static void sees_one_word_that_differs(void **state)
{
	const struct psi_kernel *kernel;
	uint64_t words[150];

	(void)state;
	for (size_t i = 0; (kernel = next_kernel(&i));)
		for (size_t width = 4; width <= 8; width += 4)
			for (size_t place = 0; place <= COUNT(words); place++) {
				const uint64_t word = place % 3 - 1;

				for (size_t at = 0; at < COUNT(words); at++)
					psi_word_set(words, at, width,
						     word ^ (uint64_t)(at == place)
								     << place % (8 * width));
				assert_int_equal(psi_words_all_equal(words_of(kernel, width), words,
								     COUNT(words)),
						 place == COUNT(words));
			}
}

static void finds_the_same_ties(void **state)
{
	const struct psi_kernel *kernel;
	uint64_t seed = 1, words[65];

	(void)state;
	for (size_t round = 0; round < 640; round++) {
		const size_t pairs = 1 + round % 64;
		const uint64_t mask = (UINT64_C(2) << round % 40) - 1;
		uint64_t expected = 0;

		for (size_t i = 0; i <= pairs; i++)
			words[i] = next_random(&seed) &
				   (mask | (round % 3 ? mask + 1 : UINT64_C(1) << 63));
		for (size_t i = 0; i < pairs; i++)
			expected |= (uint64_t)((words[i] | mask) == (words[i + 1] | mask)) << i;
		for (size_t i = 0; (kernel = next_kernel(&i));)
			assert_int_equal(kernel->find_ties(words, pairs, mask), expected);
	}
}

static void sort_at(const struct psi_kernel *kernel, unsigned char *words, size_t count,
		    size_t width)
{
	for (size_t i = 0; i < count; i++)
		psi_word_set(words, i, width, i * 7919 % count);
	psi_sort_words(words_of(kernel, width), words, count);
	for (size_t i = 0; i < count; i++)
		assert_int_equal(psi_word_get(words, i, width), i);
	assert_int_equal(words_of(kernel, width)->find_under(words, count, 0, 0), count);
	if (width == 8 && count > 1 && count <= 65)
		assert_int_equal(kernel->find_ties((const void *)words, count - 1, 0), 0);
}

/* Some CPUs and emulators fault even on a lane that is masked off. */
static void stays_off_the_pages_around_an_array(void **state)
{
	const size_t page = (size_t)sysconf(_SC_PAGESIZE);
	unsigned char *const pages =
		mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const struct psi_kernel *kernel;

	(void)state;
	assert_int_equal(mprotect(pages + page, page, PROT_READ | PROT_WRITE), 0);
	for (size_t i = 0; (kernel = next_kernel(&i));)
		for (size_t width = 4; width <= 8; width += 4)
			for (size_t count = 0; count <= 512; count++) {
				sort_at(kernel, pages + page, count, width);
				sort_at(kernel, pages + 2 * page - count * width, count, width);
			}
	munmap(pages, 3 * page);
}

/* The other tests rely on this to reach each kernel. */
static void the_variable_chooses_the_kernel(void **state)
{
	(void)state;
	setenv("PSORT_KERNEL", "portable", 1);
	assert_ptr_equal(psi_kernel(), &psi_kernel_portable);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_variable_chooses_the_kernel),
		cmocka_unit_test(sorts_every_length_and_pattern),
		cmocka_unit_test(partitions_around_any_pivot),
		cmocka_unit_test(finds_the_first_word_under_a_limit),
		cmocka_unit_test(sees_one_word_that_differs),
		cmocka_unit_test(finds_the_same_ties),
		cmocka_unit_test(stays_off_the_pages_around_an_array),
	};

	return RUN_TESTS(tests);
}
