/* Jobs: their descriptor, order and lifetimes, cancelling, and calls from callbacks. */
#include "driver/driver.h"
#include "faults/harness.h"

#include <fcntl.h>
#include <semaphore.h>

static struct psort_driver *driver;
static struct psort_job *job, *queued;
static struct sample sample, other;

/* Holds the first job at its first event, so that the test knows it to be running. */
static struct {
	sem_t reached;
	sem_t opened;
	bool passed;
	void (*then)(void);
} gate;

static void pass_gate(const struct psort_event *event, void *context)
{
	(void)event;
	(void)context;
	if (gate.passed)
		return;
	gate.passed = true;
	sem_post(&gate.reached);
	sem_wait(&gate.opened);
	if (gate.then)
		gate.then();
}

/* Leaves job running, and queued behind it. */
static void set_up(void)
{
	struct psort_options options = options_for(2);

	options.observe = pass_gate;
	sem_init(&gate.reached, 0, 0);
	sem_init(&gate.opened, 0, 0);
	driver = start_driver(options);
	sample = new_sample(MANY_ROWS);
	other = new_sample(FEW_ROWS);
	job = submit_sample(driver, &sample);
	sem_wait(&gate.reached);
	queued = submit_sample(driver, &other);
}

static void open_gate(void (*then)(void))
{
	gate.then = then;
	sem_post(&gate.opened);
}

static void tear_down(void)
{
	psort_job_free(job);
	psort_job_free(queued);
	psort_driver_free(driver);
	assert_no_row_lost(&sample);
	assert_no_row_lost(&other);
	free_sample(&sample);
	free_sample(&other);
}

static void the_descriptor_is_readable_from_the_end_on(void)
{
	uint64_t value;

	set_up();

	const int fd = psort_job_fd(job);

	assert_int_equal(psort_job_fd(job), fd);
	assert_int_equal(fcntl(fd, F_GETFD), FD_CLOEXEC);
	assert_false(is_readable(fd, 0));
	open_gate(NULL);
	assert_true(is_readable(fd, -1));
	assert_int_equal(read(fd, &value, sizeof value), USES_LINUX ? sizeof value : 0);
	assert_sorted(&sample);
	assert_true(is_readable(fd, 0));
	assert_ok(psort_job_wait(queued));
	assert_true(is_readable(psort_job_fd(queued), 0));
	tear_down();
}

static void jobs_end_in_order_and_keep_their_result(void)
{
	set_up();
	open_gate(NULL);
	assert_sorts(driver, FEW_ROWS);
	assert_true(is_readable(psort_job_fd(job), 0) && is_readable(psort_job_fd(queued), 0));
	psort_job_cancel(job);
	assert_ok(psort_job_wait(job));
	assert_ok(psort_job_wait(job));
	assert_sorted(&sample);
	assert_sorted(&other);
	tear_down();
}

static void a_queued_job_is_cancelled_at_once(void)
{
	set_up();
	assert_int_equal(psort_job_wait(NULL), -EINVAL);
	psort_job_cancel(queued);
	assert_message("NULL");
	assert_true(is_readable(psort_job_fd(queued), 0));
	assert_int_equal(psort_job_wait(queued), -ECANCELED);
	assert_message("cancelled");
	assert_memory_equal(other.rows, other.input, FEW_ROWS * sizeof *other.rows);
	open_gate(NULL);
	assert_ok(psort_job_wait(job));
	tear_down();
}

static void cancelling_a_running_job_spares_the_next(void)
{
	set_up();
	psort_job_cancel(job);
	psort_job_cancel(job);
	open_gate(NULL);
	assert_int_equal(psort_job_wait(job), -ECANCELED);
	assert_ok(psort_job_wait(queued));
	assert_sorted(&other);
	tear_down();
}

static void *open_once_closing(void *context)
{
	(void)context;
	assert_int_equal(psort_job_wait(queued), -ECANCELED);
	assert_message("cancelled");
	/* The running job keeps the driver alive for this call. */
	assert_int_equal(sort_sample(driver, &other), -ECANCELED);
	assert_message("being freed");
	open_gate(NULL);
	return NULL;
}

static void handles_outlive_their_driver(void)
{
	set_up();

	const pthread_t thread = start_thread(open_once_closing, NULL);

	psort_driver_free(driver);
	pthread_join(thread, NULL);
	driver = NULL;
	assert_int_equal(list_children(NULL), 0);
	assert_true(is_readable(psort_job_fd(job), 0));
	psort_job_cancel(job);
	assert_int_equal(psort_job_wait(job), -ECANCELED);
	tear_down();
}

static void submitting_copies_request_order_and_keys(void)
{
	static size_t indices[FEW_ROWS];
	const struct sample third = new_sample(FEW_ROWS);
	struct psort_key key = *record_order.keys;
	struct psort_order order = { sizeof(struct psort_record), &key, 1 };
	struct psort_request request = { sizeof request, third.input, FEW_ROWS, &order, indices };
	struct psort_job *last;

	set_up();
	assert_ok(psort_driver_submit(driver, &request, &last));
	explicit_bzero(&key, sizeof key);
	explicit_bzero(&order, sizeof order);
	explicit_bzero(&request, sizeof request);
	open_gate(NULL);
	assert_ok(psort_job_wait(last));
	for (size_t i = 0; i < FEW_ROWS; i++)
		third.rows[i] = third.input[indices[i]];
	assert_sorted(&third);
	psort_job_free(last);
	free_sample(&third);
	tear_down();
}

static void try_to_wait(void)
{
	assert_int_equal(psort_job_wait(job), -EDEADLK);
	assert_int_equal(psort_job_wait(queued), -EDEADLK);
	assert_int_equal(sort_sample(driver, &other), -EDEADLK);
	psort_driver_free(driver);
	psort_job_free(queued);
	queued = submit_sample(driver, &other);
}

static void a_callback_cannot_wait_but_may_submit(void)
{
	set_up();
	open_gate(try_to_wait);
	assert_ok(psort_job_wait(job));
	assert_ok(psort_job_wait(queued));
	assert_sorted(&other);
	tear_down();
}

static void free_own_job(void)
{
	psort_job_free(job);
	job = NULL;
}

static void a_callback_may_free_its_own_job(void)
{
	const long blocks = holdings().blocks;

	set_up();
	assert_true(psort_job_fd(job) > 2);
	open_gate(free_own_job);
	assert_ok(psort_job_wait(queued));
	assert_null(job);
	tear_down();
	assert_int_equal(holdings().blocks, blocks);
}

static atomic_int lanes_seen;

static int compare_and_wait(const void *a, const void *b, void *context)
{
	static _Thread_local bool tried;

	(void)context;
	if (!tried) {
		tried = true;
		assert_int_equal(psort_driver_sort(driver, NULL, 0, &record_order), -EDEADLK);
		lanes_seen++;
	}
	return psort_compare(a, b, &record_order);
}

static void a_comparator_cannot_wait_on_any_lane(void)
{
	const struct psort_order order = { .row_size = sizeof(struct psort_record),
					   .compare = compare_and_wait };

	driver = start_driver(options_for(2));
	sample = new_sample(MANY_ROWS);
	while (lanes_seen < 2) {
		reset_sample(&sample);
		assert_ok(psort_driver_sort(driver, sample.rows, sample.count, &order));
	}
	assert_sorted(&sample);
	tear_down();
}

static void *sort_and_be_cancelled(void *context)
{
	(void)context;
	pthread_cancel(pthread_self());
	assert_ok(sort_sample(driver, &sample));
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	return &sample;
}

static void cancelling_the_thread_does_not_interrupt_a_sort(void)
{
	void *result;

	driver = start_driver(options_for(2));
	sample = new_sample(MANY_ROWS);
	pthread_join(start_thread(sort_and_be_cancelled, NULL), &result);
	assert_ptr_equal(result, &sample);
	assert_sorted(&sample);
	tear_down();
}

static void *use_at_random(void *context)
{
	uint64_t seed = (uintptr_t)context;

	for (int i = 0; i < 30; i++) {
		struct sample own =
			new_sample(random_below(&seed, i % 10 ? FEW_ROWS : 2 * MANY_ROWS));
		const size_t way = random_below(&seed, 4);
		struct psort_job *const handle = way ? submit_sample(driver, &own) : NULL;
		int err = -ECANCELED; /* the fourth way frees it unseen */

		if (way == 2)
			psort_job_cancel(handle);
		if (way < 3)
			err = handle ? psort_job_wait(handle) : sort_sample(driver, &own);
		psort_job_free(handle);
		assert_true(!err || (way >= 2 && err == -ECANCELED));
		(err ? assert_no_row_lost : assert_sorted)(&own);
		free_sample(&own);
	}
	return NULL;
}

static void many_threads_share_a_driver(void)
{
	pthread_t threads[6];

	driver = start_driver(options_for(3));
	for (uintptr_t i = 0; i < COUNT(threads); i++)
		threads[i] = start_thread(use_at_random, (void *)i);
	for (size_t i = 0; i < COUNT(threads); i++)
		pthread_join(threads[i], NULL);
	psort_driver_free(driver);
}

static void bad_requests_make_no_job(void)
{
	struct psort_request request = { .size = sizeof request,
					 .count = 1,
					 .order = &record_order };

	driver = start_driver(options_for(1));
	assert_int_equal(psort_driver_submit(driver, NULL, &job), -EINVAL);
	assert_int_equal(psort_driver_submit(driver, &request, NULL), -EINVAL);
	assert_int_equal(psort_driver_submit(NULL, &request, &job), -EINVAL);
	assert_int_equal(psort_driver_submit(driver, &request, &job), -EINVAL);
	request.count = request.size = 0;
	assert_int_equal(psort_driver_submit(driver, &request, &job), -EINVAL);
	assert_null(job);
	assert_int_equal(psort_job_fd(NULL), -EINVAL);
	psort_job_cancel(NULL);
	request.size = sizeof request;
	assert_ok(psort_driver_submit(driver, &request, &job));
	assert_ok(psort_job_wait(job));
	tear_down();
}

/* Whoever walked the queue from its head would crash. */
static void queued_jobs_leave_without_a_walk(void)
{
	struct psort_job *later[3];

	set_up();
	for (size_t i = 0; i < COUNT(later); i++)
		later[i] = submit_sample(driver, &other);
	job->next = NULL;
	psort_job_free(later[1]);
	psort_job_free(later[2]);
	job->next = queued;
	open_gate(NULL);
	assert_ok(psort_job_wait(later[0]));
	assert_sorted(&other);
	psort_job_free(later[0]);
	tear_down();
}

int main(int argc, char **argv)
{
	static const struct test tests[] = {
		TEST(queued_jobs_leave_without_a_walk, THREADS),
		TEST(the_descriptor_is_readable_from_the_end_on, THREADS | PIPE),
		TEST(jobs_end_in_order_and_keep_their_result, THREADS | PIPE),
		TEST(a_queued_job_is_cancelled_at_once, THREADS | PIPE),
		TEST(cancelling_a_running_job_spares_the_next, THREADS | PIPE),
		TEST(handles_outlive_their_driver, THREADS | PIPE),
		TEST(submitting_copies_request_order_and_keys, THREADS | PIPE),
		TEST(a_callback_cannot_wait_but_may_submit, THREADS | PIPE),
		TEST(a_callback_may_free_its_own_job, THREADS | PIPE),
		TEST(a_comparator_cannot_wait_on_any_lane, THREADS),
		TEST(cancelling_the_thread_does_not_interrupt_a_sort, THREADS | PIPE),
		TEST(many_threads_share_a_driver, THREADS | SHM),
		TEST(bad_requests_make_no_job, THREADS),
	};

	(void)argc;
	return run_isolated(tests, COUNT(tests), argv);
}
