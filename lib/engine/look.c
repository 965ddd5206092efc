/*
 * Finds out whether a range is a few long runs, which are cheaper to merge than to sort. A sorted
 * table with some new rows at its end is one example, and a reversed one is another.
 *
 * Most input is not like that, and must not pay for a scan. So eight probes of a dozen rows come
 * first. If enough of them are in order, the lanes compare all neighbouring rows, in tasks. A task
 * finds one run, or the end of one run and the start of another; anything else is disorder. The
 * findings are then joined into stretches:
 *
 *	tasks		| rise | rise | rise, fall | fall | disorder | disorder |
 *	stretches	| rising           | falling      | not sorted          |
 *
 * A falling run is reversed here. Rows that tie in it must keep their order, so the scan notes
 * which neighbours tie.
 *
 * Memory: a bit a row, if a probe falls.
 */
#include "engine/look.h"

#include "engine/reverse.h"
#include "engine/vet.h"
#include "order/prepare.h"

/* Twelve random rows are in order once in 240 million times, yet cost only a few comparisons. */
enum { PROBES = 8, PROBE_ROWS = 12 };

/* A small array has smaller tasks, so that a little disorder does not hide its runs. */
enum { TASKS_MIN = 16 };

/* Vetting a few rows at a time leaves them in L1 for comparing. */
enum { VETTED_ROWS = 64 };

/* LEVEL is RISING | FALLING: rows that all tie can continue a run of either kind. */
enum slope { DISORDER, RISING, FALLING, LEVEL };

struct finding {
	size_t turn; /* the first row of the second run, or 0 */
	enum slope slopes[2];
};

struct look {
	const struct psi_range *range;
	size_t task_pairs;
	size_t tasks;
	struct finding *findings;
	uint64_t *ties;	    /* bit i says that rows i and i + 1 tie, within a falling run */
	size_t most_faults; /* tasks that may find more than one run */
	atomic_size_t faults;
};

/* How many of the rows from first on rise or tie. The first has been vetted. */
static size_t count_rising(const struct psi_range *range, size_t first, size_t count)
{
	size_t done = 1;

	for (size_t step = 0, rising = 0; rising == step && done < count; done += rising) {
		step = range->unvetted ? psi_min(VETTED_ROWS, count - done) : count - done;
		if (!psi_vet_rows(range, first + done, step))
			break;
		rising = psi_count_rising(range->order, psi_range_row(range, first + done - 1),
					  step + 1) -
			 1;
	}
	return done;
}

/* The same for rows that fall or tie. ties may be NULL. */
static size_t count_falling(const struct psi_range *range, size_t first, size_t count,
			    uint64_t *ties)
{
	const size_t last = first + count - 1;
	size_t at = first;

	for (size_t end = at; at == end && at < last;) {
		const size_t start = at;
		uint64_t bits;

		end = psi_min(last, (start | 63) + 1);
		if (!psi_vet_rows(range, start + 1, end - start))
			break;
		at += psi_count_falling(range->order, psi_range_row(range, start), end + 1 - start,
					&bits) -
		      1;
		if (ties)
			ties[start / 64] |= bits << start % 64;
	}
	return at + 1 - first;
}

/* Returns how many of the rows from first on are one run. */
static size_t find_run(const struct psi_range *range, size_t first, size_t count, uint64_t *ties,
		       enum slope *slope)
{
	const unsigned char *const rows = psi_range_row(range, first);
	const size_t rising = psi_vet_rows(range, first, 1) ? count_rising(range, first, count) : 1;

	*slope = RISING;
	if (rising > 1 &&
	    psi_after(&range->order->comparer, psi_range_row(range, first + rising - 1), rows))
		return rising;
	*slope = rising == count ? LEVEL : FALLING;
	if (rising < count)
		return count_falling(range, first, count, ties);
	for (size_t at = first; ties && at + 1 < first + count; at = (at | 63) + 1)
		ties[at / 64] |= UINT64_MAX >> (64 - psi_min(64, first + count - 1 - at))
						       << at % 64;
	return count;
}

/* Returns whether enough probes find runs, and sets whether any of those falls. */
static bool probe(const struct psi_range *range, size_t most_misses, bool *falls)
{
	const size_t count = psi_min(PROBE_ROWS, range->count);
	size_t misses = 0;

	for (size_t i = 0; i < PROBES && misses <= most_misses; i++) {
		const size_t first = psi_share(range->count - count, PROBES - 1, i);
		enum slope slope;

		if (find_run(range, first, count, NULL, &slope) < count)
			misses++;
		else
			*falls |= slope & FALLING;
	}
	return misses <= most_misses && !psi_stopped(range->sort);
}

static void scan_task(void *context, unsigned lane, size_t task)
{
	struct look *const look = context;
	const struct psi_range *const range = look->range;
	struct finding *const finding = &look->findings[task];
	const size_t first = task * look->task_pairs;
	const size_t end = psi_min(first + look->task_pairs + 1, range->count);
	const uint64_t start_ns = psi_event_clock(range->sort);

	if (look->faults > look->most_faults || psi_stopped(range->sort))
		return;

	size_t at = first + find_run(range, first, end - first, look->ties, finding->slopes);

	finding->turn = 0;
	if (at < end) {
		finding->turn = at;
		at += find_run(range, at, end - at, look->ties, finding->slopes + 1);
		look->faults++;
	}
	if (at < end && psi_vet_rows(range, at, end - at))
		*finding = (struct finding){ 0, { DISORDER } };
	psi_report_step(range, PSORT_PHASE_LOOK, lane, end - 1 - first, start_ns);
}

struct list {
	struct psi_stretch *stretches;
	enum slope slopes[PSI_STRETCHES_MAX];
	size_t count;
	size_t most;
};

/*
 * Adds rows of one slope, from this row on, to the list. If joined, that row is also the last of
 * the stretch before, which they may thus continue. Returns false if the list is full.
 */
static bool extend(struct list *list, size_t row, enum slope slope, bool joined)
{
	/* If the last stretch is only this row, which two tasks share, it joins the disorder. */
	list->count -=
		slope == DISORDER && list->count && list->stretches[list->count - 1].first == row;

	enum slope *const last = list->slopes + psi_max(1, list->count) - 1;

	if (list->count && (slope == DISORDER ? *last == DISORDER : joined && *last & slope)) {
		*last &= slope;
		return true;
	}
	if (list->count == list->most)
		return false;
	list->slopes[list->count] = slope;
	list->stretches[list->count++] = (struct psi_stretch){ row, 0, slope != DISORDER };
	return true;
}

static bool list_stretches(const struct look *look, struct list *list)
{
	size_t sorted = 0;

	for (size_t task = 0; task < look->tasks; task++) {
		struct finding finding = look->findings[task];

		/* Without the bits, a run that falls cannot be turned. */
		if (!look->ties && (finding.slopes[0] == FALLING ||
				    (finding.turn && finding.slopes[1] == FALLING)))
			finding = (struct finding){ 0, { DISORDER } };
		if (!extend(list, task * look->task_pairs, finding.slopes[0], true) ||
		    (finding.turn && !extend(list, finding.turn, finding.slopes[1], false)))
			return false;
	}
	for (size_t i = list->count, end = look->range->count; i--;
	     end = list->stretches[i].first) {
		list->stretches[i].count = end - list->stretches[i].first;
		sorted += list->stretches[i].sorted ? list->stretches[i].count : 0;
	}
	return sorted >= look->range->count / 2;
}

size_t psi_look(const struct psi_range *range, struct psi_stretch *stretches, size_t most)
{
	const size_t pairs = range->count - 1;
	struct look look = { .range = range };
	struct list list = { .stretches = stretches, .most = most };
	bool falls = false;

	PSI_ASSERT(range->count);
	if (!pairs || !probe(range, most > 1 ? PROBES / 2 : 0, &falls))
		return 0;
	look.task_pairs =
		psi_min(range->sort->tuning->task_rows, psi_round_up(pairs / TASKS_MIN + 1, 64));
	look.tasks = psi_divide_up(pairs, look.task_pairs);
	look.most_faults = most > 1 ? look.tasks / 2 : 0;
	look.findings = psi_allocate(range->context.allocator, look.tasks, sizeof *look.findings);
	look.ties =
		falls ? psi_allocate(range->context.allocator, pairs / 64 + 1, sizeof *look.ties) :
			NULL;
	if (look.findings)
		psi_range_scan(range, look.tasks, scan_task, &look);
	if (!look.findings || look.faults > look.most_faults || psi_stopped(range->sort) ||
	    !list_stretches(&look, &list))
		list.count = 0;
	for (size_t i = 0; i < list.count; i++)
		if (list.slopes[i] == FALLING)
			psi_reverse_run(range, stretches[i].first, stretches[i].count, look.ties);
	psi_release(look.findings);
	psi_release(look.ties);
	return list.count;
}
