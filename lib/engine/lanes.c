/* Spreads a sort's tasks over lanes, and collects their failures and events. */
#include "engine/sort.h"
#include "os/cpu.h"

#include <errno.h>
#include <stdlib.h>

/* A lane needs this many rows to repay its wake-ups (tests/bench, "break-even"). */
enum { LANE_MIN_ROWS = 1 << 13 };

/* Moving this many bytes costs about as much as sorting a row. */
enum { ROW_COST_BYTES = 128 };

/* Enough that a lane which wakes late, or is slowed, holds the others up only briefly. */
enum { STRIPES_PER_LANE = 4 };

int psi_workspace_start(struct psi_workspace *workspace, unsigned lanes)
{
	workspace->lane_words = psi_allocate(lanes, sizeof *workspace->lane_words);
	if (!workspace->lane_words)
		return -ENOMEM;
	workspace->lane_count = lanes;
	return psi_pool_new(&workspace->pool, lanes);
}

void psi_workspace_free(struct psi_workspace *workspace)
{
	psi_pool_free(workspace->pool);
	for (unsigned i = 0; i < workspace->lane_count; i++)
		psi_buffer_free(&workspace->lane_words[i]);
	free(workspace->lane_words);
	psi_buffer_free(&workspace->scratch);
	psi_buffer_free(&workspace->buckets);
}

size_t psi_lanes_wanted(size_t count, size_t row_size)
{
	return psi_max(1, count * (1 + row_size / ROW_COST_BYTES) / LANE_MIN_ROWS);
}

unsigned psi_workspace_lanes(struct psi_workspace *workspace, size_t wanted)
{
	/* A thread that cannot start is no failure: the lanes that did start do its share. */
	if (!workspace->lane_words)
		psi_workspace_start(workspace,
				    wanted > 1 ? (unsigned)psi_min(wanted, psi_cpu_count()) : 1);
	return (unsigned)psi_min(wanted, psi_pool_lanes(workspace->pool));
}

struct tasks {
	atomic_size_t next;
	size_t count;
	psi_task_fn *run;
	void *context;
};

static void take_tasks(void *context, unsigned lane)
{
	struct tasks *const tasks = context;

	for (size_t task; (task = tasks->next++) < tasks->count;)
		tasks->run(tasks->context, lane, task);
}

void psi_run_tasks(struct psi_pool *pool, unsigned lanes, size_t count, psi_task_fn *run,
		   void *context)
{
	struct tasks tasks = { 0, count, run, context };

	psi_pool_run(pool, (unsigned)psi_min(lanes, count), take_tasks, &tasks);
}

void psi_range_run(const struct psi_range *range, size_t tasks, psi_task_fn *run, void *context)
{
	if (range->lanes > 1)
		psi_run_tasks(range->sort->workspace->pool, range->lanes, tasks, run, context);
	else
		for (size_t task = 0; task < tasks; task++)
			run(context, range->lane, task);
}

size_t psi_stripe_count(const struct psi_range *range)
{
	const size_t most = psi_lanes_wanted(range->count, range->sort->order.row_size);

	return psi_min(range->count,
		       range->lanes > 1 ? psi_min(most, (size_t)range->lanes * STRIPES_PER_LANE) :
					  1);
}

bool psi_stop_on(struct psi_sort *sort, int err)
{
	if (err && !atomic_exchange(&sort->failed, true))
		psi_result_save(&sort->failure, err);
	return err;
}

bool psi_stopped(const struct psi_sort *sort)
{
	return sort->failed || psi_cancelled(sort);
}

const struct psi_order *psi_sort_order(const struct psi_sort *sort)
{
	return &sort->order;
}

uint64_t psi_event_clock(const struct psi_sort *sort)
{
	return sort->request->observer.observe ? psi_now_ns() : 0;
}

void psi_report(struct psi_sort *sort, struct psort_event event)
{
	const struct psi_observer *const observer = &sort->request->observer;

	if (!observer->observe)
		return;
	event.size = sizeof event;
	event.end_ns = event.end_ns ? event.end_ns : psi_now_ns();
	event.context = observer->job_context;
	event.rows_total = sort->request->count;
	pthread_mutex_lock(&sort->observer_lock);
	if (event.phase == PSORT_PHASE_PLACE)
		sort->rows_done += event.rows;
	event.rows_done = sort->rows_done;
	observer->observe(&event, observer->context);
	pthread_mutex_unlock(&sort->observer_lock);
}

void psi_report_step(struct psi_sort *sort, enum psort_phase phase, unsigned lane, size_t rows,
		     uint64_t start_ns)
{
	if (sort->request->observer.observe)
		psi_report(sort, (struct psort_event){ .phase = phase,
						       .worker = lane,
						       .chunk = PSORT_NO_CHUNK,
						       .rows = rows,
						       .start_ns = start_ns });
}
