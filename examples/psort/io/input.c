/* Files are copied, not mapped: so there is no SIGBUS if somebody cuts one short meanwhile. */
#include "io/input.h"

#include "cli/report.h"
#include "io/compressed.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_stdin(const struct input *input)
{
	return strcmp(input->path, "-") == 0;
}

static _Noreturn void fail(const struct input *input)
{
	die("cannot read %s: %s", input->name, strerror(errno));
}

struct input input_at(const char *path)
{
	struct input input = { .path = path };
	struct stat status;

	input.name = is_stdin(&input) ? "standard input" : path;
	if (is_stdin(&input) ? fstat(STDIN_FILENO, &status) :
			       stat(path, &status) || access(path, R_OK))
		fail(&input);
	input.device = status.st_dev;
	input.inode = status.st_ino;
	input.decompressor = (struct program){ .name = compression_named(path), .file_name = path };
	input.is_plain_file = S_ISREG(status.st_mode) && !input.decompressor.name;
	input.size = input.is_plain_file ? (uint64_t)status.st_size : 0;
	return input;
}

void input_open(struct input *input)
{
	if (input->opened)
		return;
	input->opened = true;
	input->fd =
		is_stdin(input) ? STDIN_FILENO : open(input->path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (input->fd < 0)
		fail(input);
	if (input->decompressor.name) {
		program_start(&input->decompressor, "-dc", input->fd);
		close(input->fd);
		input->fd = input->decompressor.pipe_fd;
	}
}

size_t input_read(struct input *input, struct bytes *text, size_t most)
{
	ssize_t got;

	input_open(input);
	while ((got = read(input->fd, bytes_room(text, most), least(most, INT32_MAX))) < 0)
		if (errno != EINTR)
			fail(input);
	text->used += (size_t)got;
	/* Only the program's status tells the end of a file from a file that is cut short. */
	if (!got && input->decompressor.name)
		program_finish(&input->decompressor);
	if (!got)
		input_close(input);
	return (size_t)got;
}

void input_close(struct input *input)
{
	if (input->decompressor.name)
		program_stop(&input->decompressor);
	else if (input->opened && !input->ended && !is_stdin(input))
		close(input->fd);
	input->ended = true;
}
