/* psort_compare on one key, against a comparator that is written by hand and called by pointer. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 512, CALLS = 1 << 22 };

static struct row {
	uint64_t wide;
	int32_t narrow;
	uint16_t small;
	double real;
	char name[16];
	const char *text;
	struct psort_slice slice;
} rows[ROWS];

#define BY(member, expression)                                                                \
	static int by_##member(const void *x, const void *y, const struct psort_order *order) \
	{                                                                                     \
		const struct row *const a = x, *const b = y;                                  \
                                                                                              \
		(void)order;                                                                  \
		return expression;                                                            \
	}
#define BY_NUMBER(member) BY(member, (a->member > b->member) - (a->member < b->member))

BY_NUMBER(narrow)
BY_NUMBER(wide)
BY_NUMBER(small)
BY_NUMBER(real)
BY(name, strncmp(a->name, b->name, sizeof a->name))
BY(text, strcmp(a->text, b->text))

static int by_slice(const void *x, const void *y, const struct psort_order *order)
{
	const struct psort_slice a = ((const struct row *)x)->slice,
				 b = ((const struct row *)y)->slice;
	const int sign = memcmp(a.data, b.data, a.length < b.length ? a.length : b.length);

	(void)order;
	return sign ? sign : (a.length > b.length) - (a.length < b.length);
}

typedef int compare_fn(const void *a, const void *b, const struct psort_order *order);

static double ns_a_call(compare_fn *volatile compare, const struct psort_order *order,
			size_t *afters)
{
	double times[ROUNDS];

	for (size_t round = 0; round < ROUNDS; round++) {
		const double start = now_ms();
		size_t count = 0;

		for (size_t i = 0; i < CALLS; i++)
			count += compare(&rows[i % ROWS], &rows[i / ROWS % ROWS], order) > 0;
		times[round] = (now_ms() - start) * 1e6 / CALLS;
		*afters = count;
	}
	return median(times, ROUNDS);
}

int main(void)
{
	static const struct {
		const char *name;
		struct psort_key key;
		compare_fn *by_hand;
	} cases[] = {
		{ "int32_t", PSORT_KEY(struct row, narrow, 0), by_narrow },
		{ "uint64_t", PSORT_KEY(struct row, wide, 0), by_wide },
		{ "uint16_t", PSORT_KEY(struct row, small, 0), by_small },
		{ "double", PSORT_KEY(struct row, real, 0), by_real },
		{ "double, zeros tie", PSORT_KEY(struct row, real, PSORT_ZEROS_TIE), by_real },
		{ "char[16]", PSORT_KEY(struct row, name, 0), by_name },
		{ "char *", PSORT_KEY(struct row, text, 0), by_text },
		{ "slice", PSORT_KEY(struct row, slice, 0), by_slice },
	};

	for (struct row *row = rows; row < rows + ROWS; row++) {
		const int32_t value = (int32_t)(random() - RAND_MAX / 2);

		*row = (struct row){ (uint64_t)value, value, (uint16_t)value, value,
				     .text = row->name };
		row->slice = (struct psort_slice){
			row->name, (size_t)snprintf(row->name, sizeof row->name, "%d", value)
		};
	}
	printf("| key | by hand, ns | psort_compare, ns | ratio |\n|---|--:|--:|--:|\n");
	for (size_t i = 0; i < COUNT(cases); i++) {
		const struct psort_order order = { sizeof *rows, &cases[i].key, 1 };
		size_t afters[2];
		const double theirs = ns_a_call(cases[i].by_hand, &order, &afters[0]);
		const double ours = ns_a_call(psort_compare, &order, &afters[1]);

		printf("| %s | %.1f | %.1f | %.1f |\n", cases[i].name, theirs, ours, ours / theirs);
		if (afters[0] != afters[1])
			return puts("the results differ");
	}
	return 0;
}
