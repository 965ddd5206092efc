/* Workers behind a real sshd: sorts that work, and a message for each way that a start can fail. */
#include "cluster.h"
#include "support/records.h"
#include "support/test.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROWS = 60000 };

/* Leaves a file that shows where the worker ran. */
#define MARKING_WORKER "touch ran-on-$HOST && exec " REMOTE_WORKER

static void assert_sorts(const struct psort_options *options)
{
	struct psort_record *const input = random_records(ROWS, 1);
	struct psort_record *const rows = copy_records(input, ROWS);
	struct psort_driver *driver;
	char mark[32];

	assert_ok(psort_driver_new(&driver, options));
	assert_ok(psort_driver_sort(driver, rows, ROWS, &record_order));
	psort_driver_free(driver);
	assert_true(is_sort_of(rows, input, ROWS));
	for (const char *const *host = options->hosts; *host; host++) {
		snprintf(mark, sizeof mark, "ran-on-%s", *host);
		assert_int_equal(unlink(cluster_path(mark)), 0);
	}
	free(rows);
	free(input);
}

static void assert_refused(struct psort_options options, const char *host, int error,
			   const char *cause)
{
	struct psort_driver *driver;

	options.hosts = (const char *const[]){ host, NULL };

	const int result = psort_driver_new(&driver, &options);

	if (result != error || !strstr(psort_last_error(), cause))
		fail_msg("wanted %d and \"%s\", but got %d: %s", error, cause, result,
			 psort_last_error());
	assert_null(driver);
}

static void sorts_through_ssh(void **state)
{
	const struct psort_options options = ssh_options(THROUGH_SSH, MARKING_WORKER);

	(void)state;
	assert_sorts(&options);
}

static void sorts_with_two_workers_a_host_and_the_string_codec(void **state)
{
	struct psort_options options = ssh_options(THROUGH_SSH, MARKING_WORKER);

	(void)state;
	options.workers = 2 * HOST_COUNT;
	options.codec = psort_codec_string();
	assert_sorts(&options);
}

static void sorts_with_workers_that_dial_back(void **state)
{
	const struct psort_options options = ssh_options(DIAL_BACK, MARKING_WORKER);

	(void)state;
	assert_sorts(&options);
}

static void workers_dial_the_host_name_if_the_address_has_none(void **state)
{
	struct psort_options options = ssh_options(DIAL_BACK, MARKING_WORKER);

	(void)state;
	options.address = ":0";
	assert_sorts(&options);
}

/* sshd's default MaxStartups drops callers at random from the eleventh on. */
static void starts_32_workers_on_one_host(void **state)
{
	struct psort_options options = ssh_options(THROUGH_SSH, MARKING_WORKER);

	(void)state;
	options.workers = 32;
	options.hosts = (const char *const[]){ "host1", NULL };
	assert_sorts(&options);
}

/* The first address of that name swallows every packet. Linux would try it for two minutes. */
static void a_dead_address_leaves_time_for_the_next(void **state)
{
	struct psort_options options = ssh_options(DIAL_BACK, MARKING_WORKER);

	(void)state;
	options.address = "two-faced:0";
	assert_sorts(&options);
}

static void shows_an_address_that_workers_cannot_reach(void **state)
{
	struct psort_options options = ssh_options(DIAL_BACK, REMOTE_WORKER);

	(void)state;
	options.address = "127.0.0.1:0";
	assert_refused(options, "host1", -EPIPE, "cannot reach the driver at 127.0.0.1");
}

static void shows_a_banner_on_stdout(void **state)
{
	(void)state;
	assert_refused(ssh_options(THROUGH_SSH, REMOTE_WORKER), "chatty@host1", -EPROTO,
		       "Welcome to the cluster");
	assert_refused(ssh_options(DIAL_BACK, REMOTE_WORKER), "chatty@host1", -EPROTO,
		       "Welcome to the cluster");
}

static void shows_a_refused_login(void **state)
{
	(void)state;
	assert_refused(ssh_options(THROUGH_SSH, REMOTE_WORKER), "stranger@host1", -EPIPE,
		       "Permission denied");
}

static void shows_an_unknown_host_key(void **state)
{
	(void)state;
	assert_refused(ssh_options(THROUGH_SSH, REMOTE_WORKER), "impostor", -EPIPE,
		       "Host key verification failed");
}

static void shows_a_missing_worker_and_its_host(void **state)
{
	(void)state;
	assert_refused(ssh_options(THROUGH_SSH, "/nowhere/psort-worker"), "host2", -EPIPE,
		       "/nowhere/psort-worker");
	assert_non_null(strstr(psort_last_error(), "host2"));
}

static void refuses_a_host_that_ssh_would_take_for_an_option(void **state)
{
	(void)state;
	assert_refused(ssh_options(THROUGH_SSH, REMOTE_WORKER), "-V", -EINVAL, "starts with '-'");
}

static void transports_that_share_a_descriptor_refuse_hosts(void **state)
{
	const struct psort_transport *const transports[] = { psort_transport_file(),
							     psort_transport_shm(),
							     psort_transport_socket() };
	struct psort_options options = ssh_options(THROUGH_SSH, REMOTE_WORKER);

	(void)state;
	for (size_t i = 0; i < COUNT(transports); i++) {
		options.transport = transports[i];
		assert_refused(options, "host1", -EINVAL, "use pipe, or socket with a TCP address");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sorts_through_ssh),
		cmocka_unit_test(sorts_with_two_workers_a_host_and_the_string_codec),
		cmocka_unit_test(sorts_with_workers_that_dial_back),
		cmocka_unit_test(workers_dial_the_host_name_if_the_address_has_none),
		cmocka_unit_test(starts_32_workers_on_one_host),
		cmocka_unit_test(a_dead_address_leaves_time_for_the_next),
		cmocka_unit_test(shows_an_address_that_workers_cannot_reach),
		cmocka_unit_test(shows_a_banner_on_stdout),
		cmocka_unit_test(shows_a_refused_login),
		cmocka_unit_test(shows_an_unknown_host_key),
		cmocka_unit_test(shows_a_missing_worker_and_its_host),
		cmocka_unit_test(refuses_a_host_that_ssh_would_take_for_an_option),
		cmocka_unit_test(transports_that_share_a_descriptor_refuse_hosts),
	};

	return RUN_TESTS(tests);
}
