/* Strangers on the driver's own loopback port get nothing, and delay nobody. */
#include "faults/harness.h"

#include <arpa/inet.h>
#include <sys/socket.h>

/* More than the driver keeps waiting at once. */
enum { SILENT_CALLERS = 200, TOKEN_CHARS = 32 };

static char token[TOKEN_CHARS + 1];
static uint16_t port;
static const char *listened_on = "127.0.0.1:0";
static void (*before_spawn)(void);
static int strangers[SILENT_CALLERS + 8];
static size_t stranger_count;

/* Learns the port from the ticket, "token port host". */
static int prepare_and_tell(struct psort_link *link)
{
	assert_ok(psort_transport_socket()->prepare(link));
	port = (uint16_t)strtoul(link->ticket + TOKEN_CHARS, NULL, 10);
	if (before_spawn)
		before_spawn();
	assert_memory_not_equal(token, link->ticket, TOKEN_CHARS);
	memcpy(token, link->ticket, TOKEN_CHARS);
	return 0;
}

static struct psort_driver *start_with(void (*callers)(void))
{
	struct psort_transport transport = *psort_transport_socket();
	struct psort_options options = options_for(1);

	before_spawn = callers;
	transport.prepare = prepare_and_tell;
	options.transport = &transport;
	options.address = listened_on;
	/* So a driver that waited for a stranger would hang. */
	options.timeout_ms = UINT64_MAX;
	return start_driver(options);
}

static void call(const char *words)
{
	const struct sockaddr_in address = { .sin_family = AF_INET,
					     .sin_port = htons(port),
					     .sin_addr = { htonl(INADDR_LOOPBACK) } };
	const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	assert_int_equal(connect(fd, (const struct sockaddr *)&address, sizeof address), 0);
	assert_int_equal(write(fd, words, strlen(words)), strlen(words));
	strangers[stranger_count++] = fd;
}

static void assert_dropped_with_nothing(void)
{
	char byte;

	assert_true(stranger_count > 0);
	while (stranger_count) {
		const int fd = strangers[--stranger_count];
		const ssize_t got = read(fd, &byte, 1);

		assert_true(got == 0 || (got < 0 && errno == ECONNRESET));
		close(fd);
	}
}

static void call_wrongly(void)
{
	call("0123456789abcdef0123456789abcdef");
	call("GET / HTTP/1.1\r\nHost: localhost\r\nAccept: */*\r\n\r\n");
	call("0123");
	call("");
	call("");
	close(strangers[--stranger_count]);
}

/* Nobody accepts yet, so they must fit the backlog, which is 128 before Linux 5.4. */
static void call_silently(void)
{
	FILE *const file = fopen("/proc/sys/net/core/somaxconn", "re");
	char line[32];
	const long backlog = file && fgets(line, sizeof line, file) ? strtol(line, NULL, 10) : 128;

	if (file)
		fclose(file);
	for (int i = 0; i < SILENT_CALLERS && i < backlog - 1; i++)
		call("");
}

static void sort_despite(void (*callers)(void))
{
	struct psort_driver *const driver = start_with(callers);

	assert_sorts(driver, FEW_ROWS);
	assert_dropped_with_nothing();
	psort_driver_free(driver);
}

static void wrong_tokens(void)
{
	sort_despite(call_wrongly);
}

static void a_crowd_of_silent_callers(void)
{
	sort_despite(call_silently);
}

static void a_token_serves_once(void)
{
	struct psort_driver *const driver = start_with(NULL);

	call(token);
	assert_sorts(driver, FEW_ROWS);
	kill_children();
	assert_sorts(driver, FEW_ROWS);
	assert_dropped_with_nothing();
	psort_driver_free(driver);
}

static void a_port_that_is_taken(void)
{
	struct psort_driver *const driver = start_with(NULL);
	struct psort_options options = options_for(1);
	struct psort_driver *second;
	char address[32];

	snprintf(address, sizeof address, "127.0.0.1:%hu", port);
	options.address = address;
	assert_int_equal(psort_driver_new(&second, &options), -EADDRINUSE);
	assert_message(address);
	psort_driver_free(driver);
}

static void no_host_means_both_families(void)
{
	struct sockaddr_in6 address = { .sin6_family = AF_INET6,
					.sin6_addr = IN6ADDR_LOOPBACK_INIT };
	const int fd = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
	const bool has_ipv6 = bind(fd, (const struct sockaddr *)&address, sizeof address) == 0;

	listened_on = ":0";

	struct psort_driver *const driver = start_with(NULL);

	assert_sorts(driver, FEW_ROWS);
	address.sin6_port = htons(port);
	if (has_ipv6)
		assert_int_equal(connect(fd, (const struct sockaddr *)&address, sizeof address), 0);
	else
		left_out("listening on IPv6, which this machine lacks");
	close(fd);
	psort_driver_free(driver);
}

static void no_host_without_ipv6_means_ipv4(void)
{
	listened_on = ":0";
	inject((struct plan){ .at = 1, .only = "socket", .error = EAFNOSUPPORT });
	sort_despite(call_wrongly);
}

static void no_memory_to_accept_with(void)
{
	struct psort_options options = options_for(1);

	options.timeout_ms = UINT64_MAX;
	inject((struct plan){ .at = 1, .lasting = true, .only = "accept", .error = ENOBUFS });
	assert_refused(options, -ENOBUFS, "cannot accept");
}

int main(int argc, char **argv)
{
	static const struct test tests[] = {
		TEST(wrong_tokens, TCP),
		TEST(a_crowd_of_silent_callers, TCP),
		TEST(a_token_serves_once, TCP),
		TEST(a_port_that_is_taken, TCP),
		TEST(no_host_means_both_families, TCP),
		TEST(no_host_without_ipv6_means_ipv4, TCP),
		TEST(no_memory_to_accept_with, TCP),
	};

	(void)argc;
	return run_isolated(tests, COUNT(tests), argv);
}
