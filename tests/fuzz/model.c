/* Reads a stream that is all in memory, with no state to carry and no short cuts. */
#include "fuzz/model.h"

#include <errno.h>

static bool take_text(struct psort_slice *input, const char *text)
{
	if (input->length < strlen(text) || memcmp(input->data, text, strlen(text)) != 0)
		return false;
	take_bytes(input, strlen(text));
	return true;
}

static int read_record(struct model *model, struct psort_slice *input, size_t key_max)
{
	const struct psort_slice record = take_bytes(input, 32);
	const uint8_t *const bytes = record.data;
	uint32_t id = 0;

	if (record.length < 32 || bytes[0] > 27)
		return -EBADMSG;
	if (bytes[0] > key_max)
		return -EMSGSIZE;
	for (unsigned i = 0; i < 4; i++)
		id |= (uint32_t)bytes[1 + i] << 8 * i;
	model->items[model->count++] = (struct psort_item){ (int32_t)id, { bytes + 5, bytes[0] } };
	return 0;
}

static bool read_id(struct psort_slice *input, int32_t *id)
{
	const int sign = take_text(input, "-") ? -1 : 1;
	int64_t value = 0;

	do {
		const int digit = take_byte(input) - '0';

		value = 10 * value + (int64_t)sign * digit;
		if (digit < 0 || digit > 9 || value < INT32_MIN || value > INT32_MAX)
			return false;
	} while (!take_text(input, "|"));
	*id = (int32_t)value;
	return true;
}

static bool take_line_end(struct model *model, struct psort_slice *input)
{
	model->met_eot = take_text(input, "\004");
	return model->met_eot || !input->length || take_text(input, "\n") ||
	       take_text(input, "\r\n");
}

static int read_line(struct model *model, struct psort_slice *input, size_t key_max)
{
	struct psort_item item = { .key.data = model->keys + model->key_bytes };
	bool indented = false;

	while (take_text(input, " ") || take_text(input, "\t"))
		indented = true;
	if (take_line_end(model, input))
		return 0;
	if (indented || !read_id(input, &item.id))
		return -EBADMSG;
	while (!take_line_end(model, input)) {
		uint8_t byte = take_byte(input);

		if (byte == '\r')
			return -EBADMSG;
		if (byte == 0x10) {
			byte = take_byte(input);
			if (!byte || !strchr("JMDP", byte))
				return -EBADMSG;
			byte ^= 0x40;
		}
		if (item.key.length++ == key_max)
			return -EMSGSIZE;
		model->keys[model->key_bytes++] = byte;
	}
	model->items[model->count++] = item;
	return 0;
}

void model_decode(struct model *model, bool string, struct psort_slice input, size_t key_max)
{
	model->error = 0;
	model->met_eot = false;
	model->count = model->key_bytes = 0;
	if (string)
		take_text(&input, "\xef\xbb\xbf");
	while (input.length && !model->error && !model->met_eot)
		model->error = (string ? read_line : read_record)(model, &input, key_max);
	model->unread_bytes = input.length;
}

static bool is_after(struct psort_slice a, struct psort_slice b)
{
	const int sign = memcmp(a.data, b.data, psi_min(a.length, b.length));

	return sign ? sign > 0 : a.length > b.length;
}

void model_sort(struct psort_item *items, size_t count, uint8_t *ids)
{
	for (size_t i = 1; i < count; i++) {
		const struct psort_item item = items[i];
		size_t at = i;

		for (; at && is_after(items[at - 1].key, item.key); at--)
			items[at] = items[at - 1];
		items[at] = item;
	}
	for (size_t i = 0; i < 4 * count; i++)
		ids[i] = (uint8_t)((uint32_t)items[i / 4].id >> i % 4 * 8);
}
