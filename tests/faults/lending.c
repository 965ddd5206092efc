/* A program that lends its pool and its memory, however unhelpfully, and psort_driver_use. */
#include "faults/harness.h"
#include "support/reference.h"
#include "support/trial.h"

/* Enough for several lanes, and for scratch that would be mapped. */
enum { ROWS = 70000, LANES = 4, TASKS_MAX = 64, BLOCKS_MAX = 1024 };

enum manner { PROMPT, HELD, AT_ONCE, REFUSING };

struct task {
	void (*run)(void *argument);
	void *argument;
};

struct block {
	void *memory;
	size_t bytes;
};

static struct {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	enum manner manner;
	struct task tasks[TASKS_MAX];
	size_t submitted, started, ended;
	pthread_t threads[LANES];
	unsigned thread_count;
	bool closing;

	struct block blocks[BLOCKS_MAX];
	size_t requests;
	size_t refused_first, refused_last; /* of the requests, from 1 */
} host = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER };

static struct psort_driver *driver;
static struct sample sample;
static struct psort_record *expected;

/* The linker's wrappers miss what the C library allocates for itself, so these stand in for it. */
static atomic_long heap_calls;

#if defined(__GLIBC__) && !SANITIZED
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);

void *malloc(size_t size)
{
	heap_calls++;
	return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
	heap_calls++;
	return __libc_calloc(count, size);
}
#endif

static struct block *find_block(const void *memory)
{
	size_t i = 0;

	while (host.blocks[i].memory != memory)
		assert_true(++i < BLOCKS_MAX);
	return &host.blocks[i];
}

static void *allocate_for(size_t bytes, size_t alignment, void *context)
{
	void *memory = NULL;

	assert_ptr_equal(context, &host);
	assert_true(bytes && alignment <= 64 && !(alignment & (alignment - 1)) &&
		    !(bytes % alignment));
	pthread_mutex_lock(&host.lock);
	if (++host.requests < host.refused_first || host.requests > host.refused_last) {
		assert_int_equal(posix_memalign(&memory, alignment, bytes), 0);
		*find_block(NULL) = (struct block){ memory, bytes };
	}
	pthread_mutex_unlock(&host.lock);
	return memory;
}

static void release_for(void *memory, size_t bytes, void *context)
{
	assert_ptr_equal(context, &host);
	pthread_mutex_lock(&host.lock);
	assert_int_equal(find_block(memory)->bytes, bytes);
	*find_block(memory) = (struct block){ 0 };
	pthread_mutex_unlock(&host.lock);
	free(memory);
}

static int submit(void (*run)(void *), void *argument, void *context)
{
	assert_ptr_equal(context, &host);
	if (host.manner == AT_ONCE)
		run(argument);
	if (host.manner == AT_ONCE || host.manner == REFUSING)
		return host.manner == REFUSING;
	pthread_mutex_lock(&host.lock);
	assert_true(host.submitted - host.started < TASKS_MAX);
	host.tasks[host.submitted++ % TASKS_MAX] = (struct task){ run, argument };
	pthread_cond_broadcast(&host.changed);
	pthread_mutex_unlock(&host.lock);
	return 0;
}

/* With the lock. */
static void run_next_task(void)
{
	const struct task task = host.tasks[host.started++ % TASKS_MAX];

	pthread_mutex_unlock(&host.lock);
	task.run(task.argument);
	pthread_mutex_lock(&host.lock);
	host.ended++;
	pthread_cond_broadcast(&host.changed);
}

static void *serve(void *unused)
{
	pthread_mutex_lock(&host.lock);
	while (!host.closing) {
		if (host.started < host.submitted)
			run_next_task();
		else
			pthread_cond_wait(&host.changed, &host.lock);
	}
	pthread_mutex_unlock(&host.lock);
	return unused;
}

/* Runs what is held, and waits for the rest. */
static void drain(void)
{
	pthread_mutex_lock(&host.lock);
	while (host.ended < host.submitted) {
		if (host.manner == HELD)
			run_next_task();
		else
			pthread_cond_wait(&host.changed, &host.lock);
	}
	pthread_mutex_unlock(&host.lock);
}

static void open_host(enum manner manner, unsigned threads, size_t rows)
{
	host.manner = manner;
	host.closing = false;
	for (host.thread_count = 0; host.thread_count < threads; host.thread_count++)
		host.threads[host.thread_count] = start_thread(serve, NULL);
	sample = new_sample(rows);
	expected = reference_sort(sample.input, rows, &record_order);
}

static void assert_all_given_back(void)
{
	drain();
	for (size_t i = 0; i < BLOCKS_MAX; i++)
		assert_null(host.blocks[i].memory);
}

static void close_host(void)
{
	assert_all_given_back();
	pthread_mutex_lock(&host.lock);
	host.closing = true;
	pthread_cond_broadcast(&host.changed);
	pthread_mutex_unlock(&host.lock);
	for (unsigned i = 0; i < host.thread_count; i++)
		pthread_join(host.threads[i], NULL);
	free(expected);
	free_sample(&sample);
}

static int new_driver(struct psort_options options)
{
	options.host = &(struct psort_host){ sizeof(struct psort_host), allocate_for, release_for,
					     submit, &host };
	return psort_driver_new(&driver, &options);
}

/* The calls. Each returns its error, or leaves the sample's rows sorted. None allocates. */

static int by_key(const void *a, const void *b, void *context)
{
	(void)context;
	return psort_compare(a, b, &record_order);
}

static int sort_plainly(void)
{
	return psort_sort(sample.rows, sample.count, &record_order);
}

static int sort_on_the_driver(void)
{
	return sort_sample(driver, &sample);
}

static int sort_as_a_job(void)
{
	const struct psort_request request = { sizeof request, sample.rows, sample.count,
					       &record_order };
	struct psort_job *job;
	int err = psort_driver_submit(driver, &request, &job);

	if (!err)
		err = psort_job_wait(job);
	psort_job_free(job);
	return err;
}

static int sort_by_qsorts(void)
{
	psort_qsort_serial_r(sample.rows, sample.count / 8, sizeof *sample.rows, by_key, NULL);
	psort_qsort_r(sample.rows, sample.count, sizeof *sample.rows, by_key, NULL);
	return 0;
}

static ptrdiff_t write_key(void *key, size_t room, const void *row, void *context)
{
	(void)context;
	return psort_key_bytes(key, room, row, &record_order);
}

static int sort_by_a_computed_key(void)
{
	static const struct psort_computed how = { write_key };
	const struct psort_key key = psort_computed_key(&how, 0);

	return psort_sort(sample.rows, sample.count,
			  &(struct psort_order){ sizeof *sample.rows, &key, 1 });
}

static size_t indices[ROWS];
static struct psort_record spare[ROWS];

static int argsort_and_permute(void)
{
	const int err = psort_argsort(sample.rows, sample.count, &record_order, indices);

	return err ? err : psort_permute(sample.rows, sample.count, sizeof *sample.rows, indices);
}

static int order_columns_and_gather(void)
{
	const struct psort_column column = { sizeof column, PSORT_RECORD, 0, sizeof *spare,
					     sample.input };
	const int err = psort_argsort_columns(&column, 1, sample.count, sample.count, indices);

	return err ? err :
		     psort_gather(sample.rows, sample.input, sample.count, sizeof *spare, indices,
				  sample.count);
}

static int sort_halves_and_merge(void)
{
	const size_t half = sample.count / 2;
	const struct psort_run runs[] = { { sample.rows, half },
					  { sample.rows + half, sample.count - half } };
	int err = psort_sort(sample.rows, half, &record_order);

	if (!err)
		err = psort_sort(sample.rows + half, runs[1].count, &record_order);
	if (!err)
		err = psort_merge(spare, runs, COUNT(runs), &record_order);
	if (!err)
		memcpy(sample.rows, spare, sample.count * sizeof *spare);
	return err;
}

static int select_split_and_unique(void)
{
	size_t bounds[4], count = sample.count;
	int err = psort_select(memcpy(spare, sample.input, count * sizeof *spare), count,
			       &record_order, count / 3);

	assert_true(err || !by_key(&spare[count / 3], &expected[count / 3], NULL));
	if (!err)
		err = psort_split(spare, count, &record_order, 3, bounds);
	if (!err)
		err = psort_partial_sort(spare, count, &record_order, 9);
	assert_true(err || !by_key(&spare[8], &expected[8], NULL));
	if (!err)
		err = psort_unique(spare, &count, &record_order);
	return err ? err : sort_plainly();
}

static int sort_parts_and_pairs(void)
{
	const size_t bounds[] = { 0, sample.count / 9, sample.count };
	const int err = psort_sort_parts(sample.rows, &record_order, 2, bounds);

	return err ? err :
		     psort_sort_pairs(sample.rows, indices, sample.count, &record_order,
				      sizeof *indices);
}

/* It spills. */
static int sort_in_a_stream(void)
{
	const struct psort_stream_options options = { sizeof options, &record_order,
						      .memory_bytes = 1 << 20 };
	struct psort_stream *stream;
	const void *rows;
	int err = psort_stream_new(&stream, &options);

	if (!err)
		err = psort_stream_push(stream, sample.input, sample.count);
	for (size_t at = 0, count = 1; !err && count; at += count)
		if (!(err = psort_stream_pull(stream, &rows, &count)) && count)
			memcpy(spare + at, rows, count * sizeof *spare);
	psort_stream_free(stream);
	if (!err)
		memcpy(sample.rows, spare, sample.count * sizeof *spare);
	return err;
}

static int decode_and_sort(void)
{
	struct psort_slice input = { "7|cut o", 7 };
	struct psort_decoder *decoder;
	struct psort_item item;
	size_t count;
	int err = psort_decoder_new(&decoder, psort_codec_string(), 99);

	if (!err)
		err = psort_decode(decoder, &input, &item, 1, &count);
	psort_decoder_free(decoder);
	return err ? err : sort_plainly();
}

static int (*const calls[])(void) = {
	sort_plainly,	       sort_on_the_driver,
	sort_as_a_job,	       sort_by_qsorts,
	sort_parts_and_pairs,  sort_by_a_computed_key,
	argsort_and_permute,   order_columns_and_gather,
	sort_halves_and_merge, select_split_and_unique,
	sort_in_a_stream,      decode_and_sort,
};

static void assert_as_expected(void)
{
	assert_true(memcmp(sample.rows, expected, sample.count * sizeof *expected) == 0);
}

static void make_every_call(void *unused)
{
	(void)unused;
	assert_null(psort_driver_use(driver));
	for (size_t i = 0; i < COUNT(calls); i++) {
		reset_sample(&sample);
		assert_ok(calls[i]());
		assert_as_expected();
	}
	assert_ptr_equal(psort_driver_use(NULL), driver);
}

/* The tests. */

static void nothing_happens_behind_its_back(void)
{
	open_host(PROMPT, LANES - 1, ROWS);

	const long taken = resources_taken();
	long heap = heap_calls;

	assert_ok(new_driver(options_for(medium == THREADS ? 0 : 2)));
	/* The C library allocates to spawn a process. */
	heap = medium == THREADS ? heap : heap_calls;
	make_every_call(NULL);
	psort_driver_free(driver);
	assert_int_equal(resources_taken(), taken);
	assert_int_equal(heap_calls, heap);
	close_host();
}

static void sort_with(enum manner manner, unsigned threads)
{
	open_host(manner, threads, ROWS);

	const long taken = resources_taken();

	assert_ok(new_driver(options_for(LANES)));
	make_every_call(NULL);
	psort_driver_free(driver);
	assert_int_equal(resources_taken(), taken);
	close_host();
}

static void tasks_that_run_after_the_driver_is_freed(void)
{
	sort_with(HELD, 0);
	/* One for each further lane, and one for jobs, however many sorts there were. */
	assert_int_equal(host.submitted, LANES);
}

static void a_pool_of_one_thread(void)
{
	sort_with(PROMPT, 1);
}

static void a_pool_that_refuses_or_runs_tasks_at_once(void)
{
	sort_with(REFUSING, 0);
	sort_with(AT_ONCE, 0);
}

static void every_way_through_a_stream(void)
{
	static struct trial trial;

	for (unsigned i = 0; i < (REFUSING + 1) * OUTLETS; i++) {
		const enum manner manner = (enum manner)(i / OUTLETS);

		trial_init(&trial, &(struct recipe){ .seed = i,
						     .rows = 24000,
						     .keys = 1 << 20,
						     .inlets = "fspf",
						     .outlet = (enum outlet)(i % OUTLETS),
						     .order = (enum trial_order)(i % TRIAL_ORDERS),
						     .fold = i % 4 ? KEEP_ALL : COMBINE,
						     .packs = i % 2 });
		open_host(manner, manner == PROMPT ? LANES - 1 : 0, FEW_ROWS);

		const long taken = resources_taken(), heap = heap_calls;

		assert_ok(new_driver(options_for(LANES)));
		trial.options.driver = driver;
		trial.options.memory_bytes = 1 << 20;
		assert_ok(trial_run(&trial));
		assert_null(trial.complaint);
		assert_true(!trial.recipe.packs || trial.calls[UNPACK]);
		psort_driver_free(driver);
		assert_int_equal(resources_taken(), taken);
		assert_int_equal(heap_calls, heap);
		close_host();
		trial_free(&trial);
	}
}

static void calls_from_the_pools_own_tasks(void)
{
	for (unsigned threads = 1; threads < LANES; threads += 2) {
		open_host(PROMPT, threads, ROWS);
		assert_ok(new_driver(options_for(LANES)));
		assert_ok(submit(make_every_call, NULL, &host));
		drain();
		psort_driver_free(driver);
		close_host();
	}
}

static void a_late_task_runs_the_job_that_nobody_awaits(void)
{
	open_host(HELD, 0, ROWS);
	assert_ok(new_driver(options_for(LANES)));

	struct psort_job *const job = submit_sample(driver, &sample);

	assert_false(is_readable(psort_job_fd(job), 0));
	drain();
	assert_true(is_readable(psort_job_fd(job), 0));
	assert_as_expected();
	psort_driver_free(driver);
	psort_job_free(job);
	close_host();
}

/* Returns whether the request was made. */
static bool refuse_from(int (*call)(void), size_t first, size_t last)
{
	host.requests = 0;
	host.refused_first = first;
	host.refused_last = last;
	reset_sample(&sample);

	int err = new_driver(options_for(2));

	psort_driver_use(driver);
	if (!err)
		err = call();
	psort_driver_free(driver);
	assert_null(psort_driver_use(NULL));
	assert_all_given_back();
	if (err) {
		assert_int_equal(err, -ENOMEM);
		assert_no_row_lost(&sample);
	} else {
		assert_as_expected();
	}
	return host.requests >= first;
}

static void every_refused_allocation(void)
{
	const size_t count = medium == THREADS ? COUNT(calls) : 1;

	open_host(PROMPT, 1, MANY_ROWS);
	for (size_t i = 0; i < count; i++) {
		for (size_t at = 1; refuse_from(calls[i], at, at);
		     at += is_brief() ? 1 + at / 2 : 1)
			refuse_from(calls[i], at, SIZE_MAX);
	}
	close_host();
}

static pthread_t caller;
static atomic_bool helped;

/* Now and then it sorts, which needs memory too. */
static int compare_and_sort(const void *a, const void *b, void *context)
{
	static _Thread_local unsigned turn;
	struct psort_record few[FEW_ROWS];

	if (turn++ % 4096 == 0) {
		assert_ok(
			psort_sort(memcpy(few, sample.input, sizeof few), FEW_ROWS, &record_order));
		if (!pthread_equal(caller, pthread_self()))
			helped = true;
	}
	return by_key(a, b, context);
}

static void helpers_pass_the_driver_on_to_callbacks(void)
{
	const struct psort_order order = { sizeof *spare, .compare = compare_and_sort };

	open_host(PROMPT, 1, ROWS);
	assert_ok(new_driver(options_for(2)));
	caller = pthread_self();

	const long taken = resources_taken();

	for (int plain = 0; plain < 2; plain++) {
		psort_driver_use(plain ? driver : NULL);
		for (helped = false; !helped; assert_as_expected()) {
			reset_sample(&sample);
			assert_ok(plain ? psort_sort(sample.rows, ROWS, &order) :
					  psort_driver_sort(driver, sample.rows, ROWS, &order));
		}
	}
	assert_int_equal(resources_taken(), taken);
	psort_driver_free(driver);
	close_host();
}

static size_t events[PSORT_PHASE_MERGE + 1];

/* What it sorts itself has no events, and does not wait for the driver. */
static void count_event(const struct psort_event *event, void *context)
{
	struct psort_record few[FEW_ROWS];

	(void)context;
	if (!events[event->phase]++)
		assert_ok(
			psort_sort(memcpy(few, sample.input, sizeof few), FEW_ROWS, &record_order));
}

static void workers_serve_where_they_can(void)
{
	static char text[FEW_ROWS + PSORT_RECORD_KEY_MAX + 2];
	struct psort_options options = options_for(2);
	char *strings[FEW_ROWS];

	options.observe = count_event;
	options.codec = psort_codec_buffer();
	open_host(REFUSING, 0, MANY_ROWS);
	psort_driver_use(driver = start_driver(options));
	assert_ok(sort_plainly());
	assert_as_expected();
	assert_true(events[PSORT_PHASE_SEND] && !events[PSORT_PHASE_SORT]);

	/* Neither a comparator nor these keys can travel. */
	events[PSORT_PHASE_SEND] = 0;
	reset_sample(&sample);
	assert_ok(psort_sort(sample.rows, sample.count,
			     &(struct psort_order){ sizeof *spare, .compare = by_key }));
	assert_as_expected();
	memset(text, 'a', sizeof text - 1);
	for (size_t i = 0; i < FEW_ROWS; i++)
		strings[i] = text + i * 7 % FEW_ROWS;
	assert_ok(psort_sort_strings(strings, FEW_ROWS));
	for (size_t i = 0; i < FEW_ROWS; i++)
		assert_ptr_equal(strings[i], text + FEW_ROWS - 1 - i);
	assert_true(!events[PSORT_PHASE_SEND] && events[PSORT_PHASE_SORT]);
	psort_driver_free(driver);
	close_host();
}

/* Its signals are at their defaults, and the thread that starts the workers ends at once. */
static void *start_workers(void *unused)
{
	struct psort_options options = options_for(2);

	options.observe = count_event;
	assert_ok(new_driver(options));
	return unused;
}

static void workers_on_the_hosts_threads(void)
{
	open_host(REFUSING, 0, MANY_ROWS);
	pthread_join(start_thread(start_workers, NULL), NULL);
	assert_ok(sort_on_the_driver());
	assert_int_equal(events[PSORT_PHASE_RETRY], 0);
	kill_children();
	reset_sample(&sample);
	assert_ok(sort_on_the_driver());
	assert_as_expected();
	assert_true(events[PSORT_PHASE_RETRY]);
	kill_children();
	psort_driver_free(driver);
	close_host();
}

static void *sort_own_rows(void *unused)
{
	psort_driver_use(driver);
	for (int i = 0; i < 4; i++) {
		const struct sample own = new_sample((size_t)2 * MANY_ROWS);

		assert_ok(i % 2 ? sort_sample(driver, &own) :
				  psort_sort(own.rows, own.count, &record_order));
		assert_sorted(&own);
		free_sample(&own);
	}
	return unused;
}

static void many_threads_use_one_driver(void)
{
	struct psort_options options = options_for(3);
	pthread_t threads[4];

	options.observe = count_event;
	open_host(PROMPT, 2, FEW_ROWS);
	for (int lends = 0; lends < 2; lends++) {
		assert_ok(lends ? new_driver(options) : psort_driver_new(&driver, &options));
		for (size_t i = 0; i < COUNT(threads); i++)
			threads[i] = start_thread(sort_own_rows, NULL);
		for (size_t i = 0; i < COUNT(threads); i++)
			pthread_join(threads[i], NULL);
		psort_driver_free(driver);
	}
	close_host();
}

static void threads_start_when_there_is_work(void)
{
	const size_t before = take_census().threads;

	open_host(REFUSING, 0, ROWS);
	psort_driver_use(driver = start_driver(options_for(LANES)));
	assert_sorts(driver, FEW_ROWS);
	assert_int_equal(take_census().threads, before);
	assert_ok(sort_plainly());
	assert_in_range(take_census().threads, before + 1, before + LANES - 1);
	psort_driver_free(driver);

	psort_driver_use(driver = start_driver(options_for(1)));
	inject((struct plan){ .at = 1, .only = "pthread_create" });
	for (size_t i = 0; i < COUNT(calls); i++) {
		reset_sample(&sample);
		assert_true(calls[i] == sort_as_a_job || !calls[i]());
	}
	assert_null(injected());
	psort_driver_free(driver);
	close_host();
}

static void a_forked_child_sorts_alone(void)
{
	int status;

	open_host(HELD, 0, ROWS);
	assert_ok(new_driver(options_for(LANES)));
	psort_driver_use(driver);
	if (!fork())
		_exit(sort_plainly() || memcmp(sample.rows, expected, ROWS * sizeof *spare) != 0 ||
		      host.submitted || sort_on_the_driver() != -ECHILD);
	assert_true(wait(&status) > 0 && status == 0);
	psort_driver_free(driver);
	close_host();
}

static void bad_hosts_are_refused(void)
{
	struct psort_host bad = { sizeof bad, allocate_for };
	struct psort_options options = options_for(2);

	options.host = &bad;
	assert_refused(options, -EINVAL, "need each other");
	bad = (struct psort_host){ sizeof bad, .release = release_for };
	assert_refused(options, -EINVAL, "need each other");
	bad = (struct psort_host){ 0 };
	assert_refused(options, -EINVAL, "psort_host.size");
	/* The options of 0.2.0 end before the host. */
	options.size = offsetof(struct psort_options, host);
	psort_driver_free(start_driver(options));
}

int main(int argc, char **argv)
{
	static const struct test tests[] = {
		TEST(nothing_happens_behind_its_back, ALL),
		TEST(tasks_that_run_after_the_driver_is_freed, THREADS | PIPE),
		TEST(a_pool_of_one_thread, THREADS | PIPE),
		TEST(a_pool_that_refuses_or_runs_tasks_at_once, THREADS | PIPE),
		TEST(every_way_through_a_stream, THREADS),
		TEST(calls_from_the_pools_own_tasks, THREADS | PIPE),
		TEST(a_late_task_runs_the_job_that_nobody_awaits, THREADS | PIPE),
		TEST(every_refused_allocation, THREADS | TEMPORARY_FILE | TCP),
		TEST(helpers_pass_the_driver_on_to_callbacks, THREADS),
		TEST(workers_serve_where_they_can, PIPE),
		TEST(workers_on_the_hosts_threads, PROCESSES),
		TEST(many_threads_use_one_driver, THREADS | SHM),
		TEST(threads_start_when_there_is_work, THREADS),
		TEST(a_forked_child_sorts_alone, THREADS),
		TEST(bad_hosts_are_refused, THREADS),
	};

	(void)argc;
	return run_isolated(tests, COUNT(tests), argv);
}
