/* A merge sort in any amount of spare memory. What does not fit that, it merges by rotation. */
#include "kernel/move.h"
#include "merge/sort.h"
#include "merge/take.h"

/* The most that is moved between two looks at the stop flag. */
enum { STEP_BYTES = 1 << 20 };

struct merger {
	const struct psi_comparer *comparer;
	size_t size;
	unsigned char *spare;
	size_t spare_bytes;
	const atomic_bool *stop;
};

static void merge_through_spare(const struct merger *merger, unsigned char *rows, size_t left_count,
				size_t right_count)
{
	const size_t size = merger->size;
	const unsigned char *left = rows, *right = rows + left_count * size;
	const unsigned char *const left_end = right, *const right_end = right + right_count * size;
	size_t bytes = 0;

	for (; left < left_end && right < right_end; bytes += size)
		psi_copy_row(merger->spare + bytes,
			     psi_take(psi_after(merger->comparer, left, right), &right, &left,
				      (ptrdiff_t)size),
			     size);
	/* What is left of the right run is in its place already. */
	memmove(rows + bytes, left, (size_t)(left_end - left));
	memcpy(rows, merger->spare, bytes);
}

/* Sorts the rows' addresses, and then moves each row once, along the cycles. */
static void sort_by_addresses(const struct merger *merger, unsigned char *rows, size_t count)
{
	const size_t size = merger->size;
	uint64_t *const sources = (void *)merger->spare;
	unsigned char *const held = (unsigned char *)(sources + 2 * count);

	for (size_t i = 0; i < count; i++)
		sources[i] = (uintptr_t)(rows + i * size);
	psi_merge_addresses(merger->comparer, sources, count, sources + count);
	for (size_t i = 0; i < count; i++)
		sources[i] = (sources[i] - (uintptr_t)rows) / size;
	for (size_t start = 0; start < count; start++) {
		if (sources[start] == start)
			continue;
		psi_copy_row(held, rows + start * size, size);
		for (size_t at = start, from; (from = (size_t)sources[at]) != at; at = from) {
			psi_copy_row(rows + at * size, from == start ? held : rows + from * size,
				     size);
			sources[at] = at;
		}
	}
}

static void swap_rows(const struct merger *merger, unsigned char *a, unsigned char *b, size_t bytes)
{
	const size_t step = psi_round_up(STEP_BYTES, merger->size);

	for (size_t at = 0; at < bytes && !psi_is_raised(merger->stop); at += step)
		psi_swap_bytes(a + at, b + at, psi_min(step, bytes - at));
}

/* Exchanges two neighbouring runs, of so many bytes. */
static void rotate(const struct merger *merger, unsigned char *bytes, size_t left, size_t right)
{
	while (left && right && !psi_is_raised(merger->stop)) {
		if (left <= right) {
			swap_rows(merger, bytes, bytes + left, left);
			bytes += left;
			right -= left;
		} else {
			swap_rows(merger, bytes + left - right, bytes + left, right);
			left -= right;
		}
	}
}

/*
 * Finds how many of the right run's rows belong in the first half of the result, rotates them
 * there, and is left with two merges of half the size, whatever the comparator says.
 */
static void merge(const struct merger *merger, unsigned char *rows, size_t left_count,
		  size_t right_count)
{
	const size_t size = merger->size, half = (left_count + right_count) / 2;
	const unsigned char *const right = rows + left_count * size;
	size_t taken = half - psi_min(half, left_count), most = psi_min(half, right_count);

	if (!left_count || !right_count || psi_is_raised(merger->stop))
		return;
	if ((left_count + right_count) * size <= merger->spare_bytes) {
		merge_through_spare(merger, rows, left_count, right_count);
		return;
	}
	while (taken < most) {
		const size_t middle = taken + (most - taken) / 2;

		if (psi_after(merger->comparer, rows + (half - middle - 1) * size,
			      right + middle * size))
			taken = middle + 1;
		else
			most = middle;
	}

	const size_t kept = half - taken;

	rotate(merger, rows + kept * size, (left_count - kept) * size, taken * size);
	merge(merger, rows, kept, taken);
	merge(merger, rows + half * size, left_count - kept, right_count - taken);
}

static void sort(const struct merger *merger, unsigned char *rows, size_t count)
{
	const size_t half = count / 2;

	if (count < 2 || psi_is_raised(merger->stop))
		return;
	if (psi_merge_spare_bytes(count, merger->size) <= merger->spare_bytes) {
		if (merger->size <= PSI_WITHIN_MAX_BYTES)
			psi_merge_within(merger->comparer, rows, count, merger->size,
					 merger->spare);
		else
			sort_by_addresses(merger, rows, count);
		return;
	}

	unsigned char *const right = rows + half * merger->size;

	sort(merger, rows, half);
	sort(merger, right, count - half);
	if (psi_after(merger->comparer, right - merger->size, right))
		merge(merger, rows, half, count - half);
}

void psi_merge_in_place(const struct psi_comparer *comparer, void *rows, size_t count,
			size_t row_size, void *spare, size_t spare_bytes, const atomic_bool *stop)
{
	sort(&(struct merger){ comparer, row_size, spare, spare_bytes, stop }, rows, count);
}
