/*
 * A decoder gives the model's items and error, however its input is cut.
 * Input: the key limit (255: none), the size of a slice (0: all), the items a call, the stream.
 */
#include "fuzz/model.h"

#ifdef STRING_CODEC
static const bool string = true;
#else
static const bool string = false;
#endif

static struct model model;

static int decode_and_compare(struct psort_decoder *decoder, struct psort_slice *input,
			      size_t capacity, size_t *seen)
{
	struct psort_item *const items = malloc(capacity * sizeof *items);
	size_t count;

	require(items);

	const int err = psort_decode(decoder, input, items, capacity, &count);

	require(count <= capacity && count <= model.count - *seen);
	for (size_t i = 0; i < count; i++) {
		const struct psort_item *const right = &model.items[(*seen)++];

		require(items[i].id == right->id && items[i].key.length == right->key.length);
		require(memcmp(items[i].key.data, right->key.data, right->key.length) == 0);
	}
	free(items);
	return err;
}

void fuzz(struct psort_slice input)
{
	const size_t limit = take_byte(&input), key_max = limit == 255 ? SIZE_MAX : limit;
	const size_t cut = take_byte(&input), capacity = psi_max(1, take_byte(&input));
	struct psort_decoder *decoder;
	size_t seen = 0, unread_bytes = input.length;
	int err = psort_decoder_new(&decoder, string ? psort_codec_string() : psort_codec_buffer(),
				    key_max);

	require(!err);
	model_decode(&model, string, input, key_max);
	while (input.length && !err) {
		struct psort_slice slice = take_bytes(&input, cut ? cut : SIZE_MAX);
		void *const copy = exact_copy(slice);

		slice.data = copy;
		unread_bytes -= slice.length;
		while (slice.length && !err && !psort_decoder_met_eot(decoder))
			err = decode_and_compare(decoder, &slice, capacity, &seen);
		unread_bytes += slice.length;
		free(copy);
	}
	/* An error lasts, so this call repeats one. */
	require(decode_and_compare(decoder, NULL, capacity, &seen) == model.error);
	require(seen == model.count && psort_decoder_met_eot(decoder) == model.met_eot);
	require(model.error ? strstr(psort_last_error(), string ? "line " : "record ") != NULL :
			      unread_bytes == model.unread_bytes);
	psort_decoder_free(decoder);
}
