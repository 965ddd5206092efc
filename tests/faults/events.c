/* What an observer is told, and cancelling from it at every event in turn. */
#include "faults/harness.h"

#define BIT(phase) (1U << PSORT_PHASE_##phase)

enum { WORKERS = 2 };

static struct psort_job *job;

static struct log {
	size_t rows_total;
	size_t rows_done;
	size_t cancel_at;
	size_t events;
	unsigned phases;
	size_t bytes[PSORT_PHASE_RETRY + 1];
	size_t rows[PSORT_PHASE_RETRY + 1];
	uint64_t submitted_ns;
} seen;

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* It takes no lock, so TSan would see two threads in it at once, or a call after the job's end. */
static void observe(const struct psort_event *event, void *context)
{
	assert_ptr_equal(context, &seen);
	assert_ptr_equal(event->context, &job);
	assert_int_equal(event->size, sizeof *event);
	assert_in_range(event->phase, PSORT_PHASE_LOOK, PSORT_PHASE_RETRY);
	assert_in_range(event->worker, 0, WORKERS - 1);
	assert_in_range(event->start_ns, seen.submitted_ns, event->end_ns);
	assert_true(event->end_ns <= now_ns());
	assert_int_equal(event->rows_total, seen.rows_total);
	assert_in_range(event->rows_done, seen.rows_done, seen.rows_total);
	assert_true(event->chunk == PSORT_NO_CHUNK ||
		    event->chunk + event->rows <= seen.rows_total);
	assert_false(is_readable(psort_job_fd(job), 0));
	seen.rows_done = event->rows_done;
	seen.phases |= 1U << event->phase;
	seen.bytes[event->phase] += event->bytes;
	seen.rows[event->phase] += event->rows;
	if (++seen.events == seen.cancel_at)
		psort_job_cancel(job);
}

static struct psort_driver *start_observed(void)
{
	struct psort_options options = options_for(WORKERS);

	options.observe = observe;
	options.observe_context = &seen;
	options.io_bytes = options.transport ? 20000 : 0;
	return start_driver(options);
}

static int run(struct psort_driver *driver, struct psort_request request, size_t cancel_at)
{
	request.size = sizeof request;
	request.context = &job;
	seen = (struct log){ .rows_total = request.count,
			     .cancel_at = cancel_at,
			     .submitted_ns = now_ns() };
	assert_ok(psort_driver_submit(driver, &request, &job));

	const int err = psort_job_wait(job);

	psort_job_free(job);
	if (!err)
		assert_int_equal(seen.rows_done, request.count);
	return err;
}

static struct psort_request request_for(const struct sample *sample)
{
	return (struct psort_request){ .rows = sample->rows,
				       .count = sample->count,
				       .order = &record_order };
}

static void every_phase_is_reported(void)
{
	const unsigned remote =
		BIT(ENCODE) | BIT(SEND) | BIT(WORKER_SORT) | BIT(RECEIVE) | BIT(RETRY);
	struct psort_driver *const driver = start_observed();
	const struct sample sample = new_sample(MANY_ROWS);

	kill_children();
	assert_ok(run(driver, request_for(&sample), 0));
	assert_int_equal(seen.phases,
			 BIT(SPLIT) | BIT(PLACE) | (medium == THREADS ? BIT(SORT) : remote));
	assert_int_equal(seen.rows[PSORT_PHASE_PLACE], MANY_ROWS);
	assert_ok(run(driver, request_for(&sample), 0));
	assert_int_equal(seen.phases, BIT(LOOK) | BIT(PLACE));
	psort_driver_free(driver);
	free_sample(&sample);
}

static void bytes_add_up(void)
{
	struct psort_driver *const driver = start_observed();
	const struct sample sample = new_sample(2000);

	assert_ok(run(driver, request_for(&sample), 0));
	assert_int_equal(seen.bytes[PSORT_PHASE_ENCODE], 32 * sample.count);
	assert_int_equal(seen.bytes[PSORT_PHASE_SEND], 32 * sample.count);
	assert_int_equal(seen.bytes[PSORT_PHASE_RECEIVE], 4 * sample.count);
	assert_int_equal(seen.rows[PSORT_PHASE_WORKER_SORT], sample.count);
	psort_driver_free(driver);
	free_sample(&sample);
}

static void rows_done_reaches_the_total_in_every_kind_of_job(void)
{
	static const size_t counts[] = { 1, 2, 100, 3000, MANY_ROWS }, limits[] = { 0, 1, 2500 };
	static size_t indices[MANY_ROWS];
	struct psort_driver *const driver = start_observed();

	for (size_t i = 0; i < COUNT(counts); i++) {
		const struct sample sample = new_sample(counts[i]);
		struct psort_request request = request_for(&sample);

		for (size_t kind = 0; kind < 2 * COUNT(limits); kind++) {
			request.limit = limits[kind / 2];
			request.indices = kind % 2 ? indices : NULL;
			reset_sample(&sample);
			assert_ok(run(driver, request, 0));
		}
		free_sample(&sample);
	}
	psort_driver_free(driver);
}

static void cancelling_at_any_event_loses_no_row(void)
{
	const size_t step = SANITIZED && !in_full() ? 7 : 1;
	struct psort_driver *const driver = start_observed();
	const struct sample sample = new_sample(MANY_ROWS);
	size_t at = 1;

	for (int err; (err = run(driver, request_for(&sample), at)); at += step) {
		assert_int_equal(err, -ECANCELED);
		assert_no_row_lost(&sample);
		reset_sample(&sample);
	}
	assert_true(at > 8);
	assert_sorted(&sample);
	psort_driver_free(driver);
	free_sample(&sample);
}

/* Distinct numbers of both signs, which the sort maps to words in place and must map back. */
static void cancel_numbers(struct psort_driver *driver, size_t stride)
{
	enum { NUMBERS = 50000 };
	static const struct psort_key key = { PSORT_FLOAT, 0, 0, sizeof(double) };
	static const struct psort_order order = { sizeof(double), &key, 1 };
	static double numbers[NUMBERS];
	static bool present[NUMBERS];
	const struct psort_request request = { .rows = numbers, .count = NUMBERS, .order = &order };
	int err = -ECANCELED;

	for (size_t at = 1; err; at += SANITIZED && !in_full() ? 5 : 1) {
		for (size_t i = 0; i < NUMBERS; i++)
			numbers[i] = (double)((i + 1) * stride % NUMBERS) - 1000;
		err = run(driver, request, at);
		assert_true(!err || err == -ECANCELED);
		memset(present, 0, sizeof present);
		for (size_t i = 0; i < NUMBERS; i++) {
			const size_t rank = (size_t)(numbers[i] + 1000);

			if (rank >= NUMBERS || numbers[i] != (double)rank - 1000 || present[rank] ||
			    (!err && rank != i))
				fail_msg("number %zu is wrong after a cancel at event %zu", i, at);
			present[rank] = true;
		}
	}
}

static void cancelling_at_any_event_loses_no_number(void)
{
	struct psort_driver *const driver = start_observed();

	cancel_numbers(driver, 7919);
	cancel_numbers(driver, 49999); /* descending */
	psort_driver_free(driver);
}

int main(int argc, char **argv)
{
	static const struct test tests[] = {
		TEST(every_phase_is_reported, ALL),
		TEST(bytes_add_up, PIPE | SHM),
		TEST(rows_done_reaches_the_total_in_every_kind_of_job, THREADS | SHM),
		TEST(cancelling_at_any_event_loses_no_row, THREADS | PIPE | SHM),
		TEST(cancelling_at_any_event_loses_no_number, THREADS),
	};

	(void)argc;
	return run_isolated(tests, COUNT(tests), argv);
}
