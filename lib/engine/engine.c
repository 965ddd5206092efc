/*
 * Picks the way that does least work for a range. In turn:
 *
 * 1. If only the first few rows are wanted, one scan finds them, and the range shrinks (front.c).
 * 2. If the rows are a few long runs, those are merged (look.c, runs.c).
 * 3. Bare numbers, which are rows that consist of one number, cannot be told apart when they are
 *    equal. So they need no stable method: they are counted (count.c) or partitioned (numbers.c).
 * 4. All else is split into chunks, and those are sorted (split.c).
 *
 * Each special way finds out quickly when it does not apply, and has then moved no row.
 */
#include "engine/engine.h"

#include "engine/count.h"
#include "engine/front.h"
#include "engine/numbers.h"
#include "engine/runs.h"
#include "engine/split.h"
#include "sort/numbers.h"

/*
 * A merge compares rows, and a sort by keys does not. So with keys, merging beats sorting afresh
 * only for a few stretches. With only a comparator, it does for as many as the look can list.
 */
enum { NUMBER_STRETCHES_MAX = 4, KEYED_STRETCHES_MAX = 4 };

static void sort_afresh(const struct psi_range *range)
{
	/* A caller who chose workers gets them, even where this process would be faster. */
	if (range->sort->setting.sorter ||
	    !(psi_sort_by_counting(range) || psi_sort_bare_numbers(range)))
		psi_split_and_sort(*range);
}

static size_t stretches_worth_merging(const struct psi_range *range)
{
	const struct psi_order *const order = range->order;

	if (range->sort->setting.sorter ||
	    (psi_is_bare_number(order) && (order->row_size <= 2 || range->ranks)))
		return 1;
	if (psi_is_bare_number(order))
		return NUMBER_STRETCHES_MAX;
	return order->key_count ? KEYED_STRETCHES_MAX : PSI_STRETCHES_MAX;
}

/* Sorts the range if it is a few runs. Returns false if it must still be sorted. */
static bool sort_by_runs(struct psi_range *range)
{
	struct psi_stretch stretches[PSI_STRETCHES_MAX];
	const size_t count = psi_look(range, stretches, stretches_worth_merging(range));

	if (!count)
		return false;
	range->unvetted = false;
	for (size_t i = 0; i < count && !psi_stopped(range->sort); i++) {
		struct psi_range part =
			psi_range_part(range, stretches[i].first, stretches[i].count);

		part.ranks = NULL;
		part.provisional = true;
		if (!stretches[i].sorted)
			sort_afresh(&part);
	}
	if (count > 1 && !psi_stopped(range->sort) && !psi_merge_stretches(range, stretches, count))
		return false;
	psi_report_placed(range, range->count);
	return true;
}

void psi_sort_range(struct psi_range range)
{
	PSI_ASSERT(range.count);
	if (psi_front_is_small(&range) && psi_vet_range(&range)) {
		const size_t front = psi_select_front(&range);

		if (front) {
			psi_report_placed(&range, range.count - front);
			range = psi_range_part(&range, 0, front);
		}
	}
	if (!psi_stopped(range.sort) && !sort_by_runs(&range))
		sort_afresh(&range);
}
