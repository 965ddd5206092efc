/* Files are copied, not mapped: so there is no SIGBUS if somebody cuts one short meanwhile. */
#include "io/input.h"

#include "cli/report.h"
#include "io/compressed.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct kept_bytes {
	struct kept_bytes *next;
	struct span left;
	unsigned char data[];
};

static bool is_stdin(const struct input *input)
{
	return strcmp(input->path, "-") == 0;
}

static _Noreturn void fail(const struct input *input)
{
	die("cannot read %s: %s", input->name, strerror(errno));
}

struct input input_at(const char *path, bool may_unpack)
{
	struct input input = { .path = path };
	struct stat status;

	input.name = is_stdin(&input) ? "standard input" : path;
	if (is_stdin(&input) ? fstat(STDIN_FILENO, &status) :
			       stat(path, &status) || access(path, R_OK))
		fail(&input);
	input.device = status.st_dev;
	input.inode = status.st_ino;
	input.decompressor = (struct program){ .name = may_unpack ? compression_named(path) : NULL,
					       .file_name = path };
	input.is_plain_file = S_ISREG(status.st_mode) && !input.decompressor.name;
	input.size = input.is_plain_file ? (uint64_t)status.st_size : 0;
	input.is_named_file = S_ISREG(status.st_mode) && !is_stdin(&input);
	input.stored_bytes = input.is_named_file ? (uint64_t)status.st_size : 0;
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
	input->offset = input->is_plain_file && is_stdin(input) ?
				(uint64_t)lseek(input->fd, 0, SEEK_CUR) :
				0;
	if (input->is_plain_file && input->bytes_forgotten)
		input_seek(input, input->bytes_forgotten);
	if (input->decompressor.name) {
		program_start(&input->decompressor, "-dc", input->fd);
		close(input->fd);
		input->fd = input->decompressor.pipe_fd;
	}
}

static void keep(struct input *input, const unsigned char *data, size_t count)
{
	struct kept_bytes *const kept = resize(NULL, 1, sizeof *kept + count);

	*kept = (struct kept_bytes){ NULL, { kept->data, kept->data + count } };
	memcpy(kept->data, data, count);
	*(input->first_kept ? &input->last_kept->next : &input->first_kept) = kept;
	input->last_kept = kept;
}

/* Without a text, the bytes are dropped. */
static size_t give_kept(struct input *input, struct bytes *text, size_t most)
{
	struct kept_bytes *const kept = input->first_kept;
	const size_t count = least(most, span_length(kept->left));

	if (text)
		bytes_add(text, kept->left.at, count);
	kept->left.at += count;
	if (kept->left.at == kept->left.end) {
		input->first_kept = kept->next;
		free(kept);
	}
	return count;
}

size_t input_read(struct input *input, struct bytes *text, size_t most)
{
	ssize_t got;

	if (input->first_kept && !input->keeps)
		return give_kept(input, text, most);
	if (input->ends_after_kept) {
		input->ended = true;
		return 0;
	}
	input_open(input);
	if (input->ends_at_size && input->size - input->offset < most)
		most = (size_t)(input->size - input->offset);
	while ((got = read(input->fd, bytes_room(text, most), least(most, INT32_MAX))) < 0)
		if (errno != EINTR)
			fail(input);
	if (got && input->keeps && !input->is_plain_file)
		keep(input, text->data + text->used, (size_t)got);
	text->used += (size_t)got;
	input->bytes_given += (uint64_t)got;
	input->offset += (uint64_t)got;
	/* Only the program's status tells the end of a file from a file that is cut short. */
	if (!got && input->decompressor.name)
		program_finish(&input->decompressor);
	input->ended = !got;
	return (size_t)got;
}

void input_read_at(const struct input *input, unsigned char *to, size_t count, uint64_t offset)
{
	for (size_t done = 0; done < count;) {
		const ssize_t got =
			pread(input->fd, to + done, count - done, (off_t)(offset + done));

		if (!got)
			die("cannot read %s: it was cut short meanwhile", input->name);
		if (got < 0 && errno != EINTR)
			fail(input);
		done += got > 0 ? (size_t)got : 0;
	}
}

void input_seek(struct input *input, uint64_t offset)
{
	if (lseek(input->fd, (off_t)offset, SEEK_SET) < 0)
		fail(input);
	input->offset = offset;
}

void input_end_at(struct input *input, uint64_t offset)
{
	input->size = offset;
	input->ends_at_size = true;
}

void input_keep(struct input *input)
{
	input->keeps = true;
}

void input_forget(struct input *input, size_t count)
{
	if (!input->keeps)
		return;
	input->bytes_given -= count;
	input->bytes_forgotten += count;
	while (count && input->first_kept)
		count -= give_kept(input, NULL, count);
}

void input_rewind(struct input *input)
{
	if (!input->is_plain_file) {
		input->ends_after_kept = input->ended;
		if (input->ended)
			input_close(input);
	} else if (!is_stdin(input)) {
		input_close(input);
		input->opened = false;
	} else {
		input_seek(input, input->offset - input->bytes_given);
	}
	input->keeps = input->ended = false;
}

void input_drop(struct input *input)
{
	input_close(input);
	while (input->first_kept)
		give_kept(input, NULL, SIZE_MAX);
}

void input_reopen(struct input *input, uint64_t offset)
{
	input_drop(input);
	input->opened = input->ended = input->ends_after_kept = false;
	input->bytes_forgotten = offset;
}

void input_close(struct input *input)
{
	if (input->decompressor.name)
		program_stop(&input->decompressor);
	else if (input->opened && !is_stdin(input) && input->fd >= 0)
		close(input->fd);
	input->fd = is_stdin(input) ? input->fd : -1;
	input->ended = true;
}
