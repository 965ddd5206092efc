/*
 * What a parser learns from the first records holds for all the others: the header, the separator,
 * the columns that keys name, and their kinds. So the preview goes through the ranks in the order
 * of the input, and each passes on all that it knows, until one has seen enough. Mostly rank 0 has.
 */
#include "formats/accord.h"

#include "cli/note.h"
#include "cli/ranks.h"

static void note_name(struct note *note, struct inputs *inputs, const char **name)
{
	size_t bytes = !note->has_arrived && *name ? strlen(*name) + 1 : 0;

	NOTE(note, bytes);
	if (note->has_arrived)
		*name = bytes ? inputs_own(inputs, resize(NULL, bytes, 1)) : NULL;
	note_field(note, (char *)(uintptr_t)*name, bytes);
}

/* A header gives a name its column, and may make a name of a position. */
static void note_key(struct note *note, struct keydef *key)
{
	const struct keydef own = *key;

	NOTE(note, *key);
	key->text = key->text ? own.text : NULL;
	key->name = !key->name ? NULL : own.name ? own.name : own.text;
}

static void note_table(struct note *note, struct inputs *inputs)
{
	struct table *const table = &inputs->parser.table;
	struct bytes names = table->top.names.text;

	note_name(note, inputs, &table->file);
	NOTE(note, table->first_line);
	NOTE(note, table->previewed_records);
	NOTE(note, table->top);
	note_text(note, &names);
	table->top.names.text = names;
	if (table->file && !table->keys.starts)
		key_columns_start(inputs->options, &table->keys, table->top.dialect.cells,
				  table->top.dialect.separator);
	for (size_t i = 0; i < table->keys.count; i++) {
		struct column *const column = &table->keys.columns[i];

		NOTE(note, column->kind);
		NOTE(note, column->tally);
		NOTE(note, column->number_clues);
		NOTE(note, column->date_clues);
	}
}

static void note_parser(struct note *note, struct inputs *inputs)
{
	static struct source of_another_rank;
	struct parser *const parser = &inputs->parser;
	bool has_top = parser->top_source;
	uint64_t top_hash = has_top ? parser->top_source->top_hash : 0;

	NOTE(note, has_top);
	NOTE(note, top_hash);
	if (has_top && !parser->top_source) {
		of_another_rank.top_hash = top_hash;
		parser->top_source = &of_another_rank;
	}
	note_text(note, &parser->header.text);
	for (size_t k = 0; k < inputs->options->key_count; k++)
		note_key(note, &inputs->options->keys[k]);
	note_table(note, inputs);
	NOTE(note, inputs->preview_room);
}

/* Lines need no preview, but their header is that of the first input which has one. */
static bool seek_top(struct inputs *inputs)
{
	if (!inputs->options->header_lines && !inputs->options->comment)
		return false;
	for (size_t i = 0; i < inputs->count && !inputs->parser.top_source; i++)
		if (!inputs->sources[i].input.ended)
			source_start(inputs, &inputs->sources[i]);
	return !inputs->parser.top_source;
}

void accord_preview(struct inputs *inputs, unsigned readers)
{
	bool more = true;

	for (unsigned rank = 0; more && rank < readers; rank++) {
		struct note note = { rank != ranks.own };

		if (note.has_arrived)
			ranks_broadcast(&note.bytes, rank);
		else
			more = inputs->format->preview ? inputs_preview(inputs) : seek_top(inputs);
		NOTE(&note, more);
		note_parser(&note, inputs);
		if (!note.has_arrived)
			ranks_broadcast(&note.bytes, rank);
		free(note.bytes.data);
	}
}

/* Notes arrive in the order of the input, so a sighting counts only if there is none yet. */
static void note_findings(struct note *note, struct inputs *inputs)
{
	const struct key_columns *const keys = &inputs->parser.table.keys;

	for (size_t i = 0; i < keys->count; i++) {
		struct column *const column = &keys->columns[i];
		int64_t surplus = column->surplus;

		NOTE(note, surplus);
		column->surplus += note->has_arrived ? surplus : 0;
		for (size_t clue = 0; clue < COUNT(column->first); clue++) {
			struct sighting later = { 0 }, *first = &column->first[clue];
			bool is_seen = first->block != UINT64_MAX;

			first = note->has_arrived && is_seen ? &later : first;
			NOTE(note, is_seen);
			if (!is_seen)
				continue;
			first->block = 0;
			note_name(note, inputs, &first->file);
			NOTE(note, first->line);
			NOTE(note, first->text);
		}
	}
}

const char *accord_finish(struct inputs *inputs)
{
	struct parser *const parser = &inputs->parser;
	bool *const met_eot = ranks_gather(&parser->met_eot, sizeof parser->met_eot);
	struct note note = { !ranks.own };

	for (unsigned rank = 0; rank < ranks.count; rank++)
		parser->met_eot |= met_eot[rank];
	free(met_eot);
	if (parser->table.keys.count && ranks.own) {
		note_findings(&note, inputs);
		ranks_send(0, note.bytes.data, note.bytes.used);
	}
	for (unsigned rank = 1; parser->table.keys.count && !ranks.own && rank < ranks.count;
	     rank++) {
		ranks_receive(rank, &note.bytes);
		note.taken = 0;
		note_findings(&note, inputs);
	}
	free(note.bytes.data);
	if (!inputs->format->finish || (ranks.own && parser->table.keys.count))
		return "";
	return inputs->format->finish(parser);
}
