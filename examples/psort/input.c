/*
 * Reads the input. A copy beats a mapping: it gets huge pages, and no SIGBUS if somebody cuts the
 * file short meanwhile.
 */
#include "input.h"

#include "report.h"
#include "tasks.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIECE_BYTES = 4 << 20, FIRST_CAPACITY = 1 << 16 };

struct pieces {
	int fd;
	off_t start;
	char *data;
	size_t length;
	atomic_size_t bytes_read;
};

static void read_piece(void *context, size_t piece, unsigned thread)
{
	struct pieces *const pieces = context;
	const size_t at = piece * PIECE_BYTES;
	const ssize_t got =
		pread(pieces->fd, pieces->data + at, least(PIECE_BYTES, pieces->length - at),
		      pieces->start + (off_t)at);

	(void)thread;
	if (got > 0)
		pieces->bytes_read += (size_t)got;
	report_progress("reading", pieces->bytes_read, pieces->length);
}

/* Returns how much of a regular file lies ahead, and 0 for anything else. */
static size_t stated_length(int fd, off_t start)
{
	struct stat status;

	if (start < 0 || fstat(fd, &status) || !S_ISREG(status.st_mode) || status.st_size < start)
		return 0;
	return status.st_size - start < PTRDIFF_MAX ? (size_t)(status.st_size - start) :
						      PTRDIFF_MAX;
}

static void read_to_end(struct input *input, int fd, size_t capacity)
{
	for (;;) {
		if (input->length == capacity) {
			char *const larger = allocate(2, capacity + INPUT_SLACK);

			memcpy(larger, input->data, input->length);
			free(input->data);
			input->data = larger;
			capacity *= 2;
		}

		const ssize_t got = read(fd, input->data + input->length, capacity - input->length);

		if (got == 0)
			return;
		if (got > 0)
			input->length += (size_t)got;
		else if (errno != EINTR)
			die("cannot read %s: %s", input->name, strerror(errno));
	}
}

struct input input_read(const char *path)
{
	const bool is_stdin = !path || strcmp(path, "-") == 0;
	const int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	struct input input = { .name = is_stdin ? "standard input" : path };

	if (fd < 0)
		die("cannot read %s: %s", input.name, strerror(errno));

	struct pieces pieces = { .fd = fd, .start = lseek(fd, 0, SEEK_CUR) };

	pieces.length = stated_length(fd, pieces.start);
	pieces.data = input.data = allocate(pieces.length + FIRST_CAPACITY + INPUT_SLACK, 1);
	tasks_run(divide_up(pieces.length, PIECE_BYTES), read_piece, &pieces);
	/* If a piece fell short, plain reading starts over and meets the cause. */
	if (pieces.bytes_read == pieces.length && lseek(fd, (off_t)pieces.length, SEEK_CUR) >= 0)
		input.length = pieces.length;
	read_to_end(&input, fd, pieces.length + FIRST_CAPACITY);
	memset(input.data + input.length, 0, INPUT_SLACK);
	if (!is_stdin)
		close(fd);
	return input;
}
