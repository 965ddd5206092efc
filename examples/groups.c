/*
 * groups MIB FILE...: each line of the files is an amount, a space and a name. Prints each name's
 * sum and count, in the order of the names, and in so much memory however many names there are. One
 * thread reads each file, and several lay out the output.
 */
#include <psort/psort.h>

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FILES_MAX = 64, TAKERS = 4, PUSHED_ROWS = 256 };

struct group {
	struct psort_slice name;
	uint64_t sum;
	uint64_t count;
};

static const struct psort_key key = PSORT_KEY(struct group, name, 0);
static const struct psort_order order = { .row_size = sizeof(struct group),
					  .keys = &key,
					  .key_count = 1 };

static struct psort_stream *stream;

/* The lock guards the two after it, and the output. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t next_batch;
static bool has_failed;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

/* Tells of the first failure, and stops all threads. */
static void fail(const char *what, const char *why)
{
	pthread_mutex_lock(&lock);
	if (!has_failed)
		fprintf(stderr, "groups: %s: %s\n", what, why);
	has_failed = true;
	pthread_cond_broadcast(&changed);
	pthread_mutex_unlock(&lock);
	psort_stream_cancel(stream);
}

static void add(void *kept, const void *later, void *context)
{
	struct group *const group = kept;
	const struct group *const more = later;

	(void)context;
	group->sum += more->sum;
	group->count += more->count;
}

static bool parse(char *line, struct group *row)
{
	char *end;
	const unsigned long long amount = strtoull(line, &end, 10);

	if (*line < '0' || *line > '9' || *end != ' ' || amount > UINT32_MAX)
		return false;
	*row = (struct group){ { end + 1, strcspn(end + 1, "\n") }, amount, 1 };
	return true;
}

/* A push copies the rows and their names, so the lines can be used again at once. */
static void *push_file(void *path)
{
	FILE *const file = fopen(path, "r");
	const char *problem = file ? NULL : strerror(errno);
	char *lines[PUSHED_ROWS] = { 0 };
	size_t rooms[PUSHED_ROWS] = { 0 };
	struct group rows[PUSHED_ROWS];

	while (!problem && !feof(file)) {
		size_t count = 0;

		while (!problem && count < PUSHED_ROWS &&
		       getline(&lines[count], &rooms[count], file) > 0) {
			if (!parse(lines[count], &rows[count]))
				problem = "a line is not an amount below 2^32, a space and a name";
			count++;
		}
		if (!problem && count < PUSHED_ROWS && !feof(file))
			problem = strerror(errno);
		if (!problem && psort_stream_push(stream, rows, count))
			problem = psort_last_error();
	}
	if (problem)
		fail(path, problem);
	for (size_t i = 0; i < PUSHED_ROWS; i++)
		free(lines[i]);
	if (file)
		fclose(file);
	return NULL;
}

/* Batches are laid out side by side, and written in the order of their numbers. */
static void print(const struct psort_batch *batch)
{
	const struct group *const groups = batch->rows;
	char *text = NULL;
	size_t bytes = 0;
	FILE *const memory = open_memstream(&text, &bytes);
	bool ok = memory;

	for (size_t i = 0; ok && i < batch->count; i++)
		ok = fprintf(memory, "%" PRIu64 " %" PRIu64 " %.*s\n", groups[i].sum,
			     groups[i].count, (int)groups[i].name.length,
			     (const char *)groups[i].name.data) > 0;
	if (!memory || fclose(memory) || !ok)
		fail("output", strerror(errno));
	pthread_mutex_lock(&lock);
	while (next_batch != batch->number && !has_failed)
		pthread_cond_wait(&changed, &lock);
	ok = has_failed || (fwrite(text, 1, bytes, stdout) == bytes && !fflush(stdout));
	next_batch += ok;
	pthread_cond_broadcast(&changed);
	pthread_mutex_unlock(&lock);
	if (!ok)
		fail("output", strerror(errno));
	free(text);
}

static void *take_batches(void *unused)
{
	struct psort_batch *batch;
	int err;

	while (!(err = psort_stream_take(stream, &batch)) && batch) {
		print(batch);
		psort_batch_free(batch);
	}
	if (err)
		fail("sorting", psort_last_error());
	return unused;
}

/* arguments may be NULL. */
static void run_threads(void *(*run)(void *), char **arguments, int count)
{
	pthread_t threads[FILES_MAX];
	int started = 0, err = 0;

	while (started < count && !(err = pthread_create(&threads[started], NULL, run,
							 arguments ? arguments[started] : NULL)))
		started++;
	if (err)
		fail("cannot start a thread", strerror(err));
	while (started)
		pthread_join(threads[--started], NULL);
}

int main(int argc, char **argv)
{
	char *end = NULL;
	const unsigned long mib = argc > 2 ? strtoul(argv[1], &end, 10) : 0;
	const struct psort_stream_options options = { .size = sizeof options,
						      .order = &order,
						      .memory_bytes = (size_t)mib << 20,
						      .combine = add };

	if (!mib || *end || mib > SIZE_MAX >> 20 || argc - 2 > FILES_MAX) {
		fail("usage", "groups MIB FILE..., with up to 64 files");
	} else if (psort_stream_new(&stream, &options)) {
		fail("sorting", psort_last_error());
	} else {
		run_threads(push_file, argv + 2, argc - 2);
		run_threads(take_batches, NULL, TAKERS);
	}
	psort_stream_free(stream);
	return has_failed;
}
