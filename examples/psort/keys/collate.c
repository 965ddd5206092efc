/* For each key, a row's ties hold a length and then its bytes, or its filtered text if it is
 * collated. */
#include "keys/collate.h"

#include "cli/options.h"
#include "keys/fields.h"
#include "keys/weights.h"

static const struct keydef *first_collated(void)
{
	const struct keydef *key = options.keys;

	while (key < options.keys + options.key_count && !is_collated(key->flags))
		key++;
	return key;
}

static void add_tie(struct batch *batch, const struct keydef *key, struct span line)
{
	struct bytes *const keys = &batch->keys;
	struct span text = key_in_line(line, key, options.separator);
	const size_t start = keys->used;
	size_t length = 0;

	bytes_add(keys, &length, sizeof length);
	if (is_collated(key->flags)) {
		text = filter_text(text, key->flags, &batch->scratch.filtered);
		bytes_add(keys, text.at, span_length(text));
	} else {
		encode(keys, text, key->flags, &batch->scratch);
	}
	length = keys->used - start - sizeof length;
	memcpy(keys->data + start, &length, sizeof length);
}

void collate_add(struct batch *batch, struct span line)
{
	const struct keydef *const first = first_collated(), *const end = options.keys +
									  options.key_count;
	struct bytes *const keys = &batch->keys;
	const size_t start = keys->used;

	for (const struct keydef *key = options.keys; key <= first && key < end; key++)
		encode(keys, key_in_line(line, key, options.separator), key->flags,
		       &batch->scratch);
	if (!options.key_count)
		encode(keys, line, options.flags, &batch->scratch);

	const size_t middle = keys->used;

	for (const struct keydef *key = first; key < end; key++)
		add_tie(batch, key, line);
	batch_add(batch,
		  &(struct collated_row){ { line.at, span_length(line) },
					  { NULL, middle - start },
					  { NULL, keys->used - middle } },
		  sizeof(struct collated_row), span_length(line) + keys->used - start);
}

static struct span next_tie(const unsigned char **at)
{
	const unsigned char *const start = *at + sizeof(size_t);
	size_t length;

	memcpy(&length, *at, sizeof length);
	*at = start + length;
	return (struct span){ start, *at };
}

static struct span line_of(const struct collated_row *row)
{
	const unsigned char *const start = row->line.data;

	return (struct span){ start, start + row->line.length };
}

static int compare_filtered(struct span a, struct span b, unsigned flags)
{
	return flags & REVERSE ? weights_compare(b, a) : weights_compare(a, b);
}

int collate_compare(const void *a, const void *b, void *context)
{
	const struct collated_row *const first = a, *const second = b;
	const unsigned char *left = first->ties.data, *right = second->ties.data;

	(void)context;
	for (const struct keydef *key = first_collated(); key < options.keys + options.key_count;
	     key++) {
		const struct span x = next_tie(&left), y = next_tie(&right);
		const int sign = is_collated(key->flags) ?
					 compare_filtered(x, y, key->flags) :
					 memcmp(x.at, y.at, least(span_length(x), span_length(y)));

		if (sign)
			return sign;
	}
	if (options.key_count && options.stable)
		return 0;
	return compare_filtered(line_of(first), line_of(second), options.flags);
}
