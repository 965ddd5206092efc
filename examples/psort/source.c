/* Files are copied, not mapped: so there is no SIGBUS if somebody cuts one short meanwhile. */
#include "source.h"

#include "fields.h"
#include "options.h"
#include "report.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* After a block: room for a last line end, and for reading past that. */
enum { SLACK_BYTES = 2 + LINE_SLACK_BYTES };

static bool is_stdin(const struct source *source)
{
	return strcmp(source->path, "-") == 0;
}

static struct source source_at(const char *path)
{
	return (struct source){ .path = path,
				.name = strcmp(path, "-") == 0 ? "standard input" : path };
}

static _Noreturn void fail(const struct source *source)
{
	die("cannot read %s: %s", source->name, strerror(errno));
}

void source_open(struct source *source)
{
	if (!source->opened)
		source->fd = is_stdin(source) ? STDIN_FILENO :
						open(source->path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	source->opened = true;
	if (source->fd < 0)
		fail(source);
}

/* Appends up to so many bytes, and returns their number. */
static size_t read_some(struct source *source, struct bytes *text, size_t most)
{
	ssize_t got;

	source_open(source);
	while ((got = read(source->fd, bytes_room(text, most), least(most, INT32_MAX))) < 0)
		if (errno != EINTR)
			fail(source);
	text->used += (size_t)got;
	source->ended = !got;
	if (source->ended && !is_stdin(source))
		close(source->fd);
	return (size_t)got;
}

static void add_source(struct inputs *inputs, const char *path)
{
	/* The room doubles at each power of two. */
	if (!(inputs->count & (inputs->count - 1)))
		inputs->sources =
			resize(inputs->sources, 2 * inputs->count + 1, sizeof *inputs->sources);
	inputs->sources[inputs->count++] = source_at(path);
}

static void read_list(struct inputs *inputs)
{
	struct source list = source_at(options.input_list);
	struct bytes *const names = &inputs->names;

	while (!list.ended)
		read_some(&list, names, 1 << 16);
	if (!names->used)
		die("%s names no input", list.name);
	*bytes_room(names, 1) = '\0';
	for (size_t at = 0; at < names->used;) {
		const char *const name = (const char *)names->data + at;

		if (!*name || strcmp(name, "-") == 0)
			die("%s: name %zu is %s", list.name, inputs->count + 1,
			    *name ? "'-', which a list cannot hold" : "empty");
		add_source(inputs, name);
		at += strlen(name) + 1;
	}
}

void inputs_list(struct inputs *inputs, const struct format *format)
{
	bool sized = true;

	*inputs = (struct inputs){ .format = format };
	if (options.input_list)
		read_list(inputs);
	for (size_t i = 0; i < options.input_count; i++)
		add_source(inputs, options.inputs[i]);
	if (!inputs->count)
		add_source(inputs, "-");
	for (size_t i = 0; i < inputs->count; i++) {
		struct source *const source = &inputs->sources[i];
		struct stat status;

		if (is_stdin(source) ? fstat(STDIN_FILENO, &status) :
				       stat(source->path, &status) || access(source->path, R_OK))
			fail(source);
		source->device = status.st_dev;
		source->inode = status.st_ino;
		sized &= S_ISREG(status.st_mode);
		inputs->bytes_total = sized ? inputs->bytes_total + (uint64_t)status.st_size : 0;
	}
}

bool inputs_include(const struct inputs *inputs, int fd)
{
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return false;
	for (size_t i = 0; i < inputs->count; i++)
		if (inputs->sources[i].device == status.st_dev &&
		    inputs->sources[i].inode == status.st_ino)
			return true;
	return false;
}

void inputs_free(struct inputs *inputs)
{
	for (size_t i = 0; i < inputs->count; i++) {
		free(inputs->sources[i].rest.data);
		psort_decoder_free(inputs->sources[i].decoder);
	}
	free(inputs->sources);
	free(inputs->names.data);
}

bool source_read(struct inputs *inputs, struct source *source, struct block *block, size_t bytes)
{
	const struct format *const format = inputs->format;
	struct bytes *const text = &block->text;
	const unsigned char *end;
	size_t first = 0, wanted = 0;

	if (source->ended)
		return false;
	*block = (struct block){ .source = source, .text = *text, .lines = source->lines };
	text->used = 0;
	bytes_add(text, source->rest.data, source->rest.used);
	/* What a pipe has is taken at once. But a long record is looked at only as it doubles. */
	do {
		do
			inputs->bytes_read +=
				read_some(source, text, greatest(bytes, text->used / 2));
		while (text->used < wanted && !source->ended);
		wanted = text->used < bytes ? 0 : 2 * text->used;
		block->last = source->ended;
		memset(bytes_room(text, SLACK_BYTES), 0, SLACK_BYTES);
		block->left = bytes_from(text, first);
		source->started = source->started || !format->start || format->start(block);
		first = (size_t)(block->left.at - text->data);
		end = source->started ? format->cut(block) : block->left.at;
	} while (!source->ended && end == block->left.at);
	free(source->rest.data);
	source->rest = (struct bytes){ 0 };
	bytes_add(&source->rest, end, span_length((struct span){ end, block->left.end }));
	source->lines = block_line(block, end) - 1;
	block->left.end = end;
	return true;
}

bool block_parse(const struct inputs *inputs, struct block *block, struct batch *batch,
		 size_t bytes)
{
	if (block->parsed)
		return false;
	batch->rows.used = batch->keys.used = batch->count = batch->largest = 0;
	inputs->format->parse(block, batch, bytes);
	return true;
}

void batch_check(const struct block *block, const struct batch *batch)
{
	if (*batch->problem)
		die("%s: %s", block->source->name, batch->problem);
}

void block_free(struct block *block, struct batch *batch)
{
	free(block->text.data);
	free(batch->rows.data);
	free(batch->keys.data);
	scratch_free(&batch->scratch);
}
