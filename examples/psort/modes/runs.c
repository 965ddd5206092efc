/*
 * A run is a series of chunks: two sizes, the rows as they lie in memory, and then their texts. So
 * no row is parsed twice, and every format can be merged in passes.
 */
#include "modes/runs.h"

#include "cli/options.h"
#include "cli/report.h"
#include "io/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { CHUNK_BYTES = 16 << 10 };

struct chunk {
	size_t row_bytes;
	size_t text_bytes;
};

static void need(bool done, const char *verb)
{
	if (!done)
		die("cannot %s a temporary file: %s", verb, strerror(errno));
}

/* Opens a file that has no name, or loses it at once. */
static int open_in(const char *directory)
{
	char name[PATH_MAX];
	int fd = open_nameless(directory, 0600);

	if (fd >= 0)
		return fd;
	errno = ENAMETOOLONG;
	if (snprintf(name, sizeof name, "%s/.psort-XXXXXX", directory) < (int)sizeof name &&
	    (fd = mkostemp(name, O_CLOEXEC)) >= 0)
		unlink(name);
	return fd;
}

/* The directory is the one that a sort would use. */
static FILE *open_file(void)
{
	const char *const given = options.directory ? options.directory : getenv("TMPDIR");
	const bool chosen = given && *given;
	int fd = open_in(chosen ? given : "/var/tmp");

	if (fd < 0 && !chosen)
		fd = open_in("/tmp");

	FILE *const file = fd < 0 ? NULL : fdopen(fd, "w");

	if (!file)
		die("cannot make a temporary file in %s: %s", chosen ? given : "/var/tmp or /tmp",
		    strerror(errno));
	return file;
}

void runs_begin(struct runs *runs)
{
	if (!runs->file)
		runs->file = open_file();
	runs->list = resize(runs->list, runs->count + 1, sizeof *runs->list);
	runs->list[runs->count].at = runs->count ? runs->list[runs->count - 1].end : 0;
}

static void put(const struct runs *runs, const void *data, size_t bytes)
{
	need(!bytes || fwrite(data, bytes, 1, runs->file) == 1, "write");
}

static void write_chunk(struct runs *runs)
{
	put(runs, &(struct chunk){ runs->rows.used, runs->texts.used }, sizeof(struct chunk));
	put(runs, runs->rows.data, runs->rows.used);
	put(runs, runs->texts.data, runs->texts.used);
	runs->rows.used = runs->texts.used = 0;
}

void runs_add(struct runs *runs, const struct row_layout *layout, const void *row)
{
	bytes_add(&runs->rows, row, layout->order.row_size);
	row_copy_texts(layout, row, &runs->texts);
	if (runs->rows.used + runs->texts.used >= CHUNK_BYTES)
		write_chunk(runs);
}

void runs_end(struct runs *runs)
{
	if (runs->rows.used)
		write_chunk(runs);
	need(fflush(runs->file) == 0, "write");
	runs->list[runs->count++].end = ftello(runs->file);
}

static void get(const struct runs *runs, struct run *run, void *data, size_t bytes)
{
	for (size_t done = 0; done < bytes;) {
		errno = EIO; /* if the file ends too soon */

		const ssize_t got = pread(fileno(runs->file), (char *)data + done,
					  least(bytes - done, INT32_MAX), run->at);

		need(got > 0, "read");
		done += (size_t)got;
		run->at += got;
	}
}

bool runs_read(const struct runs *runs, size_t index, const struct row_layout *layout,
	       struct batch *batch)
{
	struct run *const run = &runs->list[index];
	struct chunk chunk;

	if (run->at == run->end)
		return false;
	get(runs, run, &chunk, sizeof chunk);

	const size_t bytes = chunk.row_bytes + chunk.text_bytes;
	unsigned char *const rows = bytes_room(&batch->rows, bytes);
	const unsigned char *texts = rows + chunk.row_bytes;

	get(runs, run, rows, bytes);
	batch->count = chunk.row_bytes / layout->order.row_size;
	for (size_t i = 0; i < batch->count; i++)
		texts = row_link_texts(layout, rows + i * layout->order.row_size, texts);
	return true;
}

void runs_free(struct runs *runs)
{
	if (runs->file)
		fclose(runs->file);
	free(runs->list);
	free(runs->rows.data);
	free(runs->texts.data);
}
