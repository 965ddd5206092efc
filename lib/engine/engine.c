/* Tries the special ways in turn, and then the general one. */
#include "engine/engine.h"

#include "engine/count.h"
#include "engine/front.h"
#include "engine/numbers.h"
#include "engine/runs.h"
#include "engine/split.h"
#include "sort/numbers.h"

/* Up to so many stretches, merging them beats sorting afresh. */
enum { NUMBER_STRETCHES_MAX = 4, KEYED_STRETCHES_MAX = 4 };

static void sort_afresh(const struct psi_range *range)
{
	/* A chosen transport is never bypassed for being slow. */
	if (range->sort->setting.sorter ||
	    !(psi_sort_by_counting(range) || psi_sort_bare_numbers(range)))
		psi_split_and_sort(*range);
}

static void report_placed(const struct psi_range *range, size_t rows)
{
	psi_report_step(range, PSORT_PHASE_PLACE, range->context.lane, rows,
			psi_event_clock(range->sort));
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

/* Returns whether the range was a few runs, and so has been dealt with. */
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
	report_placed(range, range->count);
	return true;
}

void psi_sort_range(struct psi_range range)
{
	if (psi_front_is_small(&range) && psi_vet_range(&range)) {
		const size_t front = psi_select_front(&range);

		if (front) {
			report_placed(&range, range.count - front);
			range = psi_range_part(&range, 0, front);
		}
	}
	if (!psi_stopped(range.sort) && !sort_by_runs(&range))
		sort_afresh(&range);
}
