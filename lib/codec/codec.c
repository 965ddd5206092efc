/* The public calls that are the same for every codec. */
#include "codec/codec.h"

#include "executor/context.h"

#include <psort/error.h>

#include <errno.h>

const struct psort_codec *psort_codec_find(const char *name)
{
	const struct psort_codec *const codecs[] = { psort_codec_buffer(), psort_codec_string() };

	for (size_t i = 0; name && i < PSI_COUNT(codecs); i++)
		if (strcmp(name, codecs[i]->name) == 0)
			return codecs[i];
	return NULL;
}

size_t psort_encode_bound(const struct psort_codec *codec, size_t key_length)
{
	return codec ? codec->bound(key_length) : 0;
}

int psort_encode(const struct psort_codec *codec, const struct psort_item *items, size_t count,
		 void *buffer, size_t capacity, size_t *encoded, size_t *bytes)
{
	if (!codec || !encoded || !bytes || (count && !items) || (capacity && !buffer))
		return psi_fail(-EINVAL, "an argument of psort_encode is NULL");
	*bytes = 0;
	for (*encoded = 0; *encoded < count && *bytes < capacity; ++*encoded) {
		const struct psort_item *const item = &items[*encoded];

		if (item->key.length && !item->key.data)
			return psi_fail(-EINVAL, "the key of item %zu is NULL", *encoded);

		const ptrdiff_t size =
			codec->encode(item, (unsigned char *)buffer + *bytes, capacity - *bytes);

		if (size < 0)
			return psi_fail((int)size, "item %zu: %s", *encoded, psort_last_error());
		if (!size)
			break;
		*bytes += (size_t)size;
	}
	if (count && !*encoded)
		return psi_fail(-ENOBUFS,
				"%zu bytes hold no record; psort_encode_bound gives enough",
				capacity);
	return 0;
}

int psort_decoder_new(struct psort_decoder **decoder, const struct psort_codec *codec,
		      size_t key_max)
{
	if (decoder)
		*decoder = NULL;
	if (!decoder || !codec)
		return psi_fail(-EINVAL, "an argument of psort_decoder_new is NULL");

	const struct psi_allocator *const allocator = psi_used_allocator();

	*decoder = psi_allocate(allocator, 1, sizeof **decoder);
	if (!*decoder)
		return -ENOMEM;
	if (allocator)
		(*decoder)->allocator = *allocator;
	(*decoder)->codec = codec;
	(*decoder)->key_max = key_max;
	return 0;
}

void psort_decoder_free(struct psort_decoder *decoder)
{
	if (decoder)
		psi_buffer_free(&decoder->held);
	psi_release(decoder);
}

int psort_decode(struct psort_decoder *decoder, struct psort_slice *input, struct psort_item *items,
		 size_t capacity, size_t *count)
{
	if (!decoder || !items || !capacity || !count || (input && input->length && !input->data))
		return psi_fail(-EINVAL, "an argument of psort_decode is NULL, or capacity is 0");
	*count = 0;
	if (decoder->failure.error || decoder->met_eot || (input && !input->length))
		return psi_result_restore(&decoder->failure);
	psi_result_save(&decoder->failure,
			input ? decoder->codec->decode(decoder, input, items, capacity, count) :
				decoder->codec->finish(decoder, items, count));
	return decoder->failure.error;
}

bool psort_decoder_met_eot(const struct psort_decoder *decoder)
{
	return decoder && decoder->met_eot;
}

int psi_decoder_hold(struct psort_decoder *decoder, const void *bytes, size_t count)
{
	const int err = psi_buffer_extend(&decoder->held, &decoder->allocator, decoder->held_bytes,
					  decoder->held_bytes + count);

	if (err)
		return err;
	memcpy((unsigned char *)decoder->held.data + decoder->held_bytes, bytes, count);
	decoder->held_bytes += count;
	return 0;
}
