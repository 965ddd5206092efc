/* Keeps a sort's lanes, its first failure and its events. */
#include "engine/state.h"

#include "os/machine.h"

#include <errno.h>

/* Lanes hold their events back for at most this long, so that they rarely meet at the lock. */
enum { HOLD_NS = 10 * 1000 * 1000 };

/*
 * Starting and joining a thread costs more than waking one. So a sort makes a pool of its own only
 * if it has the rows for this many lanes (see the benchmark lanes).
 */
enum { START_MIN_LANES = 6 };

void psi_sort_begin(struct psi_sort *sort, const struct psi_setting *setting, size_t rows_total)
{
	const bool kept = setting->workspace && !atomic_exchange(&setting->workspace->taken, true);

	sort->setting = *setting;
	if (!kept) {
		/* The events, which come last, need no clearing. */
		memset(&sort->own_workspace, 0, offsetof(struct psi_workspace, first.events));
		sort->setting.workspace = &sort->own_workspace;
	}
	if (!setting->context.stop)
		sort->setting.context.stop = &sort->own_stop;
	sort->tuning = setting->tuning;
	if (!sort->tuning)
		sort->tuning = kept ? &psi_usual_tuning : &psi_one_sort_tuning;
	sort->own_pool = NULL;
	atomic_init(&sort->own_stop, false);
	atomic_init(&sort->failed, false);
	sort->rows_total = rows_total;
	sort->rows_done = 0;
	/* A thread that was cancelled would leave rows in buffers, and helpers on its stack. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &sort->cancel_state);
}

static void show_events(struct psi_sort *sort, struct psi_lane *lane)
{
	psi_observe(sort->setting.context.observer, lane->events, lane->event_count,
		    &sort->rows_done);
	lane->event_count = 0;
}

void psi_show_held_events(struct psi_sort *sort)
{
	struct psi_workspace *const workspace = sort->setting.workspace;

	for (unsigned i = 0; sort->setting.context.observer && i <= workspace->helper_count; i++)
		show_events(sort, psi_workspace_lane(workspace, i));
}

int psi_sort_end(struct psi_sort *sort)
{
	psi_show_held_events(sort);
	psi_pool_free(sort->own_pool);
	if (sort->setting.workspace == &sort->own_workspace)
		psi_workspace_free(&sort->own_workspace);
	else
		sort->setting.workspace->taken = false;
	pthread_setcancelstate(sort->cancel_state, NULL);
	if (sort->failed)
		return psi_result_restore(&sort->failure);
	return psi_stopped(sort) ? psi_fail(-ECANCELED, "the job was cancelled") : 0;
}

/* Without memory for a pool, one lane does all. */
static void take_default_lanes(struct psi_sort *sort)
{
	struct psi_context *const context = &sort->setting.context;
	const unsigned lanes = psi_default_lanes();

	if (lanes > 1)
		sort->own_pool =
			psi_pool_new(context->allocator, (struct psi_lender){ 0 }, lanes - 1);
	context->pool = sort->own_pool;
	context->lanes = context->pool ? lanes : 1;
}

struct psi_context psi_sort_context(struct psi_sort *sort, size_t rows)
{
	const size_t wanted = rows / sort->tuning->lane_rows;

	if (wanted >= START_MIN_LANES && !sort->setting.context.lanes)
		take_default_lanes(sort);

	struct psi_context context = sort->setting.context;

	context.lanes = psi_workspace_widen(sort->setting.workspace, context.allocator,
					    (unsigned)psi_max(1, psi_min(wanted, context.lanes)));
	return context;
}

bool psi_stop_on(struct psi_sort *sort, int err)
{
	if (err && !atomic_exchange(&sort->failed, true))
		psi_result_save(&sort->failure, err);
	if (err)
		*sort->setting.context.stop = true;
	return err;
}

void psi_report(struct psi_sort *sort, struct psort_event event)
{
	if (!sort->setting.context.observer)
		return;

	struct psi_lane *const lane = psi_lane_of(sort, event.worker);

	event.end_ns = event.end_ns ? event.end_ns : psi_now_ns();
	event.context = sort->setting.job_context;
	event.rows_total = sort->rows_total;
	lane->events[lane->event_count++] = event;
	/* The text of a reason is gone when this returns, so such an event cannot wait. */
	if (lane->event_count == PSI_HELD_EVENTS || event.reason ||
	    event.end_ns > lane->events->start_ns + HOLD_NS)
		show_events(sort, lane);
}

/* A host may forbid getrandom. With PSORT_ONE_THREAD even the clock may be out of bounds. */
uint64_t psi_secret_seed(const struct psi_sort *sort)
{
	static atomic_uint calls;
	const uint64_t now = sort->setting.context.lanes == 1 ? calls++ : psi_now_ns();

	return psi_scramble(psi_scramble((uintptr_t)&now) + now);
}
