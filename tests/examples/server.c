/* server PROGRAM: the example server, as its clients see it. */
#include "support/reference.h"
#include "support/test.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static char *program;
static char directory[] = "/tmp/psort-server-XXXXXX";
static struct sockaddr_un address = { .sun_family = AF_UNIX };
static char pids_path[64];
static pid_t server;
static FILE *server_log;

static void expect_log(const char *wanted)
{
	for (char line[128] = ""; strcmp(line, wanted) != 0;)
		assert_non_null(fgets(line, sizeof line, server_log));
}

static void it_starts(void **state)
{
	char *const argv[] = { program, address.sun_path, NULL };
	posix_spawn_file_actions_t actions;
	int ends[2];

	(void)state;
	assert_non_null(mkdtemp(directory));
	snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", directory);
	snprintf(pids_path, sizeof pids_path, "%s/pids", directory);
	setenv("WORKER_PIDS", pids_path, 1);
	assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	assert_int_equal(posix_spawn(&server, program, &actions, NULL, argv, environ), 0);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	server_log = fdopen(ends[0], "r");
	expect_log("listening\n");
}

static int64_t *make_values(size_t count)
{
	int64_t *const values = allocate(count, sizeof *values);
	uint64_t seed = count;

	for (size_t i = 0; i < count; i++)
		values[i] = (int64_t)next_random(&seed);
	return values;
}

/* Connects, and sends the header and count values. */
static int ask(int64_t header, size_t count)
{
	const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	int64_t *const values = make_values(count);

	assert_int_equal(connect(fd, (const struct sockaddr *)&address, sizeof address), 0);
	assert_int_equal(send(fd, &header, sizeof header, MSG_NOSIGNAL), sizeof header);
	if (count)
		assert_int_equal(send(fd, values, 8 * count, MSG_NOSIGNAL), 8 * count);
	free(values);
	return fd;
}

static void expect_reply(int fd, int64_t status, size_t count)
{
	const struct psort_key key = { .type = PSORT_INT, .length = sizeof(int64_t) };
	int64_t *const values = make_values(count), *const reply =
							    allocate(count + 1, sizeof *reply);
	void *const expected = reference_sort(values, count, &(struct psort_order){ 8, &key, 1 });

	assert_int_equal(recv(fd, reply, 8 * (count + 2), MSG_WAITALL), 8 * (count + 1));
	assert_int_equal(reply[0], status);
	assert_true(memcmp(reply + 1, expected, 8 * count) == 0);
	close(fd);
	free(expected);
	free(reply);
	free(values);
}

static void it_serves_many_though_one_stalls(void **state)
{
	const int stalled = ask(100, 3);
	int clients[12];

	(void)state;
	for (size_t i = 0; i < COUNT(clients); i++)
		clients[i] = ask((int64_t)(200 * i * i), 200 * i * i);
	shutdown(clients[5], SHUT_WR);
	for (size_t i = COUNT(clients); i--;)
		expect_reply(clients[i], 0, 200 * i * i);
	close(stalled);
	expect_reply(ask(-1, 0), -EMSGSIZE, 0);
	expect_reply(ask(INT64_MAX, 0), -EMSGSIZE, 0);
}

/* Stopped workers keep the job from ending first. */
static void stop_workers(void)
{
	FILE *const pids = fopen(pids_path, "r");

	assert_non_null(pids);
	for (char line[32]; fgets(line, sizeof line, pids);) {
		const long pid = strtol(line, NULL, 10);

		assert_true(pid > 1);
		assert_int_equal(kill((pid_t)pid, SIGSTOP), 0);
	}
	fclose(pids);
}

static void a_hang_up_cancels(void **state)
{
	(void)state;
	stop_workers();

	const int fd = ask(777, 777);

	expect_log("sorting 777 values\n");
	close(fd);
	expect_log("cancelled 777 values\n");
}

static void it_ends_cleanly(void **state)
{
	int status;

	(void)state;
	assert_true(server > 0);
	kill(server, SIGTERM);
	assert_int_equal(waitpid(server, &status, 0), server);
	assert_int_equal(status, 0);
	unlink(pids_path);
	assert_int_equal(rmdir(directory), 0);
	fclose(server_log);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_starts),
		cmocka_unit_test(it_serves_many_though_one_stalls),
		cmocka_unit_test(a_hang_up_cancels),
		cmocka_unit_test(it_ends_cleanly),
	};

	program = argv[argc - 1];
	return RUN_TESTS(tests);
}
