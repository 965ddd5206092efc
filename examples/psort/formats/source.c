/* Cuts the inputs into blocks of whole records. */
#include "formats/source.h"

#include "cli/options.h"
#include "cli/report.h"
#include "keys/fields.h"

#include <stdlib.h>
#include <sys/stat.h>

/* After a block: room for a last line end, and for reading past that. */
enum { SLACK_BYTES = 2 + LINE_SLACK_BYTES };

/* Without -S, a preview holds at most the default of inputs that cannot be read twice. */
enum { PREVIEW_BLOCK_BYTES = 128 << 10, PREVIEW_DEFAULT_BYTES = 256 << 20 };

static void add_source(struct inputs *inputs, const char *path)
{
	/* The room doubles at each power of two. */
	if (!(inputs->count & (inputs->count - 1)))
		inputs->sources =
			resize(inputs->sources, 2 * inputs->count + 1, sizeof *inputs->sources);
	inputs->sources[inputs->count++] =
		(struct source){ .input = input_at(path), .line_end = options.terminator };
}

static void read_list(struct inputs *inputs)
{
	struct input list = input_at(options.input_list);
	struct bytes *const names = &inputs->names;

	while (!list.ended)
		input_read(&list, names, 1 << 16);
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
		const struct input *const input = &inputs->sources[i].input;

		sized &= input->is_plain_file;
		inputs->bytes_total = sized ? inputs->bytes_total + input->size : 0;
	}
}

bool inputs_include(const struct inputs *inputs, int fd)
{
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return false;
	for (size_t i = 0; i < inputs->count; i++)
		if (inputs->sources[i].input.device == status.st_dev &&
		    inputs->sources[i].input.inode == status.st_ino)
			return true;
	return false;
}

void inputs_free(struct inputs *inputs)
{
	for (size_t i = 0; i < inputs->count; i++) {
		input_close(&inputs->sources[i].input);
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
	size_t wanted = 0;

	if (source->input.ended)
		return false;
	*block = (struct block){ .source = source,
				 .text = *text,
				 .lines = source->lines,
				 .rank = inputs->blocks_read++ };
	text->used = 0;
	bytes_add(text, source->rest.data, source->rest.used);
	/* What a pipe has is taken at once. But a long record is looked at only as it doubles. */
	do {
		do
			inputs->bytes_read +=
				input_read(&source->input, text, greatest(bytes, text->used / 2));
		while (text->used < wanted && !source->input.ended);
		wanted = text->used < bytes ? 0 : 2 * text->used;
		block->last = source->input.ended;
		memset(bytes_room(text, SLACK_BYTES), 0, SLACK_BYTES);
		block->left = bytes_from(text, least(source->top_bytes, text->used));
		if (!source->started && (!format->start || format->start(block))) {
			source->started = true;
			source->top_bytes = (size_t)(block->left.at - text->data);
		}
		end = source->started ? format->cut(block) : block->left.at;
	} while (!source->input.ended && end == block->left.at);
	free(source->rest.data);
	source->rest = (struct bytes){ 0 };
	bytes_add(&source->rest, end, span_length((struct span){ end, block->left.end }));
	source->lines = block_line(block, end) - 1;
	source->top_bytes = 0;
	block->left.end = end;
	return true;
}

/* Returns whether the format wants to see more. */
static bool preview_source(struct inputs *inputs, struct source *source, struct block *block,
			   uint64_t *room)
{
	size_t top_bytes = SIZE_MAX;
	bool more = true;

	input_keep(&source->input);
	while (more && source_read(inputs, source, block, PREVIEW_BLOCK_BYTES)) {
		if (top_bytes == SIZE_MAX)
			top_bytes = (size_t)(block->left.at - block->text.data);
		more = inputs->format->preview(block) &&
		       (source->input.is_plain_file || source->input.bytes_given < *room);
	}
	*room -= more && !source->input.is_plain_file ? source->input.bytes_given : 0;
	input_rewind(&source->input);
	source->top_bytes = top_bytes;
	source->lines = source->rest.used = 0;
	return more;
}

void inputs_preview(struct inputs *inputs)
{
	uint64_t room = options.memory_bytes ? options.memory_bytes / 2 : PREVIEW_DEFAULT_BYTES;
	struct block block = { 0 };

	if (!inputs->format->preview)
		return;
	for (size_t i = 0; i < inputs->count; i++)
		if (!preview_source(inputs, &inputs->sources[i], &block, &room))
			break;
	free(block.text.data);
	inputs->bytes_read = 0;
	inputs->format->decide();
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
		die("%s: %s", block->source->input.name, batch->problem);
}

void block_free(struct block *block, struct batch *batch)
{
	free(block->text.data);
	free(batch->rows.data);
	free(batch->keys.data);
	scratch_free(&batch->scratch);
}
