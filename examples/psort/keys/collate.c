/* For each key, a row's ties hold a length and then its bytes, or its text and a NUL. */
#include "keys/collate.h"

#include "cli/options.h"
#include "keys/fields.h"
#include "keys/weights.h"

static bool is_collated(const struct keydef *key)
{
	return !(key->flags & (ANY_NUMBER | MONTH | RANDOM | VERSION));
}

static const struct keydef *first_collated(void)
{
	const struct keydef *key = options.keys;

	while (key < options.keys + options.key_count && !is_collated(key))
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
	if (is_collated(key)) {
		text = filter_text(text, key->flags, &batch->scratch.filtered);
		bytes_add(keys, text.at, span_length(text));
		bytes_put(keys, '\0');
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
		encode(keys, key_in_line(line, key, options.separator),
		       key->flags | (key == first ? ROUGHLY : 0), &batch->scratch);
	if (!options.key_count)
		encode(keys, line, options.flags | ROUGHLY, &batch->scratch);

	const size_t middle = keys->used;

	for (const struct keydef *key = first; key < end; key++)
		add_tie(batch, key, line);
	batch_add(batch,
		  &(struct collated_row){ { line.at, span_length(line) + 1 },
					  { NULL, middle - start },
					  { NULL, keys->used - middle } },
		  sizeof(struct collated_row), span_length(line) + 1 + keys->used - start);
}

/* Each ends in NUL. The parts between NULs collate in turn, and an empty text comes first. */
static int compare_texts(struct psort_slice a, struct psort_slice b)
{
	const char *left = a.data, *const left_end = left + a.length;
	const char *right = b.data, *const right_end = right + b.length;

	if (a.length == 1 || b.length == 1)
		return (a.length > 1) - (b.length > 1);
	if (a.length == b.length && memcmp(left, right, a.length) == 0)
		return 0;
	while (left < left_end && right < right_end) {
		const int sign = weights_compare(left, right);

		if (sign)
			return sign;
		left += strlen(left) + 1;
		right += strlen(right) + 1;
	}
	return (left < left_end) - (right < right_end);
}

static struct psort_slice next_tie(const unsigned char **at)
{
	struct psort_slice tie = { *at + sizeof tie.length, 0 };

	memcpy(&tie.length, *at, sizeof tie.length);
	*at += sizeof tie.length + tie.length;
	return tie;
}

int collate_compare(const void *a, const void *b, void *context)
{
	const struct collated_row *const first = a, *const second = b;
	const unsigned char *left = first->ties.data, *right = second->ties.data;

	(void)context;
	for (const struct keydef *key = first_collated(); key < options.keys + options.key_count;
	     key++) {
		const struct psort_slice x = next_tie(&left), y = next_tie(&right);
		const int sign = !is_collated(key) ?
					 memcmp(x.data, y.data, least(x.length, y.length)) :
				 key->flags & REVERSE ? compare_texts(y, x) :
							compare_texts(x, y);

		if (sign)
			return sign;
	}
	if (options.key_count && options.stable)
		return 0;
	return options.flags & REVERSE ? compare_texts(second->line, first->line) :
					 compare_texts(first->line, second->line);
}
