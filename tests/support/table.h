/* Random row layouts, orders and data, each drawn from a seed and with its right answer. */
#ifndef TESTS_TABLE_H
#define TESTS_TABLE_H

#include <psort/driver.h>

#include <stdbool.h>

enum { TABLE_KEYS_MAX = 6 };

struct table {
	uint64_t seed;
	size_t count;
	struct psort_order order;
	struct psort_key keys[TABLE_KEYS_MAX];
	unsigned char *input;
	size_t *positions;	 /* of the input's rows, in the reference's order */
	unsigned char *expected; /* those rows */
	unsigned char *rows; /* to sort; often misaligned, and with nothing to spare at the end */
	/* Its own business. */
	size_t struct_size;
	size_t compared_at;
	void **blocks;
	size_t block_count;
};

struct table *table_new(uint64_t seed, size_t count, bool may_have_comparator);
void table_free(struct table *table);
/* Makes table->rows the input again, and returns them. */
unsigned char *table_reset(const struct table *table);

/* These fail the test, and name the seed. */

void table_expect(const struct table *table, bool right, const char *what);
/* The first limit of table->rows are the expected ones, and none of the others is lost. */
void table_expect_sorted(const struct table *table, size_t limit, const char *what);
/* Has the driver sort, argsort, and do both up to a limit. */
void table_try_driver(const struct table *table, struct psort_driver *driver);
/*
 * Makes columns of the keys, with nulls, and has the driver order them; or without one, the call.
 */
void table_try_columns(const struct table *table, struct psort_driver *driver);

#endif
