/* Runs an attempt under one plan after another. */
#include "faults/failing.h"

struct sample sample;

bool holds(struct holdings before)
{
	return holdings().blocks == before.blocks && holdings().mapped_bytes == before.mapped_bytes;
}

/* Most calls are the same read or poll. */
long io_step(long usual)
{
	return in_full() ? 0 : is_brief() ? 6 * usual + 1 : usual;
}

void check(int err)
{
	inject_switch(false);
	if (err) {
		assert_true(err < 0 && *psort_last_error());
		assert_no_row_lost(&sample);
	} else {
		assert_sorted(&sample);
	}
	inject_switch(true);
}

bool run_once(int (*attempt)(void), struct plan plan)
{
	const struct census census = take_census();
	const struct holdings before = holdings();

	reset_sample(&sample);
	inject(plan);

	const int err = attempt();

	inject_switch(false);
	if (!holds(before) || (err && !injected()))
		fail_msg("call %ld (%s) leaked, or failed for no cause: %s", plan.at,
			 injected() ? injected() : "none", psort_last_error());
	assert_census(census);
	return injected();
}

/* Late in a long attempt the same calls come round again and again, so they are only sampled. */
static long next_to_fail(long call)
{
	if (in_full())
		return call + 1;
	return call + 1 + (is_brief() ? call / 16 : call / 256);
}

void torture(int (*attempt)(void), size_t rows, long step)
{
	struct plan plan = { .io_step = io_step(step) };
	long runs = 0;

	sample = new_sample(rows);
	for (int lasting = 0; lasting < 2; lasting++)
		for (plan.lasting = lasting, plan.at = 1; run_once(attempt, plan);
		     plan.at = next_to_fail(plan.at))
			runs++;
	printf("# %ld runs with a failure\n", runs);
	assert_true(runs >= 2);
	free_sample(&sample);
}
