/* The formats "string" and "buffer". The library's codecs decide what is a valid record. */
#include "cli/options.h"
#include "cli/report.h"
#include "formats/format.h"

#include <psort/psort.h>

#include <stdio.h>

enum { STEP_ITEMS = 256 };

static bool met_eot;

static void describe_by(struct row_layout *layout, size_t row_size, struct psort_key key)
{
	key.flags = options.flags & REVERSE ? PSORT_DESCENDING : 0;
	layout->order.row_size = row_size;
	layout->keys[layout->order.key_count++] = key;
}

/* A decoder takes its input cut at any byte. */
static const unsigned char *cut_anywhere(struct block *block)
{
	return block->left.end;
}

/* An editor may add line ends after the EOT. Anything else would be dropped unseen. */
static void refuse_after_eot(struct block *block, struct batch *batch)
{
	struct span *const left = &block->left;

	while (left->at < left->end && (*left->at == '\r' || *left->at == '\n'))
		left->at++;
	if (left->at < left->end)
		block_refuse(block, batch, left->at,
			     "there is more after the EOT (0x04) that ends the records; remove one "
			     "or the other");
}

/* Returns how many items it read, at most STEP_ITEMS. Their keys hold until the next call. */
static size_t read_items(struct block *block, struct batch *batch, const struct psort_codec *codec,
			 struct psort_item *items)
{
	struct psort_decoder **const decoder = &block->source->decoder;
	struct psort_slice rest = { block->left.at, span_length(block->left) };
	size_t count = 0;

	if (!*decoder && psort_decoder_new(decoder, codec, SIZE_MAX))
		die("%s", psort_last_error());
	if (psort_decoder_met_eot(*decoder)) {
		met_eot = block->parsed = true;
		refuse_after_eot(block, batch);
		return 0;
	}
	block->parsed = !rest.length;
	if ((rest.length || block->last) &&
	    psort_decode(*decoder, rest.length ? &rest : NULL, items, STEP_ITEMS, &count)) {
		snprintf(batch->problem, sizeof batch->problem, "%s", psort_last_error());
		block->parsed = true;
	}
	block->left.at = rest.data;
	batch->count += count;
	return count;
}

static void describe_string(struct row_layout *layout)
{
	describe_by(layout, sizeof(struct psort_item),
		    (struct psort_key)PSORT_KEY(struct psort_item, key, 0));
}

static void parse_string(struct block *block, struct batch *batch, size_t bytes)
{
	struct psort_item items[STEP_ITEMS];

	while (!block->parsed && batch->rows.used < bytes) {
		const size_t count = read_items(block, batch, psort_codec_string(), items);

		bytes_add(&batch->rows, items, count * sizeof *items);
		for (size_t i = 0; i < count; i++) {
			bytes_add(&batch->keys, items[i].key.data, items[i].key.length);
			batch->largest =
				greatest(batch->largest, sizeof *items + items[i].key.length);
		}
	}
	batch_link_keys(batch, sizeof *items, offsetof(struct psort_item, key));
}

static size_t print_string(const void *rows, size_t count, struct bytes *text, size_t bytes)
{
	const struct psort_codec *const codec = psort_codec_string();
	const struct psort_item *const items = rows;
	size_t done = 0;

	for (size_t encoded, size; done < count && text->used < bytes; done += encoded) {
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
	return done;
}

static const char *finish_string(void)
{
	return met_eot ? "\004" : "";
}

static void describe_buffer(struct row_layout *layout)
{
	describe_by(
		layout, sizeof(struct psort_record),
		(struct psort_key){ .type = PSORT_RECORD, .length = sizeof(struct psort_record) });
}

/* Setting each record anew zeroes its padding. */
static void parse_buffer(struct block *block, struct batch *batch, size_t bytes)
{
	struct psort_item items[STEP_ITEMS];

	while (!block->parsed && batch->rows.used < bytes) {
		const size_t count = read_items(block, batch, psort_codec_buffer(), items);
		struct psort_record *const to =
			(void *)bytes_room(&batch->rows, count * sizeof *to);

		for (size_t i = 0; i < count; i++)
			psort_record_set(&to[i], items[i].id, items[i].key.data,
					 items[i].key.length);
		batch->rows.used += count * sizeof *to;
	}
}

static size_t print_buffer(const void *rows, size_t count, struct bytes *text, size_t bytes)
{
	count = least(count, 1 + bytes / sizeof(struct psort_record));
	bytes_add(text, rows, count * sizeof(struct psort_record));
	return count;
}

const struct format string_format = { .describe = describe_string,
				      .cut = cut_anywhere,
				      .parse = parse_string,
				      .parses_in_turn = true,
				      .print = print_string,
				      .finish = finish_string };

const struct format buffer_format = { .describe = describe_buffer,
				      .cut = cut_anywhere,
				      .parse = parse_buffer,
				      .parses_in_turn = true,
				      .print = print_buffer };
