/*
 * Merges two runs that lie side by side, in any amount of spare memory.
 *
 * A binary search finds which rows of each run belong in the first half of the result. A rotation
 * brings them together, and leaves two merges of half the size, whatever the comparator says:
 *
 *     | left, low | left, high | right, low | right, high |
 *     | left, low | right, low | left, high | right, high |
 *
 * That goes on until a merge fits the spare memory, where pair.c does it. But if the runs barely
 * overlap, one more rotation leaves two merges of a few rows with many. The few are then inserted,
 * which compares few of the others and moves them in blocks.
 */
#include "kernel/move.h"
#include "merge/array.h"
#include "merge/runs.h"

/* The most that a rotation moves between two looks at the stop flag: well under a millisecond. */
enum { STEP_BYTES = 1 << 20 };

/* From this ratio of lengths on, inserting takes at most half the comparisons of merging. */
enum { INSERT_MIN_RATIO = 8 };

static bool is_lopsided(size_t a, size_t b)
{
	return psi_min(a, b) <= psi_max(a, b) / INSERT_MIN_RATIO;
}

static void swap_rows(const struct psi_array_sort *sort, unsigned char *a, unsigned char *b,
		      size_t bytes)
{
	const size_t step = bytes <= STEP_BYTES ? bytes : psi_round_up(STEP_BYTES, sort->size);

	for (size_t at = 0; at < bytes && !psi_is_raised(sort->stop); at += step)
		psi_swap_bytes(a + at, b + at, psi_min(step, bytes - at));
}

/* Exchanges two neighbouring runs, of so many bytes. */
static void rotate(const struct psi_array_sort *sort, unsigned char *bytes, size_t left,
		   size_t right)
{
	if (left && left + right <= sort->spare_bytes) {
		memcpy(sort->spare, bytes, left);
		memmove(bytes, bytes + left, right);
		memcpy(bytes + right, sort->spare, left);
		return;
	}
	while (left && right && !psi_is_raised(sort->stop)) {
		if (left <= right) {
			swap_rows(sort, bytes, bytes + left, left);
			bytes += left;
			right -= left;
		} else {
			swap_rows(sort, bytes + left - right, bytes + left, right);
			left -= right;
		}
	}
}

/* Writes how many rows of the long run precede each row of the short one. Those never fall. */
static void find_places(const struct psi_array_sort *sort, struct psort_run few,
			struct psort_run many, bool few_first, size_t *places)
{
	const size_t size = sort->size, stride = many.count / few.count;

	for (size_t i = 0, place = 0; i < few.count; i++) {
		place += psi_count_preceding(&sort->comparer, size,
					     (const unsigned char *)few.rows + i * size, few_first,
					     (const unsigned char *)many.rows + place * size,
					     many.count - place, stride);
		PSI_ASSERT(place <= many.count);
		places[i] = place;
	}
}

/* The spare memory holds the place of each row of the short run, and then those rows. */
static void insert(const struct psi_array_sort *sort, unsigned char *rows, struct psort_run left,
		   struct psort_run right)
{
	const bool few_first = left.count < right.count;
	const struct psort_run few = few_first ? left : right, many = few_first ? right : left;
	const unsigned char *const from = many.rows;
	const size_t size = sort->size;
	size_t *const places = (void *)sort->spare;
	unsigned char *const held = (unsigned char *)(places + few.count);

	PSI_ASSERT(few.count * (sizeof *places + size) <= sort->spare_bytes);
	find_places(sort, few, many, few_first, places);
	memcpy(held, few.rows, few.count * size);
	/* The blocks move towards where the short run was, the nearest one first. */
	if (few_first) {
		for (size_t i = 0, start = 0; i < few.count; start = places[i++]) {
			memmove(rows + (start + i) * size, from + start * size,
				(places[i] - start) * size);
			psi_copy_row(rows + (places[i] + i) * size, held + i * size, size);
		}
	} else {
		for (size_t i = few.count, end = many.count; i--; end = places[i]) {
			memmove(rows + (places[i] + i + 1) * size, from + places[i] * size,
				(end - places[i]) * size);
			psi_copy_row(rows + (places[i] + i) * size, held + i * size, size);
		}
	}
}

/* How many of the first rank rows of the merge come from the right run. */
static size_t taken_from_right(const struct psi_array_sort *sort, struct psort_run left,
			       struct psort_run right, size_t rank)
{
	size_t taken = rank - psi_min(rank, left.count), most = psi_min(rank, right.count);

	while (taken < most) {
		const size_t middle = taken + (most - taken) / 2;

		if (psi_after(&sort->comparer,
			      (const unsigned char *)left.rows + (rank - middle - 1) * sort->size,
			      (const unsigned char *)right.rows + middle * sort->size))
			taken = middle + 1;
		else
			most = middle;
	}
	return taken;
}

void psi_merge_neighbours(const struct psi_array_sort *sort, unsigned char *rows, size_t left_count,
			  size_t right_count)
{
	const size_t size = sort->size, count = left_count + right_count, half = count / 2;
	unsigned char *const middle = rows + left_count * size;
	const struct psort_run left = { rows, left_count }, right = { middle, right_count };
	const bool fits = psi_fits_spare(sort, count);

	if (!left_count || !right_count || psi_is_raised(sort->stop) ||
	    !psi_after(&sort->comparer, middle - size, middle))
		return;
	if (fits && is_lopsided(left_count, right_count)) {
		insert(sort, rows, left, right);
		return;
	}

	const size_t taken = taken_from_right(sort, left, right, half), kept = half - taken;

	PSI_ASSERT(kept <= left_count && taken <= right_count);
	if (fits && !is_lopsided(kept, taken)) {
		psi_merge_two_by(&sort->comparer, size, sort->pointee_comparer, left, right,
				 sort->spare);
		memcpy(rows, sort->spare, count * size);
		return;
	}
	rotate(sort, rows + kept * size, (left_count - kept) * size, taken * size);
	psi_merge_neighbours(sort, rows, kept, taken);
	psi_merge_neighbours(sort, rows + half * size, left_count - kept, right_count - taken);
}
