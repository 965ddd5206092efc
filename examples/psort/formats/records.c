/* The formats "string" and "buffer". The library's codecs decide what is a valid record. */
#include "cli/report.h"
#include "formats/format.h"

#include <psort/psort.h>

#include <stdio.h>

enum { STEP_ITEMS = 256, PREFETCH_ROWS = 24 };

static void describe_by(struct parser *parser, struct psort_order *order, size_t row_size,
			struct psort_key given)
{
	given.flags = parser->options->flags & REVERSE ? PSORT_DESCENDING : 0;
	parser->keys = resize(NULL, 1, sizeof given);
	*parser->keys = given;
	*order = (struct psort_order){ row_size, parser->keys, 1 };
}

/* A decoder takes its input cut at any byte. */
static const unsigned char *cut_anywhere(struct block *block)
{
	return block->left.end;
}

/* An editor may add line ends after the EOT. Anything else would be dropped unseen. */
static void refuse_after_eot(struct block *block)
{
	struct span *const left = &block->left;

	while (left->at < left->end && (*left->at == '\r' || *left->at == '\n'))
		left->at++;
	if (left->at < left->end)
		block_refuse(block, left->at,
			     "there is more after the EOT (0x04) that ends the records; remove one "
			     "or the other");
}

/* Returns how many items it read, at most STEP_ITEMS. Their keys hold until the next call. */
static size_t read_items(struct block *block, const struct psort_codec *codec,
			 struct psort_item *items)
{
	struct psort_decoder **const decoder = &block->source->decoder;
	struct psort_slice rest = { block->left.at, span_length(block->left) };
	size_t count = 0;

	if (!*decoder && psort_decoder_new(decoder, codec, SIZE_MAX))
		die("%s", psort_last_error());
	if (psort_decoder_met_eot(*decoder)) {
		block->source->parser->met_eot = block->parsed = true;
		refuse_after_eot(block);
		return 0;
	}
	block->parsed = !rest.length;
	if ((rest.length || block->last) &&
	    psort_decode(*decoder, rest.length ? &rest : NULL, items, STEP_ITEMS, &count)) {
		snprintf(block->problem, sizeof block->problem, "%s", psort_last_error());
		block->parsed = true;
	}
	block->left.at = rest.data;
	block->count += count;
	return count;
}

static void describe_string(struct parser *parser, struct psort_order *order)
{
	describe_by(parser, order, sizeof(struct psort_item),
		    (struct psort_key)PSORT_KEY(struct psort_item, key, 0));
}

static void parse_string(struct block *block)
{
	struct psort_item items[STEP_ITEMS];

	block->rows.used = block->texts.used = 0;
	while (!block->parsed) {
		const size_t count = read_items(block, psort_codec_string(), items);

		bytes_add(&block->rows, items, count * sizeof *items);
		for (size_t i = 0; i < count; i++)
			bytes_add(&block->texts, items[i].key.data, items[i].key.length);
	}

	/* The keys move no more. */
	const unsigned char *key = bytes_from(&block->texts, 0).at;
	struct psort_item *const rows = (void *)block->rows.data;

	for (size_t i = 0; i < block->count; key += rows[i++].key.length)
		rows[i].key.data = key;
}

static void print_string(const void *rows, size_t count, struct bytes *text)
{
	const struct psort_codec *const codec = psort_codec_string();
	const struct psort_item *const items = rows;
	size_t done = 0;

	for (size_t encoded, size; done < count; done += encoded) {
		unsigned char *const to =
			bytes_room(text, psort_encode_bound(codec, items[done].key.length));
		const size_t step = least(PREFETCH_ROWS, count - done);

		for (size_t ahead = done + step; ahead < least(done + 2 * step, count); ahead++)
			__builtin_prefetch(items[ahead].key.data);
		if (psort_encode(codec, items + done, step, to, text->capacity - text->used,
				 &encoded, &size))
			die("%s", psort_last_error());
		text->used += size;
	}
}

static const char *finish_string(const struct parser *parser)
{
	return parser->met_eot ? "\004" : "";
}

static void describe_buffer(struct parser *parser, struct psort_order *order)
{
	describe_by(
		parser, order, sizeof(struct psort_record),
		(struct psort_key){ .type = PSORT_RECORD, .length = sizeof(struct psort_record) });
}

/* Setting each record anew zeroes its padding. */
static void parse_buffer(struct block *block)
{
	struct psort_item items[STEP_ITEMS];

	block->rows.used = 0;
	while (!block->parsed) {
		const size_t count = read_items(block, psort_codec_buffer(), items);
		struct psort_record *const to =
			(void *)bytes_room(&block->rows, count * sizeof *to);

		for (size_t i = 0; i < count; i++)
			psort_record_set(&to[i], items[i].id, items[i].key.data,
					 items[i].key.length);
		block->rows.used += count * sizeof *to;
	}
}

static void print_buffer(const void *rows, size_t count, struct bytes *text)
{
	bytes_add(text, rows, count * sizeof(struct psort_record));
}

const struct format string_format = { .describe = describe_string,
				      .cut = cut_anywhere,
				      .parse = parse_string,
				      .print = print_string,
				      .finish = finish_string };

const struct format buffer_format = { .describe = describe_buffer,
				      .cut = cut_anywhere,
				      .parse = parse_buffer,
				      .print = print_buffer };
