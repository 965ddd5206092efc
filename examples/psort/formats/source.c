/* Cuts the inputs into blocks of whole records. */
#include "formats/source.h"

#include "cli/ranks.h"
#include "cli/report.h"

#include <stdlib.h>
#include <sys/stat.h>

/* Room after a block for a last CRLF, and before one that is read ahead for the rest of another. */
enum { SLACK_BYTES = 2, FRONT_BYTES = 4096 };

/* Without -S, a preview holds at most the default of inputs that cannot be read twice. */
enum { PREVIEW_BLOCK_BYTES = 128 << 10, PREVIEW_DEFAULT_BYTES = 256 << 20 };

static void add_source(struct inputs *inputs, const char *path)
{
	/* The room doubles at each power of two. */
	if (!(inputs->count & (inputs->count - 1)))
		inputs->sources =
			resize(inputs->sources, 2 * inputs->count + 1, sizeof *inputs->sources);
	inputs->sources[inputs->count++] =
		(struct source){ .input = ranks.group ?
						  (struct input){ path, path, .ended = true } :
						  input_at(path, !inputs->options->as_sort),
				 .parser = &inputs->parser,
				 .line_end = inputs->options->terminator };
}

static void read_list(struct inputs *inputs)
{
	const char *const path = inputs->options->input_list;
	struct input list = ranks.own ? (struct input){ path, path, .ended = true } :
					input_at(path, !inputs->options->as_sort);
	struct bytes *const names = &inputs->names;

	while (!list.ended)
		input_read(&list, names, 1 << 16);
	if (!names->used && !ranks.own)
		die("%s names no input", list.name);
	ranks_broadcast(names, 0);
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

void inputs_list(struct inputs *inputs, const struct options *given, const struct format *format)
{
	bool sized = true;

	*inputs = (struct inputs){ .options = given,
				   .format = format,
				   .counts_lines = given->check || given->format != LINES,
				   .preview_room = given->memory_bytes ? given->memory_bytes / 2 :
									 PREVIEW_DEFAULT_BYTES };
	parser_start(&inputs->parser, given);
	if (given->input_list)
		read_list(inputs);
	for (size_t i = 0; i < given->input_count; i++)
		add_source(inputs, given->inputs[i]);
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

void *inputs_own(struct inputs *inputs, void *memory)
{
	bytes_add(&inputs->owned, &memory, sizeof memory);
	return memory;
}

void inputs_free(struct inputs *inputs)
{
	for (size_t i = 0; i < inputs->count; i++) {
		input_close(&inputs->sources[i].input);
		free(inputs->sources[i].rest.data);
		psort_decoder_free(inputs->sources[i].decoder);
	}
	for (size_t i = 0; i < inputs->owned.used / sizeof(void *); i++)
		free(((void **)(void *)inputs->owned.data)[i]);
	free(inputs->owned.data);
	free(inputs->sources);
	free(inputs->names.data);
	parser_free(&inputs->parser);
}

static void clear_block(struct inputs *inputs, struct source *source, struct block *block)
{
	block->source = source;
	block->lines = source->lines;
	block->rank = inputs->blocks_read++;
	block->last = block->parsed = block->has_kept = false;
	block->count = 0;
	*block->problem = '\0';
}

/* Shows the format what has been read. Returns where its last whole record ends. */
static const unsigned char *look(const struct format *format, struct block *block)
{
	struct source *const source = block->source;
	struct bytes *const text = &block->text;

	block->last = source->input.ended;
	bytes_room(text, SLACK_BYTES);
	block->left = bytes_from(text, least(block->start + source->top_bytes, text->used));
	if (source->started)
		return format->cut(block);
	source->started = !format->start || format->start(block);

	const size_t taken = (size_t)(block->left.at - text->data) - block->start;

	if (source->started) {
		source->top_bytes = taken;
		return format->cut(block);
	}
	/* So a header of any length needs little memory. */
	block->lines = block_line(block, block->left.at) - 1;
	memmove(text->data + block->start, block->left.at, span_length(block->left));
	text->used -= taken;
	input_forget(&source->input, taken);
	return block->left.at;
}

/* Reads until the block has a whole record, and keeps what follows its last for the next. */
static void complete(struct inputs *inputs, struct block *block, size_t bytes)
{
	struct source *const source = block->source;
	struct bytes *const text = &block->text;
	const unsigned char *end = look(inputs->format, block);

	/* If a new line did not end the record, it is looked at again only when it has doubled. */
	for (size_t wanted = 0; end == block->left.at && !source->input.ended;) {
		bool has_line = false;

		while (!source->input.ended && (!has_line || text->used < wanted)) {
			const size_t before = text->used;

			inputs->bytes_read += input_read(&source->input, text, bytes);
			has_line |= span_find(bytes_from(text, before), source->line_end) <
					    text->data + text->used ||
				    inputs->format->print ||
				    (!source->started && text->used >= 2 * wanted);
		}
		end = look(inputs->format, block);
		wanted = text->used - block->start < bytes ? 0 : 2 * text->used;
	}
	source->rest.used = 0;
	bytes_add(&source->rest, end, span_length((struct span){ end, block->left.end }));
	if (inputs->counts_lines)
		source->lines = block_line(block, end) - 1;
	source->top_bytes = 0;
	block->left.end = end;
	block->checked = block->left.at;
}

bool source_read(struct inputs *inputs, struct source *source, struct block *block, size_t bytes,
		 bool patient)
{
	struct bytes *const text = &block->text;

	if (source->input.ended) {
		input_close(&source->input);
		free(source->rest.data);
		source->rest = (struct bytes){ 0 };
		return false;
	}
	clear_block(inputs, source, block);
	text->used = block->start = 0;
	bytes_add(text, source->rest.data, source->rest.used);

	size_t got = 0;

	do
		got += input_read(&source->input, text, bytes - got);
	while (patient && got < bytes && !source->input.ended);
	inputs->bytes_read += got;
	complete(inputs, block, bytes);
	return true;
}

void source_read_ahead(const struct source *source, struct block *block, uint64_t offset,
		       size_t bytes)
{
	struct bytes *const text = &block->text;

	/* Growing would copy what is there, and its size varies a little from block to block. */
	if (text->capacity <= FRONT_BYTES + bytes + SLACK_BYTES) {
		free(text->data);
		*text = (struct bytes){ 0 };
		bytes_room(text, FRONT_BYTES + bytes + bytes / 8 + SLACK_BYTES);
	}
	input_read_at(&source->input, text->data + FRONT_BYTES, bytes, offset);
	block->start = FRONT_BYTES;
	text->used = FRONT_BYTES + bytes;
}

void source_read_on(struct inputs *inputs, struct source *source, struct block *block,
		    uint64_t offset)
{
	struct bytes *const text = &block->text;
	const size_t bytes = text->used - block->start, rest = source->rest.used;

	clear_block(inputs, source, block);
	/* A long record before this block may have taken some of its bytes, or all. */
	if (source->input.ended || source->input.offset >= offset + bytes) {
		block->left = bytes_from(text, block->start = text->used);
		block->parsed = true;
		return;
	}
	block->start += (size_t)(source->input.offset - offset);
	inputs->bytes_read += text->used - block->start;
	input_seek(&source->input, offset + bytes);
	if (rest > block->start) {
		bytes_room(text, rest);
		memmove(text->data + rest, text->data + block->start, text->used - block->start);
		text->used += rest - block->start;
		block->start = rest;
	}
	block->start -= rest;
	if (rest)
		memcpy(text->data + block->start, source->rest.data, rest);
	complete(inputs, block, bytes);
}

/* Returns whether the format wants to see more. */
static bool preview_source(struct inputs *inputs, struct source *source, struct block *block,
			   bool only_starts)
{
	uint64_t *const room = &inputs->preview_room;
	size_t top_bytes = SIZE_MAX;
	uint64_t lines = 0;
	bool more = true;

	input_keep(&source->input);
	while (more && !source->input.ended) {
		source_read(inputs, source, block, PREVIEW_BLOCK_BYTES, false);
		if (top_bytes == SIZE_MAX) {
			top_bytes = (size_t)(block->left.at - block->text.data);
			lines = block->lines;
			source->first_record =
				(struct place){ source->input.bytes_forgotten + top_bytes,
						block_line(block, block->left.at) - 1 };
		}
		more = !only_starts && inputs->format->preview(block) &&
		       (source->input.is_plain_file || source->input.bytes_given < *room);
	}
	*room -= more && !source->input.is_plain_file ? source->input.bytes_given : 0;
	input_rewind(&source->input);
	source->top_bytes = top_bytes;
	source->lines = lines;
	source->rest.used = 0;
	return more;
}

bool inputs_preview(struct inputs *inputs)
{
	struct block block = { 0 };
	bool more = inputs->format->preview;

	/* One that has ended is another rank's. */
	for (size_t i = 0; more && i < inputs->count; i++)
		more = inputs->sources[i].input.ended ||
		       preview_source(inputs, &inputs->sources[i], &block, false);
	block_free(&block);
	inputs->bytes_read = 0;
	return more;
}

void source_start(struct inputs *inputs, struct source *source)
{
	struct block block = { 0 };

	preview_source(inputs, source, &block, true);
	block_free(&block);
	/* Thousands of files must not keep a decompressor each. */
	if (source->input.is_named_file)
		source_resume(source);
}

void source_resume(struct source *source)
{
	const bool seeks = source->input.is_plain_file;

	input_reopen(&source->input, seeks ? source->first_record.offset : 0);
	source->top_bytes = seeks ? 0 : (size_t)source->first_record.offset;
	source->lines = seeks ? source->first_record.lines : 0;
}
