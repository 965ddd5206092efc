/* Files are copied, not mapped: so there is no SIGBUS if somebody cuts one short meanwhile. */
#include "io/input.h"

#include "cli/report.h"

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
	input.is_plain_file = S_ISREG(status.st_mode);
	input.size = input.is_plain_file ? (uint64_t)status.st_size : 0;
	return input;
}

void input_open(struct input *input)
{
	if (!input->opened)
		input->fd = is_stdin(input) ? STDIN_FILENO :
					      open(input->path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	input->opened = true;
	if (input->fd < 0)
		fail(input);
}

size_t input_read(struct input *input, struct bytes *text, size_t most)
{
	ssize_t got;

	input_open(input);
	while ((got = read(input->fd, bytes_room(text, most), least(most, INT32_MAX))) < 0)
		if (errno != EINTR)
			fail(input);
	text->used += (size_t)got;
	input->ended = !got;
	if (input->ended && !is_stdin(input))
		close(input->fd);
	return (size_t)got;
}
