/*
 * A stable sort by a comparator, in any amount of spare memory, that does less for easy input.
 *
 * Real rows are often nearly in order, or have few distinct values. Merging gains from the first
 * and a sample sort from the second, so a range is probed to choose between them:
 *
 * - If rows mostly rise or mostly fall, each half is sorted and the halves are merged
 *   (neighbours.c), which is cheap where they barely overlap.
 * - Otherwise it is dealt into buckets by value (buckets.c).
 *
 * A range that does not fit the spare memory is halved and merged too. Large rows are not moved
 * again and again: their addresses are sorted in the same way, and then each row moves once.
 *
 * Every step makes its comparisons first, on the array itself, and changes the array afterwards.
 * So the array holds all its rows whenever the comparator runs.
 */
#include "kernel/move.h"
#include "merge/array.h"
#include "merge/sort.h"

/*
 * So many pairs of rows are probed. Random rows pass for ordered ones, with at most
 * PROBE_MISSES pairs going the other way, once in 50,000 times.
 */
enum { PROBES = 32, PROBE_MISSES = 4 };

/* From here on, the probes add about 1% to the comparisons of a random range. */
enum { PROBE_MIN_ROWS = 256 };

/* In an ordered range, so few rows are sorted afresh if any of them is out of place. */
enum { PIECE_ROWS = 32 };

bool psi_rows_rise(const struct psi_array_sort *sort, const unsigned char *rows, size_t count)
{
	const struct psi_comparer comparer = sort->comparer;
	const size_t size = sort->size;

	for (; count > 1; count--, rows += size)
		if (psi_after(&comparer, rows, rows + size))
			return false;
	return true;
}

/* Whether each row sorts after the next. Such rows have no ties, so reversing them is stable. */
static bool rows_fall(const struct psi_array_sort *sort, const unsigned char *rows, size_t count)
{
	for (; count > 1; count--, rows += sort->size)
		if (!psi_after(&sort->comparer, rows, rows + sort->size))
			return false;
	return true;
}

/* Whether pairs of rows that are gap apart nearly all rise, or nearly all fall. */
static bool pairs_agree(const struct psi_array_sort *sort, const unsigned char *rows, size_t count,
			size_t gap)
{
	size_t falls = 0;

	for (size_t i = 0; i < PROBES; i++) {
		const unsigned char *const row =
			rows + psi_sample_position(count - gap, PROBES, i, 0) * sort->size;

		falls += psi_after(&sort->comparer, row, row + gap * sort->size) != 0;
		if (psi_min(falls, i + 1 - falls) > PROBE_MISSES)
			return false;
	}
	return true;
}

/* Neighbours show long runs. Distant pairs show rows that are all near their places. */
static bool looks_ordered(const struct psi_array_sort *sort, const unsigned char *rows,
			  size_t count)
{
	return pairs_agree(sort, rows, count, 1) || pairs_agree(sort, rows, count, count / 8);
}

static int compare_pointees(const void *a, const void *b, void *comparer)
{
	return psi_after(comparer, (const void *)(uintptr_t)psi_load64(a),
			 (const void *)(uintptr_t)psi_load64(b));
}

/* Row i becomes what row sources[i] was. Each cycle is turned with one row held aside. */
static void move_along_cycles(unsigned char *rows, size_t count, size_t size, uint64_t *sources,
			      unsigned char *held)
{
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

static void sort_range(const struct psi_array_sort *sort, unsigned char *rows, size_t count,
		       bool ordered);

/* The spare memory holds the addresses, and then room to sort them or to hold one row. */
static void sort_by_addresses(const struct psi_array_sort *sort, unsigned char *rows, size_t count)
{
	const size_t size = sort->size;
	struct psi_comparer comparer = sort->comparer;
	uint64_t *const sources = (void *)sort->spare;
	const struct psi_array_sort addresses = {
		.comparer = { .with_context = compare_pointees, .context = &comparer },
		.size = sizeof *sources,
		.spare = (unsigned char *)(sources + count),
		.spare_bytes = psi_merge_spare_bytes(count, sizeof *sources),
		.pointee_comparer = &comparer,
	};

	for (size_t i = 0; i < count; i++)
		sources[i] = (uintptr_t)(rows + i * size);
	if (count < PROBE_MIN_ROWS)
		psi_merge_addresses(&comparer, sources, count, sources + count);
	else
		sort_range(&addresses, (unsigned char *)sources, count, false);
	for (size_t i = 0; i < count; i++)
		sources[i] = (sources[i] - (uintptr_t)rows) / size;
	move_along_cycles(rows, count, size, sources, addresses.spare);
}

static void sort_piece(const struct psi_array_sort *sort, unsigned char *rows, size_t count)
{
	if (psi_rows_rise(sort, rows, count))
		return;
	if (rows_fall(sort, rows, count))
		psi_swap_mirrored(rows, rows + count * sort->size, count / 2, sort->size);
	else
		psi_sort_by_buckets(sort, rows, count);
}

/* A range that is too short to probe is taken to be ordered if the range around it was. */
static void sort_range(const struct psi_array_sort *sort, unsigned char *rows, size_t count,
		       bool ordered)
{
	const size_t half = count / 2;

	if (count < 2 || psi_is_raised(sort->stop))
		return;
	if (psi_merge_spare_bytes(count, sort->size) <= sort->spare_bytes) {
		if (sort->size > PSI_WITHIN_MAX_BYTES) {
			/* A scan of random rows ends at once, which is little beside this. */
			if (!psi_rows_rise(sort, rows, count))
				sort_by_addresses(sort, rows, count);
			return;
		}
		if (count >= PROBE_MIN_ROWS)
			ordered = looks_ordered(sort, rows, count);
		if (!ordered) {
			psi_sort_by_buckets(sort, rows, count);
			return;
		}
		if (count <= PIECE_ROWS) {
			sort_piece(sort, rows, count);
			return;
		}
	}
	sort_range(sort, rows, half, ordered);
	sort_range(sort, rows + half * sort->size, count - half, ordered);
	psi_merge_neighbours(sort, rows, half, count - half);
}

void psi_merge_in_place(const struct psi_comparer *comparer, void *rows, size_t count,
			size_t row_size, void *spare, size_t spare_bytes, const atomic_bool *stop)
{
	PSI_ASSERT((uintptr_t)spare % sizeof(uint64_t) == 0);
	sort_range(&(struct psi_array_sort){ *comparer, row_size, spare, spare_bytes, stop, NULL },
		   rows, count, false);
}
