/* What lies past a driver's limits is refused before any row moves, and what lies within works. */
#include "faults/harness.h"

#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define REFUSE(words, ...)                                                                   \
	assert_refused(                                                                      \
		(struct psort_options){ .size = sizeof(struct psort_options), __VA_ARGS__ }, \
		-EINVAL, words)

static void bad_options(void)
{
	const struct psort_transport *const pipe = psort_transport_pipe();
	struct psort_transport broken = *pipe;

	assert_int_equal(psort_driver_new(NULL, NULL), -EINVAL);
	REFUSE("at most 1024 workers", .workers = 1025);
	REFUSE("unknown value 9", .dispatch = (enum psort_dispatch)9);
	REFUSE("timeout_ms needs a transport", .timeout_ms = 1);
	REFUSE("needs observe", .observe_context = &broken);
	REFUSE("over the limit", .transport = pipe, .io_bytes = ((size_t)1 << 30) + 1);
	REFUSE("takes no address", .transport = pipe, .address = "/");
	REFUSE("worker_argv is empty", .transport = pipe, .worker_argv = LIST(NULL));
	REFUSE("hosts is empty", .transport = pipe, .hosts = LIST(NULL));
	REFUSE("need each other", .transport = pipe, .hosts = LIST("a"));
	REFUSE("starts with '-'", .transport = pipe, .worker_argv = LIST("true", "{host}"),
	       .hosts = LIST("-a"));
	REFUSE("shares a descriptor", .transport = psort_transport_shm(),
	       .worker_argv = LIST("true", "{host}"), .hosts = LIST("a"));
	REFUSE("not host:port", .transport = psort_transport_socket(), .address = "127.0.0.1");
	REFUSE("not host:port", .transport = psort_transport_socket(), .address = "[::1]:65536");
	broken.send = NULL;
	REFUSE("lacks send or receive", .transport = &broken);
	broken.name = "two words";
	REFUSE("name must be", .transport = &broken);
}

static int compare_nothing(const void *a, const void *b, void *context)
{
	(void)a;
	(void)b;
	(void)context;
	abort();
}

static void what_cannot_travel(void)
{
	const struct psort_order by_function = { .row_size = sizeof(char *),
						 .compare = compare_nothing };
	const struct psort_key key = { PSORT_CHAR_POINTER, 0, 0, sizeof(char *) };
	const char *rows[] = { "z", "a key that is too long for a record", "b" };
	struct psort_options options = options_for(1);

	options.codec = psort_codec_buffer();

	struct psort_driver *const driver = start_driver(options);

	assert_int_equal(psort_driver_sort(driver, rows, COUNT(rows), &by_function), -ENOTSUP);
	assert_int_equal(psort_driver_sort(driver, rows, COUNT(rows),
					   &(struct psort_order){ sizeof *rows, &key, 1 }),
			 -EMSGSIZE);
	assert_message("row 1 has 36 key bytes");
	assert_string_equal(rows[0], "z");
	assert_string_equal(rows[2], "b");
	assert_sorts(driver, FEW_ROWS);
	psort_driver_free(driver);
}

/* Each key is more than a chunk's usual bytes, and every byte of it needs an escape. */
static void keys_of_megabytes(void)
{
	enum { ROWS = 5, KEY_BYTES = 3 << 20 };
	static const size_t extra[ROWS] = { 2, 0, 2, 1, 0 }, right[ROWS] = { 1, 4, 3, 0, 2 };
	static char text[KEY_BYTES + 2 * ROWS];
	const struct psort_key key = { PSORT_SLICE, 0, 0, sizeof(struct psort_slice) };
	struct psort_driver *const driver = start_driver(options_for(1));
	struct psort_slice rows[ROWS];

	memset(text, '\n', sizeof text);
	for (size_t i = 0; i < ROWS; i++)
		rows[i] = (struct psort_slice){ text + i, KEY_BYTES + extra[i] };
	assert_ok(psort_driver_sort(driver, rows, ROWS,
				    &(struct psort_order){ sizeof *rows, &key, 1 }));
	for (size_t i = 0; i < ROWS; i++)
		assert_ptr_equal(rows[i].data, text + right[i]);
	psort_driver_free(driver);
}

static void more_workers_than_get_large_pipes(void)
{
	struct psort_driver *const driver = start_driver(options_for(16));

	assert_int_equal(list_children(NULL), 16);
	assert_sorts(driver, 8 * (size_t)MANY_ROWS);
	psort_driver_free(driver);
}

int main(int argc, char **argv)
{
	static const struct test tests[] = {
		TEST(bad_options, PIPE),
		TEST(what_cannot_travel, PIPE),
		TEST(keys_of_megabytes, SHM),
		TEST(more_workers_than_get_large_pipes, PIPE),
	};

	(void)argc;
	return run_isolated(tests, COUNT(tests), argv);
}
