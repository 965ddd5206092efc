/* Cuts ranges into parts, runs tasks on them, and reports their progress. */
#include "engine/range.h"

static void report_rows(const struct psi_range *range, struct psort_event event)
{
	if (event.phase != PSORT_PHASE_PLACE || !(range->provisional || psi_stopped(range->sort)))
		psi_report(range->sort, event);
}

void psi_report_step(const struct psi_range *range, enum psort_phase phase, unsigned lane,
		     size_t rows, uint64_t start_ns)
{
	if (range->sort->setting.context.observer)
		report_rows(range, (struct psort_event){ .phase = phase,
							 .worker = lane,
							 .chunk = PSORT_NO_CHUNK,
							 .rows = rows,
							 .start_ns = start_ns });
}

void psi_report_placed(const struct psi_range *range, size_t rows)
{
	psi_report_step(range, PSORT_PHASE_PLACE, range->context.lane, rows,
			psi_event_clock(range->sort));
}

void psi_report_chunk(const struct psi_range *range, enum psort_phase phase, uint64_t start_ns)
{
	if (range->sort->setting.context.observer)
		report_rows(range,
			    (struct psort_event){ .phase = phase,
						  .worker = range->context.lane,
						  .chunk = range->provisional ? PSORT_NO_CHUNK :
										range->rank,
						  .rows = range->count,
						  .start_ns = start_ns });
}

void psi_range_run(const struct psi_range *range, size_t tasks, psi_task_fn *run, void *context)
{
	psi_run(&range->context, tasks, run, context);
	if (!range->inner)
		psi_show_held_events(range->sort);
}

void psi_range_scan(const struct psi_range *range, size_t tasks, psi_task_fn *run, void *context)
{
	psi_run_short(&range->context, tasks, run, context);
	if (!range->inner)
		psi_show_held_events(range->sort);
}

static struct psi_range rows_of(const struct psi_range *range, size_t first, size_t count)
{
	struct psi_range part = *range;

	PSI_ASSERT(first <= range->count && count <= range->count - first);
	part.rows = psi_range_row(range, first);
	part.count = count;
	part.rank += first;
	return part;
}

struct psi_range psi_range_part(const struct psi_range *range, size_t first, size_t count)
{
	const size_t share =
		psi_divide_up(count, psi_divide_up(range->count, range->context.lanes));
	struct psi_range part = rows_of(range, first, count);

	part.context.lanes = (unsigned)psi_min(
		range->context.lanes,
		psi_max(psi_max(1, share), count / range->sort->tuning->lane_rows));
	return part;
}

struct psi_range psi_range_for_lane(const struct psi_range *range, size_t first, size_t count,
				    unsigned lane)
{
	struct psi_range part = rows_of(range, first, count);

	part.context = psi_alone(range->context, lane);
	part.inner = true;
	return part;
}

bool psi_order_matters(const struct psi_range *range, size_t first, size_t count)
{
	const struct psi_ranks *const ranks = range->ranks;

	first += range->rank;
	return count > 1 &&
	       (!ranks || (first < ranks->end && first + count > ranks->first &&
			   (!ranks->next_cut || ranks->next_cut(ranks, first) < first + count)));
}
