/*
 * A user's program, valid as C11 and as C++17: sorts on worker processes over each transport, and
 * checks the result. An argument names the worker; without one the library has to find it.
 */
#include <psort/psort.h>

#include <stdio.h>
#include <string.h>

enum { ROWS = 20000, SCORES = 1009, TRANSPORTS = 4 };

struct row {
	uint32_t score;
	uint32_t position;
};

static struct row rows[ROWS];

static uint32_t score_at(uint32_t position)
{
	return position * 7919 % SCORES;
}

/* Rows that are all from the input, and strictly ordered, can only be its stable sort. */
static bool is_right(void)
{
	for (size_t i = 0; i < ROWS; i++) {
		if (rows[i].position >= ROWS || rows[i].score != score_at(rows[i].position))
			return false;
		if (i &&
		    (rows[i - 1].score == rows[i].score ? rows[i - 1].position >= rows[i].position :
							  rows[i - 1].score < rows[i].score))
			return false;
	}
	return true;
}

static void count_sent(const struct psort_event *event, void *bytes)
{
	if (event->phase == PSORT_PHASE_SEND)
		*(size_t *)bytes += event->bytes;
}

static bool sorts_over(const char *transport, const char *worker)
{
	const struct psort_key key = PSORT_KEY(struct row, score, PSORT_DESCENDING);
	const struct psort_order order = { sizeof(struct row), &key, 1, NULL, NULL, 0 };
	const char *const worker_argv[] = { worker, NULL };
	struct psort_options options;
	struct psort_driver *driver;
	size_t sent = 0;

	for (uint32_t i = 0; i < ROWS; i++) {
		rows[i].score = score_at(i);
		rows[i].position = i;
	}
	memset(&options, 0, sizeof options);
	options.size = sizeof options;
	options.workers = 2;
	options.transport = psort_transport_find(transport);
	options.worker_argv = worker ? worker_argv : NULL;
	options.observe = count_sent;
	options.observe_context = &sent;

	int err = psort_driver_new(&driver, &options);

	if (!err)
		err = psort_driver_sort(driver, rows, ROWS, &order);
	if (err)
		fprintf(stderr, "%s\n", psort_last_error());
	psort_driver_free(driver);
	return !err && sent > 0 && is_right();
}

int main(int argc, char **argv)
{
	const char *const transports[TRANSPORTS] = { "pipe", "file", "socket", "shm" };
	int status = 0;

	printf("1..%d\n", TRANSPORTS);
	for (int i = 0; i < TRANSPORTS; i++) {
		const bool ok = sorts_over(transports[i], argc > 1 ? argv[1] : NULL);

		printf("%s %d - %s\n", ok ? "ok" : "not ok", i + 1, transports[i]);
		status |= !ok;
	}
	return status;
}
