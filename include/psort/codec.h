/*
 * The two record formats, for drivers and for files.
 *
 * buffer: each record is a struct psort_record.
 * string: each record is "id|key\n", and EOT (0x04) may follow the last. In a key, LF, CR, EOT and
 * DLE (0x10) are written as DLE and then the byte XOR 0x40.
 */
#ifndef PSORT_CODEC_H
#define PSORT_CODEC_H

#include <psort/key_type.h>
#include <psort/linkage.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

PSORT_BEGIN_DECLS

struct psort_codec;
PSORT_API const struct psort_codec *psort_codec_buffer(void);
PSORT_API const struct psort_codec *psort_codec_string(void);
/* Takes "buffer" or "string". Returns NULL for any other name. */
PSORT_API const struct psort_codec *psort_codec_find(const char *name);

#define PSORT_EOT '\004'

struct psort_item {
	int32_t id;
	struct psort_slice key;
};

/* Returns a size of buffer that holds any one record whose key has that length. */
PSORT_API size_t psort_encode_bound(const struct psort_codec *codec, size_t key_length);

/*
 * Encodes as many whole items as fit. Sets *encoded to their number and *bytes to their size; the
 * rest of the buffer may be overwritten. Writes no EOT. Returns -ENOBUFS if not even the first
 * item fits, and -EMSGSIZE if the codec cannot carry items[*encoded].
 */
PSORT_API int psort_encode(const struct psort_codec *codec, const struct psort_item *items,
			   size_t count, void *buffer, size_t capacity, size_t *encoded,
			   size_t *bytes);

/* Reads one sequence of records, on one thread at a time. */
struct psort_decoder;

/* A key longer than key_max will get -EMSGSIZE, which bounds the decoder's memory. */
PSORT_API int psort_decoder_new(struct psort_decoder **decoder, const struct psort_codec *codec,
				size_t key_max);
PSORT_API void psort_decoder_free(struct psort_decoder *decoder);

/*
 * Decodes up to capacity items from *input, which may be cut at any byte, and moves *input past
 * what it took. Call it until input->length is 0 or the decoder has met EOT. Where the data
 * ends, call it once with input NULL: that yields a last line that has no newline, and refuses a
 * record that is cut off.
 *
 * The keys lie in the input or in the decoder, and hold until the next call. Bad input gets
 * -EBADMSG, with its line or record in the message. The *count items before it are good, and
 * every later call fails too.
 */
PSORT_API int psort_decode(struct psort_decoder *decoder, struct psort_slice *input,
			   struct psort_item *items, size_t capacity, size_t *count);

/* Whether the decoder has taken an EOT. It takes nothing after one. */
PSORT_API bool psort_decoder_met_eot(const struct psort_decoder *decoder);

PSORT_END_DECLS

#endif
