/* Keeps a sort's lanes, its first failure and its events. */
#include "engine/state.h"

#include "os/machine.h"

#include <errno.h>

/* Lanes hold their events back for at most this long, so that they rarely meet at the lock. */
enum { HOLD_NS = 10 * 1000 * 1000 };

void psi_sort_begin(struct psi_sort *sort, const struct psi_setting *setting, size_t rows_total)
{
	sort->setting = *setting;
	sort->own_workspace = (struct psi_workspace){ 0 };
	if (!setting->workspace)
		sort->setting.workspace = &sort->own_workspace;
	if (!setting->stop)
		sort->setting.stop = &sort->own_stop;
	if (!setting->lanes_max)
		sort->setting.lanes_max = PSI_LANES_MAX;
	if (setting->one_thread) {
		sort->setting.lanes_max = 1;
		sort->kept_to_malloc = psi_keep_to_malloc(true);
	}
	sort->tuning = setting->tuning;
	if (!sort->tuning)
		sort->tuning = setting->workspace ? &psi_usual_tuning : &psi_one_sort_tuning;
	atomic_init(&sort->own_stop, false);
	atomic_init(&sort->failed, false);
	pthread_mutex_init(&sort->observer_lock, NULL);
	sort->rows_total = rows_total;
	sort->rows_done = 0;
	/* A thread that was cancelled would leave rows in buffers, and lanes on its stack. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &sort->cancel_state);
}

static void show_events(struct psi_sort *sort, struct psi_lane *lane)
{
	const struct psi_observer *const observer = &sort->setting.observer;

	pthread_mutex_lock(&sort->observer_lock);
	for (struct psort_event *event = lane->events; event < lane->events + lane->event_count;
	     event++) {
		if (event->phase == PSORT_PHASE_PLACE)
			sort->rows_done += event->rows;
		event->size = sizeof *event;
		event->context = observer->job_context;
		event->rows_total = sort->rows_total;
		event->rows_done = sort->rows_done;
		observer->observe(event, observer->context);
	}
	pthread_mutex_unlock(&sort->observer_lock);
	lane->event_count = 0;
}

static void show_held_events(struct psi_sort *sort, unsigned lanes)
{
	for (unsigned i = 0; sort->setting.observer.observe && i < lanes; i++)
		show_events(sort, &sort->setting.workspace->lanes[i]);
}

int psi_sort_end(struct psi_sort *sort)
{
	show_held_events(sort, sort->setting.workspace->lane_count);
	pthread_mutex_destroy(&sort->observer_lock);
	psi_workspace_free(&sort->own_workspace);
	if (sort->setting.one_thread)
		psi_keep_to_malloc(sort->kept_to_malloc);
	pthread_setcancelstate(sort->cancel_state, NULL);
	if (sort->failed)
		return psi_result_restore(&sort->failure);
	return psi_stopped(sort) ? psi_fail(-ECANCELED, "the job was cancelled") : 0;
}

struct psi_team psi_sort_team(struct psi_sort *sort, size_t rows)
{
	struct psi_workspace *const workspace = sort->setting.workspace;
	const size_t wanted =
		psi_min(sort->setting.lanes_max, psi_max(1, rows / sort->tuning->lane_rows));

	/* A thread that cannot start is no failure: the lanes that did start do its share. */
	if (!workspace->lanes)
		psi_workspace_start(
			workspace, wanted > 1 ? (unsigned)psi_min(wanted, psi_default_lanes()) : 1);
	return (struct psi_team){ .pool = workspace->pool,
				  .lanes = (unsigned)psi_min(wanted,
							     psi_pool_lanes(workspace->pool)),
				  .stop = sort->setting.stop,
				  .touched = workspace->touched };
}

bool psi_stop_on(struct psi_sort *sort, int err)
{
	if (err && !atomic_exchange(&sort->failed, true))
		psi_result_save(&sort->failure, err);
	if (err)
		*sort->setting.stop = true;
	return err;
}

void psi_report(struct psi_sort *sort, struct psort_event event)
{
	if (!sort->setting.observer.observe)
		return;

	struct psi_lane *const lane = &sort->setting.workspace->lanes[event.worker];

	event.end_ns = event.end_ns ? event.end_ns : psi_now_ns();
	lane->events[lane->event_count++] = event;
	/* A reason is only lent. */
	if (lane->event_count == PSI_HELD_EVENTS || event.reason ||
	    event.end_ns > lane->events->start_ns + HOLD_NS)
		show_events(sort, lane);
}

static void report_rows(const struct psi_range *range, struct psort_event event)
{
	if (event.phase != PSORT_PHASE_PLACE || !(range->provisional || psi_stopped(range->sort)))
		psi_report(range->sort, event);
}

void psi_report_step(const struct psi_range *range, enum psort_phase phase, unsigned lane,
		     size_t rows, uint64_t start_ns)
{
	if (range->sort->setting.observer.observe)
		report_rows(range, (struct psort_event){ .phase = phase,
							 .worker = lane,
							 .chunk = PSORT_NO_CHUNK,
							 .rows = rows,
							 .start_ns = start_ns });
}

void psi_report_chunk(const struct psi_range *range, enum psort_phase phase, uint64_t start_ns)
{
	if (range->sort->setting.observer.observe)
		report_rows(range,
			    (struct psort_event){ .phase = phase,
						  .worker = range->team.lane,
						  .chunk = range->provisional ? PSORT_NO_CHUNK :
										range->rank,
						  .rows = range->count,
						  .start_ns = start_ns });
}

void psi_range_run(const struct psi_range *range, size_t tasks, psi_task_fn *run, void *context)
{
	psi_team_run(&range->team, tasks, run, context);
	if (!range->inner)
		show_held_events(range->sort, range->team.lanes);
}

struct psi_range psi_range_part(const struct psi_range *range, size_t first, size_t count)
{
	const size_t share = psi_divide_up(count, psi_divide_up(range->count, range->team.lanes));
	struct psi_range part = *range;

	part.rows = psi_range_row(range, first);
	part.count = count;
	part.rank += first;
	part.team.lanes = (unsigned)psi_min(
		range->team.lanes,
		psi_max(psi_max(1, share), count / range->sort->tuning->lane_rows));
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

/* A host may forbid getrandom, and on some machines even the clock is a system call. */
uint64_t psi_secret_seed(const struct psi_sort *sort)
{
	static atomic_uint calls;
	const uint64_t now = sort->setting.one_thread ? calls++ : psi_now_ns();

	return psi_scramble(psi_scramble((uintptr_t)&now) + now);
}
