/* The golden bytes of docs/protocol.md, against the real worker and the real driver. */
#include "faults/harness.h"

#include "os/process.h"

#define ZERO4 "\0\0\0\0"
#define FRAME(type_and_flags, bytes, value, payload)                                               \
	"PSRT" type_and_flags "\0\0" bytes "\0\0\0" ZERO4 value "\0\0\0" ZERO4 ZERO4 ZERO4 payload \
	"\n"
#define PADDING ZERO4 ZERO4 ZERO4 ZERO4 ZERO4 "\0\0\0"

#define GREETING "psort-worker 1\n"
#define PING FRAME("\1\0", "\0", "\0", "")
#define NEXT FRAME("\5\0", "\0", "\0", "")
#define GOODBYE FRAME("\6\0", "\0", "\0", "")
#define BUFFER_CHUNK \
	FRAME("\2\3", "\x40", "\2", "\4" ZERO4 "pear" PADDING "\3\1\0\0\0fig\0" PADDING)
#define STRING_CHUNK FRAME("\3\3", "\x0e", "\2", "0|pear\n1|fig\n\4")
#define IDS FRAME("\4\3", "\x08", "\0", "\1\0\0\0" ZERO4)

#define BYTES(text) ((struct psort_slice){ text, sizeof(text) - 1 })

enum { VALUE_AT = 16, VALUE_BYTES = 8 };

static void say(int fd, struct psort_slice bytes)
{
	assert_int_equal(write(fd, bytes.data, bytes.length), bytes.length);
}

static void hear(int fd, struct psort_slice right)
{
	char bytes[256];

	for (size_t i = 0; i < right.length; i++)
		assert_true(is_readable(fd, -1) && read(fd, bytes + i, 1) == 1);
	/* A reply states how long its sort took. */
	if (memcmp(right.data, IDS, 5) == 0)
		memset(bytes + VALUE_AT, 0, VALUE_BYTES);
	assert_memory_equal(bytes, right.data, right.length);
}

static struct psi_process start_worker(struct psort_slice line)
{
	struct psi_process worker;

	assert_ok(psi_process_start(&worker, getenv("PSORT_WORKER"),
				    (char *const[]){ getenv("PSORT_WORKER"), NULL }, -1));
	hear(worker.stdout_fd, BYTES(GREETING));
	say(worker.stdin_fd, line);
	return worker;
}

static void assert_exits(struct psi_process *worker, int status, const char *words)
{
	char said[1024] = "";
	siginfo_t info;

	assert_int_equal(waitid(P_PID, (id_t)worker->pid, &info, WEXITED | WNOWAIT), 0);
	assert_true(info.si_code == CLD_EXITED && info.si_status == status);
	assert_true(read(worker->stderr_fd, said, sizeof said - 1) >= 0);
	assert_non_null(strstr(said, words));
	psi_process_stop(worker, 0);
}

static void the_worker_speaks_version_1(void)
{
	struct psi_process worker = start_worker(BYTES("psort-driver 1 pipe 1048576 0 0 0 \n"));

	say(worker.stdin_fd, BYTES(PING));
	hear(worker.stdout_fd, BYTES(NEXT));
	say(worker.stdin_fd, BYTES(BUFFER_CHUNK));
	hear(worker.stdout_fd, BYTES(IDS));
	say(worker.stdin_fd, BYTES(STRING_CHUNK));
	hear(worker.stdout_fd, BYTES(IDS));
	say(worker.stdin_fd, BYTES(GOODBYE));
	assert_exits(&worker, 0, "");
}

static void the_worker_refuses_what_no_driver_sends(void)
{
	const struct {
		struct psort_slice input;
		const char *words;
	} cases[] = {
		{ BYTES("psort-driver 2 pipe 64 0 0 0 \n"), "protocol version 1" },
		{ BYTES("psort-driver 1 pipe\n"), "malformed" },
		{ BYTES("psort-driver 1 pipe 0 0 0 0 \n"), "malformed" },
		{ BYTES("psort-driver 1 pipe 1073741825 0 0 0 \n"), "malformed" },
		{ BYTES("psort-driver 1 pigeon 64 0 0 0 \n"), "no transport named pigeon" },
		{ BYTES("psort-driver 1 socket 64 0 0 0 \n"), "neither a socket nor an address" },
		{ BYTES("psort-driver 1 pipe 8 0 0 0 \n" STRING_CHUNK), "over the limit of 8" },
		{ BYTES("psort-driver 1 pipe 64 0 0 0 \n" NEXT), "a frame of type 5" },
		{ BYTES("psort-driver 1 pipe 64 0 0 0 \n" FRAME("\3\3", "\1", "\2", "\4")),
		  "more rows than it can have" },
		{ BYTES("psort-driver 1 pipe 64 0 0 0 \n" FRAME("\3\3", "\1", "\1", "\4")),
		  "record 1: the chunk does not hold the 1 records" },
		{ BYTES("psort-driver 1 pipe 64 0 0 0 \n" FRAME("\2\3", "\1", "\1", "x")),
		  "record 1: the chunk does not hold the 1 records" },
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		struct psi_process worker = start_worker(cases[i].input);

		assert_exits(&worker, 1, cases[i].words);
	}
}

/* Runs as the driver's worker. A wrong byte ends it, and the driver quotes the reason. */
static int play_worker(bool string)
{
	char line[64];
	const int length = snprintf(line, sizeof line, "psort-driver 1 pipe 1048576 %ld 0 0 \n",
				    (long)getppid());

	say(STDOUT_FILENO, BYTES(GREETING));
	hear(STDIN_FILENO, (struct psort_slice){ line, (size_t)length });
	hear(STDIN_FILENO, BYTES(PING));
	say(STDOUT_FILENO, BYTES(NEXT));
	hear(STDIN_FILENO, string ? BYTES(STRING_CHUNK) : BYTES(BUFFER_CHUNK));
	say(STDOUT_FILENO, BYTES(IDS));
	hear(STDIN_FILENO, BYTES(GOODBYE));
	return 0;
}

static const char *program;

static void the_driver_speaks_version_1(void)
{
	static const char *const codecs[] = { "buffer", "string" };

	for (size_t i = 0; i < COUNT(codecs); i++) {
		struct psort_options options = options_for(1);
		struct psort_record rows[] = { { 4, { 7 }, "pear" }, { 3, { 9 }, "fig, padded" } };

		options.worker_argv = (const char *const[]){ program, "worker", codecs[i], NULL };
		options.codec = psort_codec_find(codecs[i]);

		struct psort_driver *const driver = start_driver(options);

		assert_ok(psort_driver_sort(driver, rows, COUNT(rows), &record_order));
		assert_int_equal(psort_record_id(&rows[0]), 9);
		psort_driver_free(driver);
	}
}

int main(int argc, char **argv)
{
	static const struct test tests[] = {
		TEST(the_worker_speaks_version_1, PIPE),
		TEST(the_worker_refuses_what_no_driver_sends, PIPE),
		TEST(the_driver_speaks_version_1, PIPE),
	};

	program = argv[0];
	if (argc == 3)
		return play_worker(strcmp(argv[2], "string") == 0);
	return run_isolated(tests, COUNT(tests), argv);
}
