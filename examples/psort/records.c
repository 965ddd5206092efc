/* The formats "string" and "buffer". The library's codecs decide what is a valid record. */
#include "format.h"
#include "report.h"
#include "tasks.h"
#include "writer.h"

#include <psort/psort.h>

#include <stdint.h>
#include <string.h>

enum { BATCH_ITEMS = 256 };

struct reader {
	const char *name;
	struct psort_decoder *decoder;
	struct psort_slice rest;
	bool ended;
};

static struct reader open_reader(const struct input *input, const struct psort_codec *codec)
{
	struct reader reader = { .name = input->name, .rest = { input->data, input->length } };

	if (psort_decoder_new(&reader.decoder, codec, SIZE_MAX))
		die("%s", psort_last_error());
	return reader;
}

/* Returns how many items it read, at most BATCH_ITEMS. Their keys hold until the next call. */
static size_t read_items(struct reader *reader, struct psort_item *items)
{
	size_t count;

	reader->ended = !reader->rest.length || psort_decoder_met_eot(reader->decoder);
	if (psort_decode(reader->decoder, reader->ended ? NULL : &reader->rest, items, BATCH_ITEMS,
			 &count))
		die("%s: %s", reader->name, psort_last_error());
	return count;
}

/* An editor may add line ends after the EOT. Anything else would be dropped unseen. */
static void refuse_after_eot(const struct input *input, const char *rest)
{
	const size_t at = (size_t)(rest - input->data) + strspn(rest, "\r\n");

	if (at < input->length)
		die("%s: line %zu: there is more after the EOT (0x04) that ends the records; "
		    "remove one or the other",
		    input->name, count_newlines(input->data, at) + 1);
}

static void parse_string(struct table *table)
{
	const struct input *const input = &table->input;
	struct reader reader = open_reader(input, psort_codec_string());
	const size_t lines = count_newlines(input->data, input->length) + 1;
	struct psort_item *const items = allocate(lines + BATCH_ITEMS, sizeof *items);
	/* No key grows by being decoded, and pages that stay untouched cost nothing. */
	char *spare = table->keys = allocate(input->length, 1);

	table->rows = items;
	while (!reader.ended) {
		const size_t end = table->count + read_items(&reader, items + table->count);

		for (; table->count < end; table->count++) {
			struct psort_slice *const key = &items[table->count].key;

			if (!key->length ||
			    (uintptr_t)key->data - (uintptr_t)input->data < input->length)
				continue;
			key->data = memcpy(spare, key->data, key->length);
			spare += key->length;
		}
	}
	table->ends_in_eot = psort_decoder_met_eot(reader.decoder);
	refuse_after_eot(input, reader.rest.data);
	psort_decoder_free(reader.decoder);
}

static void print_string(const void *rows, size_t count, struct sink *sink)
{
	const struct psort_codec *const codec = psort_codec_string();
	const struct psort_item *const items = rows;

	for (size_t i = 0, encoded, bytes; i < count; i += encoded) {
		char *const to = sink_room(sink, psort_encode_bound(codec, items[i].key.length));
		const size_t batch = least(PREFETCH_ROWS, count - i);

		for (size_t ahead = i + batch; ahead < least(i + 2 * batch, count); ahead++)
			__builtin_prefetch(items[ahead].key.data);
		if (psort_encode(codec, items + i, batch, to, sink->capacity - sink->used, &encoded,
				 &bytes))
			die("%s", psort_last_error());
		sink->used += bytes;
	}
}

/* The input is an array of rows as it stands, so decoding only checks it. */
static void parse_buffer(struct table *table)
{
	struct reader reader = open_reader(&table->input, psort_codec_buffer());
	struct psort_item items[BATCH_ITEMS];

	table->rows = table->input.data;
	while (!reader.ended)
		table->count += read_items(&reader, items);
	psort_decoder_free(reader.decoder);
}

/* Setting each record anew zeroes its padding. */
static void print_buffer(const void *rows, size_t count, struct sink *sink)
{
	const struct psort_record *const records = rows;
	struct psort_record *const to = (void *)sink_room(sink, count * sizeof *to);

	for (size_t i = 0; i < count; i++)
		psort_record_set(&to[i], psort_record_id(&records[i]), records[i].key,
				 records[i].length);
	sink->used += count * sizeof *to;
}

const struct format string_format = {
	.name = "string",
	.row_size = sizeof(struct psort_item),
	.key = PSORT_KEY(struct psort_item, key, 0),
	.parse = parse_string,
	.print = print_string,
};

const struct format buffer_format = {
	.name = "buffer",
	.row_size = sizeof(struct psort_record),
	.key = { .type = PSORT_RECORD, .length = sizeof(struct psort_record) },
	.parse = parse_buffer,
	.print = print_buffer,
};
