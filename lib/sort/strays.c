/*
 * The split is stable, so the chunks of a nearly sorted array are nearly sorted too. Of such a
 * chunk, only the rows that are out of place, the strays, go to the proxy sorter. They are then put
 * back among the others. With more than an eighth of strays, sorting all the rows is faster.
 */
#include "sort/strays.h"

#include "kernel/word.h"
#include "order/prepare.h"

/* A chunk of some size is tried as nearly sorted if a few rows in its middle rise. */
enum { NEARLY_MIN_ROWS = 256, PROBE_ROWS = 12 };

/* A smaller one is tried if its first rows rise. Such neighbours often share long prefixes too. */
enum { SINKING_MIN_ROWS = 8, SINKING_PROBE_ROWS = 4, SINKING_STEPS_PER_ROW = 2 };

static inline const unsigned char *row_at(struct psi_chunk chunk, uint64_t position)
{
	return chunk.rows + position * chunk.order->row_size;
}

/* Whether the row at a comes after the row at b, in the stable order. */
static inline bool follows(struct psi_chunk chunk, uint64_t a, uint64_t b)
{
	return a < b ? psi_after(&chunk.order->comparer, row_at(chunk, a), row_at(chunk, b)) :
		       !psi_after(&chunk.order->comparer, row_at(chunk, b), row_at(chunk, a));
}

/*
 * Deals the positions into kept, whose rows rise, and strays. Returns the number of strays, and
 * stops once that exceeds limit. Of two rows out of order either may be at fault, so both go.
 */
static size_t find_strays(struct psi_chunk chunk, uint64_t *kept, uint64_t *strays, size_t limit)
{
	size_t kept_count = 0, count = 0;

	for (size_t i = 0; i < chunk.count && count <= limit;) {
		if (kept_count && follows(chunk, kept[kept_count - 1], i)) {
			strays[count++] = kept[--kept_count];
			strays[count++] = i++;
			continue;
		}

		const size_t end =
			i + psi_count_rising(chunk.order, row_at(chunk, i), chunk.count - i);

		while (i < end)
			kept[kept_count++] = i++;
	}
	return count;
}

/* How many of the kept rows precede a stray. It is most likely near their end. */
static size_t place_of(struct psi_chunk chunk, const uint64_t *kept, size_t count, uint64_t stray)
{
	size_t low = count, high = count;

	for (size_t step = 1; low && follows(chunk, kept[low - 1], stray); step *= 4) {
		high = low - 1;
		low -= psi_min(low, step);
	}
	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		const bool after = follows(chunk, kept[middle], stray);

		high = after ? middle : high;
		low = after ? low : middle + 1;
	}
	return low;
}

/* An insertion sort. Returns false as soon as that has taken too many steps. */
static bool order_by_sinking(struct psi_chunk chunk, uint64_t *words)
{
	size_t steps_left = SINKING_STEPS_PER_ROW * chunk.count;

	for (size_t i = 0, at; i < chunk.count; words[at] = i++) {
		for (at = i; at && follows(chunk, words[at - 1], i); at--) {
			if (!steps_left--)
				return false;
			words[at] = words[at - 1];
		}
	}
	return true;
}

bool psi_order_strays(struct psi_chunk chunk, uint64_t *words)
{
	const size_t limit = chunk.count / 8;
	uint64_t *const strays = words + chunk.count;

	if (chunk.count < NEARLY_MIN_ROWS)
		return chunk.count >= SINKING_MIN_ROWS && chunk.order->key_count &&
		       !psi_order_is_number(chunk.order) &&
		       psi_count_rising(chunk.order, chunk.rows, SINKING_PROBE_ROWS) ==
			       SINKING_PROBE_ROWS &&
		       order_by_sinking(chunk, words);
	if (psi_count_rising(chunk.order, row_at(chunk, chunk.count / 2), PROBE_ROWS) < PROBE_ROWS)
		return false;

	size_t count = find_strays(chunk, words, strays, limit);

	if (count > limit)
		return false;
	psi_sort_words(&psi_kernel()->words64, strays, count);
	psi_sort_positions(chunk.order, chunk.rows, chunk.shared, strays, count, true,
			   strays + count);
	for (size_t kept = chunk.count - count; count; count--) {
		const size_t place = place_of(chunk, words, kept, strays[count - 1]);

		memmove(words + place + count, words + place, (kept - place) * sizeof *words);
		words[place + count - 1] = strays[count - 1];
		kept = place;
	}
	return true;
}
