/* Hosts that are lost for good in the middle of a sort. The argument is "pipe" or "tcp". */
#include "cluster.h"
#include "support/records.h"
#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Many chunks for each lane. */
enum { ROWS = 200000 };

/* Only silence is waited out. A login must fit in this too, even on a busy machine. */
enum { SILENCE_MS = 3000 };

static enum route route;

struct outage {
	const char *action;
	bool of_all_hosts;
	bool happened;
	unsigned victim;
	size_t retries; /* whose reason names the victim */
	struct psort_record *input, *rows;
	struct psort_driver *driver;
};

/* Strikes when some rows are in place, at a lane that is about to send, so that it must notice. */
static void observe(const struct psort_event *event, void *context)
{
	struct outage *const outage = context;
	char name[16];

	if (!outage->happened && event->phase == PSORT_PHASE_ENCODE && event->rows_done) {
		outage->happened = true;
		outage->victim = event->worker;
		for (unsigned host = 0; host < HOST_COUNT; host++)
			if (outage->of_all_hosts || host == outage->victim)
				outage->happened &= switch_host(outage->action, host);
	}
	snprintf(name, sizeof name, "host%u", outage->victim + 1);
	if (event->phase == PSORT_PHASE_RETRY && strstr(event->reason, name))
		outage->retries++;
}

static int sort_during(struct outage *outage, uint64_t timeout_ms)
{
	struct psort_options options = ssh_options(route, REMOTE_WORKER);

	options.timeout_ms = timeout_ms;
	options.observe = observe;
	options.observe_context = outage;
	outage->input = random_records(ROWS, 2);
	outage->rows = copy_records(outage->input, ROWS);
	assert_ok(psort_driver_new(&outage->driver, &options));
	return psort_driver_sort(outage->driver, outage->rows, ROWS, &record_order);
}

static void assert_sorts_again(const struct outage *outage)
{
	memcpy(outage->rows, outage->input, ROWS * sizeof *outage->rows);
	assert_ok(psort_driver_sort(outage->driver, outage->rows, ROWS, &record_order));
	assert_true(is_sort_of(outage->rows, outage->input, ROWS));
}

static void assert_others_finish(struct outage *outage, uint64_t timeout_ms)
{
	assert_ok(sort_during(outage, timeout_ms));
	assert_true(outage->happened);
	assert_true(is_sort_of(outage->rows, outage->input, ROWS));
	assert_int_equal(outage->retries, 1);
	/* The lane has moved, so the next sort does not pay for the loss again. */
	assert_sorts_again(outage);
	assert_int_equal(outage->retries, 1);
}

static void the_others_finish_when_a_host_is_killed(void **state)
{
	struct outage *const outage = *state;

	outage->action = "kill";
	assert_others_finish(outage, 0);
}

static void the_others_finish_when_a_host_goes_silent(void **state)
{
	struct outage *const outage = *state;

	outage->action = "silence";
	assert_others_finish(outage, SILENCE_MS);
}

static void losing_every_host_loses_no_row(void **state)
{
	struct outage *const outage = *state;

	outage->action = "kill";
	outage->of_all_hosts = true;
	assert_true(sort_during(outage, 0) < 0);
	assert_non_null(strstr(psort_last_error(), "Connection refused"));
	assert_true(same_rows(outage->rows, outage->input, ROWS));
	for (unsigned host = 0; host < HOST_COUNT; host++)
		assert_true(switch_host("start", host));
	assert_sorts_again(outage);
}

static int set_up(void **state)
{
	for (unsigned host = 0; host < HOST_COUNT; host++)
		if (!switch_host("start", host))
			return -1;
	*state = calloc(1, sizeof(struct outage));
	return *state ? 0 : -1;
}

static int tear_down(void **state)
{
	struct outage *const outage = *state;

	psort_driver_free(outage->driver);
	free(outage->rows);
	free(outage->input);
	free(outage);
	return 0;
}

#define OUTAGE_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		OUTAGE_TEST(the_others_finish_when_a_host_is_killed),
		OUTAGE_TEST(losing_every_host_loses_no_row),
		OUTAGE_TEST(the_others_finish_when_a_host_goes_silent),
	};

	route = argc > 1 && strcmp(argv[1], "tcp") == 0 ? DIAL_BACK : THROUGH_SSH;
	return RUN_TESTS(tests);
}
