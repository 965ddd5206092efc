/*
 * The collective sort, on any number of ranks. Every rank can make the whole input and its right
 * order for itself. cmocka's jump out of a failed test would strand the other ranks, so here a test
 * runs to its end, and then the ranks vote.
 */
#include "exchange.h"
#include "mpi_spy.h"
#include "sample_sort.h"
#include "support/test.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)

enum { ROWS_MAX = 100000 };

struct row {
	int32_t key;
	uint32_t position; /* in the whole input */
};

enum keys { RANDOM, FEW, EQUAL, RISING, FALLING, KEYS_COUNT };
enum spread { EVEN, ON_FIRST, ON_LAST, GROWING, SPREAD_COUNT };

static const struct psort_key row_key = PSORT_KEY(struct row, key, 0);
static const struct psort_order by_key = { sizeof(struct row), &row_key, 1 };

static struct row whole[ROWS_MAX], own[ROWS_MAX];
static size_t rank, ranks;
static int passed;

static void expect(bool condition, const char *text, int line)
{
	if (!condition)
		fprintf(stderr, "rank %zu, line %d: not so: %s\n", rank, line, text);
	passed &= condition;
}

static int compare_keys(const void *a, const void *b, void *context)
{
	const struct row *const x = a, *const y = b;

	(void)context;
	return (x->key > y->key) - (x->key < y->key);
}

static int by_key_then_position(const void *a, const void *b)
{
	const struct row *const x = a, *const y = b;

	return x->key != y->key ? compare_keys(a, b, NULL) :
				  (x->position > y->position) - (x->position < y->position);
}

static size_t first_row_of(size_t r, size_t total, enum spread spread)
{
	const size_t firsts[] = { [EVEN] = total * r / ranks,
				  [ON_FIRST] = r ? total : 0,
				  [ON_LAST] = r == ranks ? total : 0,
				  [GROWING] = total * r * r / (ranks * ranks) };

	return firsts[spread];
}

/* Fills own with this rank's rows and returns how many. Leaves all rows, sorted, in whole. */
static size_t deal(size_t total, enum keys keys, enum spread spread)
{
	const size_t first = first_row_of(rank, total, spread);
	const size_t count = first_row_of(rank + 1, total, spread) - first;
	uint64_t seed = total;

	for (size_t i = 0; i < total; i++) {
		const int32_t any = (int32_t)next_random(&seed);
		const int32_t choices[] = { [RANDOM] = any,
					    [FEW] = any % 2,
					    [EQUAL] = 7,
					    [RISING] = (int32_t)i,
					    [FALLING] = -(int32_t)i / 3 };

		whole[i] = (struct row){ choices[keys], (uint32_t)i };
	}
	memcpy(own, whole + first, count * sizeof *own);
	qsort(whole, total, sizeof *whole, by_key_then_position);
	return count;
}

static uint64_t sum_over_ranks(uint64_t value)
{
	PMPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
	return value;
}

/* The same for the same rows in any order. */
static uint64_t checksum(const struct row *rows, size_t count)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += next_random(&(uint64_t){ (uint64_t)rows[i].key << 32 | rows[i].position });
	return sum;
}

static void expect_sorts(size_t total, enum keys keys, enum spread spread,
			 const struct psort_order *order)
{
	const size_t count = deal(total, keys, spread);
	struct sorted_range range;
	struct verdict verdict;
	uint64_t end;

	EXPECT(!sample_sort(count ? own : NULL, count, order, MPI_COMM_WORLD, &range, &verdict));
	PMPI_Scan(&(uint64_t){ range.count }, &end, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
	EXPECT(sum_over_ranks(range.count) == total);
	EXPECT(range.rows && end <= total &&
	       !memcmp(range.rows, whole + end - range.count, range.count * sizeof *whole));
	EXPECT(4 * ranks * range.count <= 5 * total || range.count <= (total + ranks - 1) / ranks);
	free(range.rows);
}

/* The culprit is the lowest rank that does something wrong. */
static void expect_fails(void *rows, size_t count, const struct psort_order *order, size_t culprit,
			 int error, const char *cause)
{
	const uint64_t before = checksum(own, ROWS_MAX);
	struct sorted_range range;
	struct verdict verdict;

	EXPECT(sample_sort(rows, count, order, MPI_COMM_WORLD, &range, &verdict) == error);
	EXPECT(verdict.error == error && verdict.rank == (int)culprit);
	EXPECT(strstr(verdict.message, cause));
	EXPECT(!range.rows && !range.count);
	EXPECT(checksum(own, ROWS_MAX) == before);
}

/* The sizes lie on both sides of where the stride first exceeds 1, for 3 and for 4 ranks. */
static void is_stable_and_balanced_for_any_keys_and_spread(void)
{
	static const size_t totals[] = { 0, 1, 2, 5, 95, 96, 159, 160, 241, 5003 };

	for (size_t i = 0; i < COUNT(totals); i++)
		for (enum keys keys = 0; keys < KEYS_COUNT; keys++)
			expect_sorts(totals[i], keys, (enum spread)((i + keys) % SPREAD_COUNT),
				     &by_key);
	for (enum spread spread = 0; spread < SPREAD_COUNT; spread++)
		expect_sorts(5003, EQUAL, spread, &by_key);
}

static void takes_a_comparator(void)
{
	expect_sorts(5003, FEW, GROWING,
		     &(struct psort_order){ .row_size = sizeof *own, .compare = compare_keys });
}

static void cuts_exchanges_and_calls_only_a_duplicate_from_one_thread(void)
{
	spy = (struct spy){ 0 };
	expect_sorts(ROWS_MAX, RANDOM, EVEN, &by_key);
	EXPECT(spy.largest_message == EXCHANGE_PIECE_BYTES);
	EXPECT(!spy.calls_on_world && !spy.calls_off_main_thread && !spy.open_communicators);
}

static int contradict(const void *a, const void *b, void *context)
{
	(void)context;
	return (int)((checksum(a, 1) + 3 * checksum(b, 1) + rank) % 3) - 1;
}

static void a_comparator_that_contradicts_itself_loses_no_row(void)
{
	const struct psort_order order = { .row_size = sizeof *own, .compare = contradict };
	const size_t total = 5003, count = deal(total, RANDOM, EVEN);
	struct sorted_range range;
	struct verdict verdict;

	EXPECT(!sample_sort(own, count, &order, MPI_COMM_WORLD, &range, &verdict));
	EXPECT(sum_over_ranks(checksum(range.rows, range.count)) == checksum(whole, total));
	free(range.rows);
}

static void all_ranks_agree_on_a_bad_argument(void)
{
	const struct psort_key pointer = { PSORT_CHAR_POINTER, 0, 0, sizeof(char *) };
	const struct psort_order by_pointer = { sizeof *own, &pointer, 1 };
	const size_t count = deal(100, RANDOM, EVEN), last = ranks - 1;

	expect_fails(rank == last ? NULL : own, count, &by_key, last, -EINVAL, "array is NULL");
	expect_fails(own, count, rank >= ranks / 2 ? NULL : &by_key, ranks / 2, -EINVAL,
		     "order is NULL");
	expect_fails(own, count, rank == last ? &by_pointer : &by_key, last, -EINVAL, "pointers");
}

static void all_ranks_agree_on_a_bad_row(void)
{
	const struct psort_key key = { PSORT_RECORD, 0, 0, sizeof(struct psort_record) };
	struct psort_record records[2] = { { .length = rank == ranks - 1 ? 28 : 27 } };

	expect_fails(records, COUNT(records), &(struct psort_order){ sizeof *records, &key, 1 },
		     ranks - 1, -EINVAL, "length 28");
}

static void all_ranks_agree_on_each_lack_of_memory(void)
{
	spy = (struct spy){ 0 };
	expect_sorts(500, RANDOM, EVEN, &by_key);
	EXPECT(spy.allocations);
	for (size_t n = spy.allocations; n; n--) {
		const size_t count = deal(500, RANDOM, EVEN), culprit = n % ranks;

		spy = (struct spy){ .failing_allocation = rank == culprit ? n : 0 };
		expect_fails(own, count, &by_key, culprit, -ENOMEM, "out of memory");
		EXPECT(!spy.open_communicators);
	}
	spy = (struct spy){ 0 };
}

static void orders_that_differ_are_refused(void)
{
	const struct psort_key down = PSORT_KEY(struct row, key, PSORT_DESCENDING);
	const struct psort_order others[] = { { sizeof *own, &down, 1 },
					      { 2 * sizeof *own, &row_key, 1 },
					      { sizeof *own, NULL, 0, compare_keys } };

	for (size_t i = 0; i < COUNT(others); i++)
		expect_fails(own, 10, rank == 1 ? &others[i] : &by_key, 1, -EINVAL, "differs");
}

static void an_intercommunicator_is_refused(void)
{
	struct sorted_range range;
	struct verdict verdict;
	MPI_Comm half, both;

	PMPI_Comm_split(MPI_COMM_WORLD, rank == 0, 0, &half);
	PMPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank == 0, 0, &both);
	EXPECT(sample_sort(own, 10, &by_key, both, &range, &verdict) == -EINVAL);
	EXPECT(strstr(verdict.message, "intercommunicator"));
	PMPI_Comm_free(&both);
	PMPI_Comm_free(&half);
}

static void run(void (*test)(void), const char *name, int *count)
{
	passed = true;
	test();
	PMPI_Allreduce(MPI_IN_PLACE, &passed, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
	++*count;
	if (rank == 0)
		printf("%s %d - %s\n", passed ? "ok" : "not ok", *count, name);
}

#define RUN(test) run(test, #test, &count)

int main(int argc, char **argv)
{
	int value, count = 0;

	MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &value);
	MPI_Comm_rank(MPI_COMM_WORLD, &value);
	rank = (size_t)value;
	MPI_Comm_size(MPI_COMM_WORLD, &value);
	ranks = (size_t)value;
	RUN(is_stable_and_balanced_for_any_keys_and_spread);
	RUN(takes_a_comparator);
	RUN(cuts_exchanges_and_calls_only_a_duplicate_from_one_thread);
	RUN(a_comparator_that_contradicts_itself_loses_no_row);
	RUN(all_ranks_agree_on_a_bad_argument);
	RUN(all_ranks_agree_on_a_bad_row);
	RUN(all_ranks_agree_on_each_lack_of_memory);
	if (ranks > 1) {
		RUN(orders_that_differ_are_refused);
		RUN(an_intercommunicator_is_refused);
	}
	if (rank == 0)
		printf("1..%d\n", count);
	MPI_Finalize();
	return 0;
}
