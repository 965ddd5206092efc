/* The merge sort of last resort. It moves rows, and without a buffer it merges by rotation. */
#include "sort/merge.h"
#include "sort/move.h"

struct merger {
	const struct psi_comparer *comparer;
	size_t size;
	unsigned char *spare;
};

static void merge_through_spare(const struct merger *merger, unsigned char *rows, size_t left_count,
				size_t right_count)
{
	const size_t size = merger->size;
	const unsigned char *left = merger->spare, *const left_end = left + left_count * size;
	const unsigned char *right = rows + left_count * size;
	const unsigned char *const right_end = right + right_count * size;

	memcpy(merger->spare, rows, left_count * size);
	for (; left < left_end && right < right_end; rows += size) {
		const unsigned char **const next =
			psi_after(merger->comparer, left, right) ? &right : &left;

		memcpy(rows, *next, size);
		*next += size;
	}
	memcpy(rows, left, (size_t)(left_end - left));
}

/* Exchanges two neighbouring runs of bytes. */
static void rotate(unsigned char *bytes, size_t left, size_t right)
{
	while (left && right) {
		if (left <= right) {
			psi_swap_bytes(bytes, bytes + left, left);
			bytes += left;
			right -= left;
		} else {
			psi_swap_bytes(bytes + left - right, bytes + left, right);
			left -= right;
		}
	}
}

/*
 * Finds how many of the right run's rows belong in the first half of the result, rotates them
 * there, and is left with two merges of half the size, whatever the comparator says.
 */
static void merge_by_rotation(const struct merger *merger, unsigned char *rows, size_t left_count,
			      size_t right_count)
{
	const size_t size = merger->size, half = (left_count + right_count) / 2;
	const unsigned char *const right = rows + left_count * size;
	size_t taken = half - psi_min(half, left_count), most = psi_min(half, right_count);

	if (!left_count || !right_count)
		return;
	while (taken < most) {
		const size_t middle = taken + (most - taken) / 2;

		if (psi_after(merger->comparer, rows + (half - middle - 1) * size,
			      right + middle * size))
			taken = middle + 1;
		else
			most = middle;
	}

	const size_t kept = half - taken;

	rotate(rows + kept * size, (left_count - kept) * size, taken * size);
	merge_by_rotation(merger, rows, kept, taken);
	merge_by_rotation(merger, rows + half * size, left_count - kept, right_count - taken);
}

static void sort(const struct merger *merger, unsigned char *rows, size_t count)
{
	const size_t half = count / 2;

	if (count < 2)
		return;

	unsigned char *const right = rows + half * merger->size;

	sort(merger, rows, half);
	sort(merger, right, count - half);
	if (psi_after(merger->comparer, right - merger->size, right))
		(merger->spare ? merge_through_spare : merge_by_rotation)(merger, rows, half,
									  count - half);
}

void psi_merge_rows(const struct psi_comparer *comparer, void *rows, size_t count, size_t row_size,
		    void *spare)
{
	sort(&(struct merger){ comparer, row_size, spare }, rows, count);
}
