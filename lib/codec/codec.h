/* What a codec is. The public calls check their arguments and then use these methods. */
#ifndef PSI_CODEC_CODEC_H
#define PSI_CODEC_CODEC_H

#include "executor/memory.h"
#include "os/base.h"
#include "os/error.h"

#include <psort/codec.h>

/* A slot holds a short key, then zeros, and in its last byte the key's length. */
enum { PSI_KEY_SLOT_BYTES = 32 };

/* The most bytes that any codec writes for a key that fits a record. */
enum { PSI_ENCODED_RECORD_MAX = 13 + 2 * PSORT_RECORD_KEY_MAX };

struct psort_decoder {
	const struct psort_codec *codec;
	struct psi_allocator allocator;
	size_t key_max;
	uint64_t done; /* lines or records */
	bool met_eot;
	/* A record that is cut or escaped is assembled here. */
	struct psi_buffer held;
	size_t held_bytes;
	int state; /* the codec's own; starts at 0 */
	int64_t id;
	bool negative;
	struct psi_result failure;
};

struct psort_codec {
	const char *name;
	size_t (*bound)(size_t key_length);
	/* Writes one item if it fits. Returns its size, 0 if it does not fit, or -errno. */
	ptrdiff_t (*encode)(const struct psort_item *item, unsigned char *out, size_t capacity);
	/*
	 * Writes the keys in slots, none longer than a record's, numbering them from first_id >= 0,
	 * and returns their size. out has room for bound(PSORT_RECORD_KEY_MAX) bytes each.
	 */
	size_t (*encode_slots)(const unsigned char *slots, size_t count, int32_t first_id,
			       unsigned char *out);
	/* As psort_decode, with some input and some capacity. *count starts at 0. */
	int (*decode)(struct psort_decoder *decoder, struct psort_slice *input,
		      struct psort_item *items, size_t capacity, size_t *count);
	/* As psort_decode at the end of the input. */
	int (*finish)(struct psort_decoder *decoder, struct psort_item *item, size_t *count);
};

/* Appends to the bytes that the decoder holds. */
int psi_decoder_hold(struct psort_decoder *decoder, const void *bytes, size_t count);

/* Copies the bytes of a record's key, in two moves. */
static inline void psi_copy_key(unsigned char *to, const unsigned char *from)
{
	memcpy(to, from, 16);
	memcpy(to + PSORT_RECORD_KEY_MAX - 16, from + PSORT_RECORD_KEY_MAX - 16, 16);
}

static inline void psi_slice_skip(struct psort_slice *slice, size_t bytes)
{
	slice->data = (const unsigned char *)slice->data + bytes;
	slice->length -= bytes;
}

#endif
