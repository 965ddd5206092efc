/* Stops sorts on a shrunk engine between two tasks or two copies, anywhere, and counts the rows. */
#include "engine/state.h"
#include "executor/context.h"
#include "support/reference.h"
#include "support/shrink.h"
#include "support/table.h"
#include "support/test.h"

#include <errno.h>

enum { TABLES = 70, STOPS = 24 };

void __real_psi_run(const struct psi_context *context, size_t tasks, psi_task_fn *run,
		    void *argument);
void __wrap_psi_run(const struct psi_context *context, size_t tasks, psi_task_fn *run,
		    void *argument);
void *__real_memcpy(void *to, const void *from, size_t bytes);
void *__wrap_memcpy(void *to, const void *from, size_t bytes);
void *__real_memmove(void *to, const void *from, size_t bytes);
void *__wrap_memmove(void *to, const void *from, size_t bytes);

static atomic_size_t steps, last_step;

static void step(void)
{
	if (++steps == last_step)
		stop_engine = true;
}

void *__wrap_memcpy(void *to, const void *from, size_t bytes)
{
	step();
	return __real_memcpy(to, from, bytes);
}

void *__wrap_memmove(void *to, const void *from, size_t bytes)
{
	step();
	return __real_memmove(to, from, bytes);
}

struct task {
	psi_task_fn *run;
	void *context;
};

static void run_task(void *context, unsigned lane, size_t number)
{
	const struct task *const task = context;

	step();
	task->run(task->context, lane, number);
}

void __wrap_psi_run(const struct psi_context *context, size_t tasks, psi_task_fn *run,
		    void *argument)
{
	__real_psi_run(context, tasks, run_task, &(struct task){ run, argument });
}

static int sort_until(const struct table *table, size_t limit, size_t stop_at)
{
	table_reset(table);
	steps = 0;
	last_step = stop_at;
	stop_engine = false;

	const int err = psort_partial_sort(table->rows, table->count, &table->order, limit);

	last_step = 0;
	return err;
}

static void no_stop_loses_a_row(void **state)
{
	size_t stopped = 0;

	(void)state;
	for (uint64_t seed = 0; seed < cases(TABLES); seed++) {
		uint64_t random = ~seed;
		struct table *const table = table_new(seed, 300 + random_below(&random, 900), true);
		const size_t limit = seed % 8 ? table->count : 5;

		shrink_engine(seed, 1 + (unsigned)seed % 3);
		assert_ok(sort_until(table, limit, 0));
		for (size_t i = 0, all = steps; i < STOPS; i++) {
			const int err =
				sort_until(table, limit, 1 + random_below(&random, all + 1));

			table_expect(table, !err || err == -ECANCELED, "the result of a stop");
			table_expect_sorted(table, err ? 0 : limit, "a stopped sort");
			stopped += err != 0;
		}
		table_free(table);
	}
	assert_true(stopped > cases(TABLES) * STOPS / 2);
	restore_engine();
}

static void count_event(const struct psort_event *event, void *counts)
{
	((size_t *)counts)[event->worker]++;
}

/* A driver's next job has the same lanes, and would show what they still held as its own. */
static void a_stopped_sort_leaves_no_event_behind(void **state)
{
	enum { LANES = 3 };
	size_t counts[LANES] = { 0 };
	struct psi_workspace workspace = { 0 };
	struct psi_observer observer = { count_event, counts, PTHREAD_MUTEX_INITIALIZER };
	const struct psi_setting setting = { { .observer = &observer, .lanes = LANES },
					     &workspace };
	struct psi_sort sort;

	(void)state;
	assert_int_equal(psi_workspace_widen(&workspace, NULL, LANES), LANES);
	psi_sort_begin(&sort, &setting, 1);
	for (unsigned lane = 0; lane < LANES; lane++)
		psi_report(&sort, (struct psort_event){ .phase = PSORT_PHASE_SPLIT,
							.worker = lane,
							.start_ns = 1,
							.end_ns = 2 });
	*sort.setting.context.stop = true;
	assert_int_equal(psi_sort_end(&sort), -ECANCELED);
	for (unsigned lane = 0; lane < LANES; lane++)
		assert_int_equal(counts[lane], 1);
	psi_workspace_free(&workspace);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_stop_loses_a_row),
		cmocka_unit_test(a_stopped_sort_leaves_no_event_behind),
	};

	return RUN_TESTS(tests);
}
