/* Permutations of each shape, on arrays that are copied aside and on arrays too large for that. */
#include "split/permute.h"
#include "support/reference.h"
#include "support/shrink.h"
#include "support/test.h"

#include <errno.h>
#include <stdlib.h>

/* LARGE rows take more than two lanes may copy aside. A row begins and ends with its number. */
enum { ROW_BYTES = 100, SMALL = 20011, LARGE = 170003 };

enum shape { SHUFFLED, SAME, REVERSED, ROTATED, SHORT_CYCLES, SHAPES };

static size_t *make_indices(enum shape shape, size_t count)
{
	size_t *const indices = allocate(count, sizeof *indices);
	uint64_t seed = count;

	for (size_t i = 0; i < count; i++) {
		const size_t cycle = i - i % 40, other = (size_t)random_below(&seed, i + 1);

		indices[i] = i;
		if (shape == SHUFFLED) {
			indices[i] = indices[other];
			indices[other] = i;
		} else if (shape == REVERSED) {
			indices[i] = count - 1 - i;
		} else if (shape == ROTATED) {
			indices[i] = (i + 1) % count;
		} else if (shape == SHORT_CYCLES && cycle + 40 <= count) {
			indices[i] = cycle + (i + 7) % 40;
		}
	}
	return indices;
}

static unsigned char *number_rows(size_t count)
{
	unsigned char *const rows = allocate(count, ROW_BYTES);

	for (size_t i = 0; i < count; i++) {
		psi_store32(rows + i * ROW_BYTES, (uint32_t)i);
		psi_store32(rows + (i + 1) * ROW_BYTES - 4, (uint32_t)i);
	}
	return rows;
}

static size_t number_at(const unsigned char *rows, size_t i)
{
	const uint32_t number = psi_load32(rows + i * ROW_BYTES);

	if (number != psi_load32(rows + (i + 1) * ROW_BYTES - 4))
		fail_msg("row %zu is torn", i);
	return number;
}

static void every_row_reaches_its_place(void **state)
{
	(void)state;
	lend_lanes(2);
	for (enum shape shape = 0; shape < SHAPES; shape++) {
		for (size_t count = SMALL; count <= LARGE; count += LARGE - SMALL) {
			size_t *const indices = make_indices(shape, count);
			unsigned char *const rows = number_rows(count);

			assert_ok(psort_permute(rows, count, ROW_BYTES, indices));
			for (size_t i = 0; i < count; i++)
				assert_int_equal(number_at(rows, i), indices[i]);
			free(rows);
			free(indices);
		}
	}
	restore_engine();
}

/* The two uses of an index are far apart, so that different lanes may see them. */
static void a_wrong_index_moves_no_row(void **state)
{
	size_t *const indices = make_indices(REVERSED, LARGE);
	unsigned char *const rows = number_rows(LARGE);

	(void)state;
	lend_lanes(2);
	indices[LARGE - 1] = indices[0];
	assert_fails(psort_permute(rows, LARGE, ROW_BYTES, indices), -EINVAL,
		     "indices[170002] is 170002, a repeat");
	indices[90000] = LARGE;
	assert_fails(psort_permute(rows, LARGE, ROW_BYTES, indices), -EINVAL,
		     "indices[90000] is 170003, past the end");
	for (size_t i = 0; i < LARGE; i++)
		assert_int_equal(number_at(rows, i), i);
	restore_engine();
	free(rows);
	free(indices);
}

static void a_stop_loses_no_row(void **state)
{
	size_t *const indices = make_indices(SHUFFLED, LARGE);
	unsigned char *const rows = number_rows(LARGE);
	bool *const seen = memset(allocate(LARGE, sizeof *seen), 0, LARGE * sizeof *seen);
	atomic_bool stop = true;
	size_t placed = 0;

	(void)state;
	assert_ok(psi_permute(&(struct psi_context){ .stop = &stop, .lanes = 1 }, rows, LARGE,
			      ROW_BYTES, indices));
	for (size_t i = 0; i < LARGE; i++) {
		const size_t number = number_at(rows, i);

		assert_true(number < LARGE && !seen[number]);
		seen[number] = true;
		placed += number == indices[i];
	}
	assert_in_range(placed, 0, LARGE / 100);
	free(seen);
	free(rows);
	free(indices);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_row_reaches_its_place),
		cmocka_unit_test(a_wrong_index_moves_no_row),
		cmocka_unit_test(a_stop_loses_no_row),
	};

	return RUN_TESTS(tests);
}
