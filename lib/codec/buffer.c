/* The buffer codec: each record is a struct psort_record. */
#include "codec/codec.h"

#include <errno.h>
#include <inttypes.h>

enum { RECORD = sizeof(struct psort_record), KEY_AT = offsetof(struct psort_record, key) };

static size_t bound(size_t key_length)
{
	(void)key_length;
	return RECORD;
}

static ptrdiff_t encode(const struct psort_item *item, unsigned char *out, size_t capacity)
{
	if (item->key.length > PSORT_RECORD_KEY_MAX)
		return psi_fail(-EMSGSIZE,
				"id %" PRId32
				" has a key of %zu bytes, but the buffer codec carries "
				"%d; use the string codec",
				item->id, item->key.length, PSORT_RECORD_KEY_MAX);
	if (capacity < RECORD)
		return 0;
	psort_record_set((struct psort_record *)out, item->id, item->key.data, item->key.length);
	return RECORD;
}

static size_t encode_slots(const unsigned char *restrict slots, size_t count, int32_t first_id,
			   unsigned char *restrict out)
{
	for (size_t i = 0; i < count; i++, slots += PSI_KEY_SLOT_BYTES, out += RECORD) {
		out[0] = slots[PSI_KEY_SLOT_BYTES - 1];
		psi_store32(out + 1, psi_little32((uint32_t)first_id + (uint32_t)i));
		psi_copy_key(out + KEY_AT, slots);
	}
	return count * RECORD;
}

static int take_record(struct psort_decoder *decoder, const struct psort_record *record,
		       struct psort_item *items, size_t *count)
{
	decoder->done++;
	if (record->length > PSORT_RECORD_KEY_MAX)
		return psi_fail(-EBADMSG, "record %" PRIu64 ": its key length is %u, over %d",
				decoder->done, record->length, PSORT_RECORD_KEY_MAX);
	if (record->length > decoder->key_max)
		return psi_fail(-EMSGSIZE, "record %" PRIu64 ": the key is longer than %zu bytes",
				decoder->done, decoder->key_max);
	items[(*count)++] = (struct psort_item){ (int32_t)psi_little32(psi_load32(record->id)),
						 { record->key, record->length } };
	return 0;
}

static int decode(struct psort_decoder *decoder, struct psort_slice *input,
		  struct psort_item *items, size_t capacity, size_t *count)
{
	int err = 0;

	if (decoder->held_bytes || input->length < RECORD) {
		const size_t part = psi_min(input->length, RECORD - decoder->held_bytes);

		err = psi_decoder_hold(decoder, input->data, part);
		psi_slice_skip(input, part);
		if (err || decoder->held_bytes < RECORD)
			return err;
		decoder->held_bytes = 0;
		err = take_record(decoder, decoder->held.data, items, count);
	}
	for (; !err && *count < capacity && input->length >= RECORD; psi_slice_skip(input, RECORD))
		err = take_record(decoder, input->data, items, count);
	return err;
}

static int finish(struct psort_decoder *decoder, struct psort_item *item, size_t *count)
{
	(void)item;
	*count = 0;
	if (decoder->held_bytes)
		return psi_fail(-EBADMSG, "record %" PRIu64 ": cut off after %zu of its %d bytes",
				decoder->done + 1, decoder->held_bytes, RECORD);
	return 0;
}

const struct psort_codec *psort_codec_buffer(void)
{
	static const struct psort_codec codec = { "buffer",	bound,	encode,
						  encode_slots, decode, finish };

	return &codec;
}
