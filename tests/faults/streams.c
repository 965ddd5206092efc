/* A stream's file, its limits and its failures. */
#include "faults/harness.h"
#include "support/small_budget.h"
#include "support/trial.h"

#include <fcntl.h>
#include <locale.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { MIB = 1 << 20, BATCH = 1000 };

/* For a budget of 1 MiB. */
enum { FITTING_ROWS = 40 * BATCH, SPILLING_ROWS = 200 * BATCH };

/* Row i has the key i * step % count, so the keys come out as 0, 1, 2. */
struct row {
	uint64_t key;
	uint64_t position;
};

static const struct psort_key key = PSORT_KEY(struct row, key, 0);
static const struct psort_order order = { sizeof(struct row), &key, 1 };
static struct psort_stream_options options = { .size = sizeof options,
					       .order = &order,
					       .memory_bytes = MIB };
static struct psort_stream *stream;
static uint64_t step = 7919;

static int push_rows(size_t count)
{
	struct row rows[BATCH];
	int err = 0;

	for (size_t at = 0; at < count && !err; at += BATCH) {
		for (size_t i = 0; i < BATCH; i++)
			rows[i] = (struct row){ (at + i) * step % count, at + i };
		err = psort_stream_push(stream, rows, BATCH);
	}
	return err;
}

static int push_all(size_t count)
{
	const int err = psort_stream_new(&stream, &options);

	return err ? err : push_rows(count);
}

/* Whatever comes out is right, and without an error it is all. */
static int pull_all(size_t count)
{
	uint64_t next = 0;

	for (size_t got = 1; got;) {
		const void *pulled;
		const int err = psort_stream_pull(stream, &pulled, &got);
		const struct row *const rows = pulled;

		if (err)
			return err;
		for (size_t i = 0; i < got; i++)
			if (rows[i].key != next++ || rows[i].position * step % count != rows[i].key)
				fail_msg("row %zu is wrong", (size_t)next - 1);
	}
	assert_int_equal(next, options.limit ? options.limit : count);
	return 0;
}

static void assert_stream_sorts(size_t count)
{
	assert_ok(push_all(count));
	assert_ok(pull_all(count));
	psort_stream_free(stream);
}

static void assert_ends_with(int err, int error, const char *words)
{
	const void *rows;
	size_t count;

	inject_switch(false);
	assert_fails(err, error, words);
	assert_int_equal(psort_sort(NULL, 1, NULL), -EINVAL);
	assert_fails(psort_stream_pull(stream, &rows, &count), error, words);
	assert_fails(psort_stream_push(stream, NULL, 0), error, words);
	psort_stream_free(stream);
}

/* The descriptor of the one file without a name, or -1. */
static int find_file(struct stat *status)
{
	for (int fd = 3; fd < 64; fd++)
		if (fstat(fd, status) == 0 && S_ISREG(status->st_mode) && !status->st_nlink)
			return fd;
	return -1;
}

static void what_fits_needs_no_directory(void)
{
	options.directory = "/no/such/directory";
	assert_stream_sorts(FITTING_ROWS);
	assert_ends_with(push_all(SPILLING_ROWS), -ENOENT, "in /no/such/directory");
	options.limit = 100;
	assert_stream_sorts((size_t)5 * SPILLING_ROWS);
	options.flags = PSORT_STREAM_UNIQUE;
	assert_stream_sorts(SPILLING_ROWS);
}

static void a_read_only_directory(void)
{
	options.directory = "/";
	assert_true(geteuid() || !seteuid(65534));

	const int err = push_all(SPILLING_ROWS);

	assert_true(!seteuid(getuid()));
	assert_ends_with(err, err == -EROFS ? err : -EACCES, "temporary file in /:");
}

/* With no name, nothing is left after SIGKILL. The harness finds the directory empty. */
static void the_file_is_private(void)
{
	struct stat status;

	umask(0);
	assert_int_equal(chdir(own_directory()), 0);
	options.directory = ".";
	assert_ok(push_all(0));
	assert_int_equal(chdir("/proc"), 0);
	for (uint64_t i = 0; i < SPILLING_ROWS; i++)
		assert_ok(
			psort_stream_push(stream, &(struct row){ i * step % SPILLING_ROWS, i }, 1));

	const int fd = find_file(&status);

	assert_int_equal(fcntl(fd, F_GETFD), FD_CLOEXEC);
	assert_int_equal(status.st_mode & 0777, 0600);
	assert_ok(pull_all(SPILLING_ROWS));
	psort_stream_free(stream);
}

/* At 300 times the budget, runs are merged into the space of others. */
static void disk_and_descriptors(void)
{
	const size_t count = (size_t)(is_brief() ? 1 : 100) * SPILLING_ROWS;
	struct rlimit usual;

	getrlimit(RLIMIT_NOFILE, &usual);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 10, usual.rlim_max });
	setrlimit(RLIMIT_FSIZE,
		  &(struct rlimit){ count * sizeof(struct row) / 10 * 11, RLIM_INFINITY });
	assert_stream_sorts(count);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY });
	setrlimit(RLIMIT_NOFILE, &usual);
}

static void directories_are_used_evenly(void)
{
	const char *const directories[] = { own_directory(), own_directory(), own_directory(),
					    NULL };
	const off_t third = (off_t)SPILLING_ROWS * 5 * (off_t)sizeof(struct row) / 3;
	struct stat status;
	size_t files = 0;

	options.directories = directories;
	assert_ok(push_all((size_t)5 * SPILLING_ROWS));
	for (int fd = 3; fd < 64; fd++) {
		if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && !status.st_nlink) {
			assert_in_range(status.st_size, third - third / 8, third + third / 8);
			files++;
		}
	}
	assert_int_equal(files, 3);
	assert_ok(pull_all((size_t)5 * SPILLING_ROWS));
	psort_stream_free(stream);
	options.directories = (const char *const[]){ own_directory(), "/no/such/directory", NULL };
	assert_ends_with(push_all(SPILLING_ROWS), -ENOENT, "in /no/such/directory");
	options.directories = NULL;
}

/* Writes and reads ever further on, so also those of the later passes, on several threads. */
static void a_disk_that_fails_late_never_cuts_the_output_short(void)
{
	static struct trial trial;

	small_budget = 8000;
	for (enum outlet outlet = PULL; outlet < OUTLETS; outlet++) {
		const bool reads = outlet == TAKE;
		struct plan plan = { .only = reads ? "pread" : "pwrite",
				     .error = reads ? EIO : ENOSPC };
		int err = -1;

		trial_init(&trial, &(struct recipe){ .rows = 2000,
						     .keys = 3000,
						     .inlets = "pfs",
						     .outlet = outlet,
						     .order = BY_TEXT,
						     .threads = 3 });
		for (plan.at = 1; err; plan.at += 1 + plan.at / (is_brief() ? 2 : 8)) {
			inject(plan);
			err = trial_run(&trial);
			assert_null(trial.complaint);
			if (injected())
				assert_fails(err, -plan.error, own_directory());
			else
				assert_true(!err && plan.at > 100);
		}
		trial_free(&trial);
	}
}

static void a_limit_on_file_size_raises_no_signal(void)
{
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ MIB, RLIM_INFINITY });

	const int err = push_all(SPILLING_ROWS);

	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY });
	assert_ends_with(err, -EFBIG, own_directory());
}

static void a_full_disk_or_quota(void)
{
	static const int errors[] = { ENOSPC, EDQUOT, EIO };

	for (size_t i = 0; i < COUNT(errors); i++) {
		inject((struct plan){ .at = 30, .only = "pwrite", .error = errors[i] });
		assert_ends_with(push_all(SPILLING_ROWS), -errors[i], own_directory());
	}
}

static void short_io_and_eintr(void)
{
	inject((struct plan){ .noise = 1 });
	assert_stream_sorts(SPILLING_ROWS);
}

static void damage_is_never_a_wrong_row(void)
{
	uint64_t state = 1;

	for (size_t round = 0; round < cases(24); round++) {
		struct stat status;
		unsigned char byte;

		assert_ok(push_all(SPILLING_ROWS));

		/* The first run has no gaps. */
		const int fd = find_file(&status);
		const off_t at = (off_t)random_below(&state, round % 2 ? 144 : MIB / 4);

		assert_int_equal(pread(fd, &byte, 1, at), 1);
		byte ^= (unsigned char)(1 << round % 8);
		assert_int_equal(round ? pwrite(fd, &byte, 1, at) : 1 + ftruncate(fd, at), 1);
		assert_ends_with(pull_all(SPILLING_ROWS), -EIO, own_directory());
	}
}

/* In the lanes of the checksum alone, these two would undo each other. */
static void two_flipped_bits(void)
{
	static const struct {
		off_t at;
		unsigned char bit;
	} flips[] = { { 151, 0x80 }, { 211, 0x10 } };
	struct stat status;

	assert_ok(push_all(SPILLING_ROWS));
	for (size_t i = 0; i < COUNT(flips); i++) {
		unsigned char byte;

		assert_int_equal(pread(find_file(&status), &byte, 1, flips[i].at), 1);
		byte ^= flips[i].bit;
		assert_int_equal(pwrite(find_file(&status), &byte, 1, flips[i].at), 1);
	}
	assert_ends_with(pull_all(SPILLING_ROWS), -EIO, "checksum");
}

static void a_forked_child_keeps_out_of_the_file(void)
{
	struct psort_order alone = order;
	int status;

	alone.flags = PSORT_ONE_THREAD;
	options.order = &alone;
	assert_ok(push_all(SPILLING_ROWS));
	if (!fork())
		_exit(pull_all(SPILLING_ROWS) != -ECHILD);
	assert_true(wait(&status) > 0 && status == 0);
	assert_ok(pull_all(SPILLING_ROWS));
	psort_stream_free(stream);
	options.order = &order;
}

static void threads_that_cannot_start(void)
{
	for (long at = 1; at <= 4; at++) {
		const struct plan plan = { .at = at,
					   .lasting = true,
					   .only = "pthread_create",
					   .error = at % 2 ? EAGAIN : EPERM };

		inject(plan);
		assert_stream_sorts(SPILLING_ROWS);
		inject(plan);
		options.driver = start_driver(options_for(4));
		assert_stream_sorts(SPILLING_ROWS);
		assert_true(at > 1 || injected());
		psort_driver_free(options.driver);
		options.driver = NULL;
	}
}

/* With the lanes of a driver, a stream that has been made opens nothing but its file. */
static int sort_with_read_only(bool every_directory)
{
	options.driver = start_driver(options_for(1));
	assert_ok(psort_stream_new(&stream, &options));
	inject((struct plan){
		.at = 1, .lasting = every_directory, .only = "open", .error = EROFS });

	int err = push_rows(SPILLING_ROWS);

	if (!err)
		err = pull_all(SPILLING_ROWS);
	inject_switch(false);
	assert_non_null(injected());
	psort_stream_free(stream);
	psort_driver_free(options.driver);
	return err;
}

static void tmp_stands_in_for_var_tmp(void)
{
	assert_int_equal(sort_with_read_only(false), -EROFS); /* nothing stands in for TMPDIR */
	unsetenv("TMPDIR");
	assert_ok(sort_with_read_only(false));
	assert_int_equal(sort_with_read_only(true), -EROFS);
	assert_message("in /var/tmp or /tmp");
}

static pthread_t pusher;
static _Atomic(locale_t) pushers_locale;
static atomic_bool locale_was_lent;

static int by_key(const void *a, const void *b, void *context)
{
	const locale_t own = uselocale((locale_t)0);

	(void)context;
	if (!pthread_equal(pusher, pthread_self()) && own == pushers_locale)
		locale_was_lent = true;
	return ((const struct row *)a)->key > ((const struct row *)b)->key;
}

/* A push returns while its rows are being sorted, and its caller may then free the locale. */
static void the_locale_is_copied(void)
{
	const struct psort_order compared = { .row_size = sizeof(struct row), .compare = by_key };
	const locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);

	assert_non_null(locale);
	pusher = pthread_self();
	pushers_locale = locale;
	options.order = &compared;
	uselocale(locale);
	assert_ok(push_all(SPILLING_ROWS));
	uselocale(LC_GLOBAL_LOCALE);
	pushers_locale = (locale_t)0;
	freelocale(locale);
	assert_ok(pull_all(SPILLING_ROWS));
	assert_false(locale_was_lent);
	psort_stream_free(stream);
	options.order = &order;
}

static struct {
	enum psort_phase cancel_at;
	bool kill;
	size_t events[PSORT_PHASE_MERGE + 1];
	struct psort_event last[PSORT_PHASE_MERGE + 1];
	size_t spilled_bytes;
	bool fell;
} seen;

static void observe(const struct psort_event *event, void *context)
{
	(void)context;
	seen.events[event->phase]++;
	if (event->phase >= PSORT_PHASE_SPILL)
		seen.fell |= event->rows_done < seen.last[event->phase].rows_done ||
			     event->rows_done > event->rows_total;
	seen.last[event->phase] = *event;
	seen.spilled_bytes += event->phase == PSORT_PHASE_SPILL ? event->bytes : 0;
	if (event->phase == seen.cancel_at)
		psort_stream_cancel(stream);
	if (seen.kill && event->phase == PSORT_PHASE_SPILL && seen.events[event->phase] == 2)
		kill_children();
}

static void observe_driver(void)
{
	struct psort_options observed = options_for(2);

	observed.observe = observe;
	options.driver = start_driver(observed);
}

static void progress_and_a_dead_worker(void)
{
	observe_driver();
	seen.kill = true;
	assert_stream_sorts(SPILLING_ROWS);
	assert_false(seen.fell);
	assert_in_range(seen.spilled_bytes, SPILLING_ROWS * sizeof(struct row),
			SPILLING_ROWS * sizeof(struct row) / 20 * 21);
	for (enum psort_phase phase = PSORT_PHASE_SPILL; phase <= PSORT_PHASE_MERGE; phase++) {
		assert_true(seen.events[phase] > 2);
		assert_int_equal(seen.last[phase].rows_done, SPILLING_ROWS);
		assert_int_equal(seen.last[phase].rows_total, SPILLING_ROWS);
	}
	assert_true(medium == THREADS ||
		    (seen.events[PSORT_PHASE_SEND] && seen.events[PSORT_PHASE_RETRY]));
	psort_driver_free(options.driver);
}

static void sorted_input_is_not_sorted_again(void)
{
	observe_driver();
	step = 1;
	assert_stream_sorts(SPILLING_ROWS);
	assert_int_equal(seen.events[PSORT_PHASE_SPLIT] + seen.events[PSORT_PHASE_SORT], 0);
	psort_driver_free(options.driver);
}

static void cancel_in_each_phase(void)
{
	static const enum psort_phase phases[] = { PSORT_PHASE_PLACE, PSORT_PHASE_SPILL,
						   PSORT_PHASE_MERGE };

	observe_driver();
	for (size_t i = 0; i < COUNT(phases); i++) {
		seen.cancel_at = phases[i];

		const int err = push_all(SPILLING_ROWS);

		assert_ends_with(err ? err : pull_all(SPILLING_ROWS), -ECANCELED, "cancelled");
	}
	psort_driver_free(options.driver);
}

static void *cancel_soon(void *delay_ms)
{
	pause_ms(*(const long *)delay_ms);
	psort_stream_cancel(stream);
	return NULL;
}

static void cancel_from_another_thread(void)
{
	for (long delay_ms = 0; delay_ms < 12; delay_ms++) {
		int err = push_all(0);
		const pthread_t thread = start_thread(cancel_soon, &delay_ms);

		for (uint64_t i = 0; !err; i++)
			err = psort_stream_push(stream, &(struct row){ i * step % 10007, i }, 1);
		pthread_join(thread, NULL);
		assert_ends_with(err, -ECANCELED, "cancelled");
	}
}

static void freeing_at_any_point(void)
{
	for (size_t count = 0; count < (size_t)3 * FITTING_ROWS; count += (size_t)11 * BATCH) {
		const struct holdings before = holdings();

		assert_ok(push_all(count));
		psort_stream_free(stream);
		assert_int_equal(holdings().blocks, before.blocks);
	}
}

static int never_called(const void *a, const void *b, void *context)
{
	(void)a, (void)b, (void)context;
	abort();
}

static void a_comparator_cannot_travel(void)
{
	options.driver = start_driver(options_for(1));
	options.order = &(struct psort_order){ .row_size = 1, .compare = never_called };
	assert_fails(push_all(0), -ENOTSUP, "cannot travel");
	psort_driver_free(options.driver);
}

static void a_comparator_settles_what_workers_leave_tied(void)
{
	enum { TIED = 50 };
	const struct psort_key rough = PSORT_KEY(struct row, position, 0);
	uint64_t next = 0;

	options.driver = start_driver(options_for(2));
	options.order = &(struct psort_order){ sizeof(struct row), &rough, 1, by_key };
	assert_ok(psort_stream_new(&stream, &options));
	for (uint64_t i = 0; i < SPILLING_ROWS; i++) {
		const uint64_t number = i * step % SPILLING_ROWS;

		assert_ok(psort_stream_push(stream, &(struct row){ number, number / TIED }, 1));
	}
	for (size_t got = 1; got;) {
		const void *rows;

		assert_ok(psort_stream_pull(stream, &rows, &got));
		for (size_t i = 0; i < got; i++)
			assert_int_equal(((const struct row *)rows)[i].key, next++);
	}
	assert_int_equal(next, SPILLING_ROWS);
	psort_stream_free(stream);
	psort_driver_free(options.driver);
}

int main(int argc, char **argv)
{
	static const struct test tests[] = {
		TEST(what_fits_needs_no_directory, THREADS),
		TEST(a_read_only_directory, THREADS),
		TEST(the_file_is_private, THREADS),
		TEST(disk_and_descriptors, THREADS),
		TEST(directories_are_used_evenly, THREADS),
		TEST(a_disk_that_fails_late_never_cuts_the_output_short, THREADS),
		TEST(a_limit_on_file_size_raises_no_signal, THREADS),
		TEST(a_full_disk_or_quota, THREADS),
		TEST(short_io_and_eintr, THREADS),
		TEST(damage_is_never_a_wrong_row, THREADS),
		TEST(two_flipped_bits, THREADS),
		TEST(a_forked_child_keeps_out_of_the_file, THREADS),
		TEST(threads_that_cannot_start, THREADS),
		TEST(tmp_stands_in_for_var_tmp, THREADS),
		TEST(the_locale_is_copied, THREADS),
		TEST(progress_and_a_dead_worker, THREADS | PIPE | SHM),
		TEST(sorted_input_is_not_sorted_again, THREADS),
		TEST(cancel_in_each_phase, THREADS | PIPE),
		TEST(cancel_from_another_thread, THREADS),
		TEST(freeing_at_any_point, THREADS),
		TEST(a_comparator_cannot_travel, PIPE),
		TEST(a_comparator_settles_what_workers_leave_tied, PIPE | SHM),
	};

	(void)argc;
	return run_isolated(tests, COUNT(tests), argv);
}
