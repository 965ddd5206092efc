/* Random Arrow tables, laid out as the specification has it, each with its right order. */
#ifndef TESTS_ARROW_H
#define TESTS_ARROW_H

#include <psort/arrow.h>

enum { ARROW_COLUMNS_MAX = 3, ARROW_BATCHES_MAX = 40 };

struct arrow_table {
	struct ArrowSchema *schema;
	struct ArrowArray batches[ARROW_BATCHES_MAX];
	size_t batch_count;
	struct psort_arrow_key keys[ARROW_COLUMNS_MAX];
	size_t key_count;
	size_t rows;
	size_t *expected;
	/* Its own business. */
	void **blocks;
	size_t block_count;
};

struct arrow_table *arrow_table_new(uint64_t seed, size_t rows);
void arrow_table_free(struct arrow_table *table);

#endif
