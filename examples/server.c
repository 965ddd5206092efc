/*
 * A server that sorts many clients' arrays on one pool of worker processes. One thread polls the
 * clients and their jobs, so it never blocks. It runs until SIGINT or SIGTERM.
 *
 *	server SOCKET
 *
 * A client connects to the Unix socket, and sends a count and then that many values. It gets back
 * 0 and the sorted values, or -errno alone. All of these are int64_t, in the machine's byte order.
 * A client that hangs up has its job cancelled; one that only shuts down its writing does not.
 */
#include <psort/psort.h>

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* Further clients wait in the socket's backlog. A larger count gets -EMSGSIZE. */
enum { CLIENTS_MAX = 64, VALUES_MAX = 1 << 24 };

enum state { UNUSED, READING, SORTING, WRITING };

struct client {
	enum state state;
	int fd;		/* -1 once the client has hung up on a job */
	int64_t header; /* the count on the way in, the status on the way out */
	int64_t *values;
	size_t count;
	size_t moved; /* bytes of header and values read, or written, so far */
	struct psort_job *job;
};

static const struct psort_key key = { .type = PSORT_INT, .length = sizeof(int64_t) };
static const struct psort_order order = { .row_size = sizeof(int64_t),
					  .keys = &key,
					  .key_count = 1 };

static void drop(struct client *client)
{
	psort_job_free(client->job); /* first, since the job borrows the values */
	free(client->values);
	if (client->fd >= 0)
		close(client->fd);
	*client = (struct client){ .state = UNUSED };
}

static void start_reply(struct client *client, int status)
{
	client->state = WRITING;
	client->header = status;
	client->count = status ? 0 : client->count;
	client->moved = 0;
}

/* Sends or receives some of the header or of the values. Returns false if the client is gone. */
static bool move_bytes(struct client *client)
{
	const size_t header = sizeof client->header, at = client->moved;
	char *const data =
		at < header ? (char *)&client->header + at : (char *)client->values + (at - header);
	const size_t bytes = header + (at < header ? 0 : client->count * sizeof(int64_t)) - at;
	const ssize_t moved = client->state == READING ?
				      recv(client->fd, data, bytes, 0) :
				      send(client->fd, data, bytes, MSG_NOSIGNAL);

	if (moved > 0)
		client->moved += (size_t)moved;
	return moved > 0 || (moved < 0 && errno == EAGAIN);
}

static bool moved_all(const struct client *client)
{
	return client->moved == sizeof client->header + client->count * sizeof(int64_t);
}

static int take_count(struct client *client)
{
	if (client->header < 0 || client->header > VALUES_MAX)
		return -EMSGSIZE;
	client->count = (size_t)client->header;
	client->values = calloc(client->count + 1, sizeof(int64_t));
	return client->values ? 0 : -ENOMEM;
}

static int start_job(struct client *client, struct psort_driver *driver)
{
	const struct psort_request request = { .size = sizeof request,
					       .rows = client->values,
					       .count = client->count,
					       .order = &order };
	const int err = psort_driver_submit(driver, &request, &client->job);
	const int fd = err ? err : psort_job_fd(client->job);

	if (fd < 0) {
		printf("cannot sort %zu values: %s\n", client->count, psort_last_error());
		return fd;
	}
	printf("sorting %zu values\n", client->count);
	client->state = SORTING;
	return 0;
}

static void on_socket(struct client *client, struct psort_driver *driver)
{
	int err = 0;

	if (client->state == SORTING) {
		/* Freeing the job would wait for it. Cancel it, and let poll tell when it ends. */
		psort_job_cancel(client->job);
		close(client->fd);
		client->fd = -1;
	} else if (!move_bytes(client) || (client->state == WRITING && moved_all(client))) {
		drop(client);
	} else if (client->state == READING) {
		if (!client->values && client->moved == sizeof client->header)
			err = take_count(client);
		if (!err && moved_all(client))
			err = start_job(client, driver);
		if (err)
			start_reply(client, err);
	}
}

static void on_job_end(struct client *client)
{
	const int err = psort_job_wait(client->job);

	if (err == -ECANCELED)
		printf("cancelled %zu values\n", client->count);
	else if (err)
		printf("cannot sort %zu values: %s\n", client->count, psort_last_error());
	else
		printf("sorted %zu values\n", client->count);
	if (client->fd < 0)
		drop(client);
	else
		start_reply(client, err);
}

/* Sets what to poll for: the socket, then the job. poll skips -1, and always reports a hang-up. */
static void watch(const struct client *client, struct pollfd fds[2])
{
	static const short events[] = { [READING] = POLLIN, [SORTING] = 0, [WRITING] = POLLOUT };
	const enum state state = client->state;

	fds[0] = (struct pollfd){ state == UNUSED ? -1 : client->fd, events[state] };
	fds[1] = (struct pollfd){ state == SORTING ? psort_job_fd(client->job) : -1, POLLIN };
}

/* Returns true once a signal has come, and false if poll fails. */
static bool serve(struct client *clients, struct psort_driver *driver, int listener, int signals)
{
	enum { LISTENER = 2 * CLIENTS_MAX, SIGNALS, FD_COUNT };

	for (;;) {
		struct pollfd fds[FD_COUNT];
		struct client *unused = NULL;

		for (size_t i = 0; i < CLIENTS_MAX; i++) {
			watch(&clients[i], &fds[2 * i]);
			unused = clients[i].state == UNUSED ? &clients[i] : unused;
		}
		fds[LISTENER] = (struct pollfd){ unused ? listener : -1, POLLIN };
		fds[SIGNALS] = (struct pollfd){ signals, POLLIN };
		if (poll(fds, FD_COUNT, -1) < 0 && errno != EINTR)
			return false;
		if (fds[SIGNALS].revents)
			return true;
		for (size_t i = 0; i < CLIENTS_MAX; i++) {
			if (fds[2 * i + 1].revents)
				on_job_end(&clients[i]);
			else if (fds[2 * i].revents)
				on_socket(&clients[i], driver);
		}
		if (unused && fds[LISTENER].revents) {
			unused->fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
			unused->state = unused->fd < 0 ? UNUSED : READING;
		}
	}
}

static int listen_and_serve(const char *path, struct psort_driver *driver, int signals)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct client clients[CLIENTS_MAX] = { 0 };
	const int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	bool stopped = false;

	memcpy(address.sun_path, path, strlen(path) + 1);
	if (listener < 0 || bind(listener, (const struct sockaddr *)&address, sizeof address)) {
		perror(path);
		return 1;
	}
	if (listen(listener, SOMAXCONN) == 0) {
		puts("listening");
		stopped = serve(clients, driver, listener, signals);
	}
	if (!stopped)
		perror(path);
	for (size_t i = 0; i < CLIENTS_MAX; i++)
		if (clients[i].state != UNUSED)
			drop(&clients[i]);
	close(listener);
	unlink(path);
	return !stopped;
}

int main(int argc, char **argv)
{
	const struct psort_options options = { .size = sizeof options,
					       .transport = psort_transport_shm() };
	const size_t path_max = sizeof((struct sockaddr_un){ 0 }.sun_path) - 1;
	struct psort_driver *driver;
	sigset_t stop;

	if (argc != 2 || !*argv[1] || strlen(argv[1]) > path_max) {
		fprintf(stderr, "Usage: server SOCKET, a path of up to %zu bytes\n", path_max);
		return 2;
	}
	setvbuf(stdout, NULL, _IOLBF, 0);
	sigemptyset(&stop);
	sigaddset(&stop, SIGINT);
	sigaddset(&stop, SIGTERM);
	sigprocmask(SIG_BLOCK, &stop, NULL);

	const int signals = signalfd(-1, &stop, SFD_CLOEXEC);

	if (signals < 0 || psort_driver_new(&driver, &options)) {
		fprintf(stderr, "server: %s\n", signals < 0 ? strerror(errno) : psort_last_error());
		return 1;
	}

	const int status = listen_and_serve(argv[1], driver, signals);

	psort_driver_free(driver);
	return status;
}
