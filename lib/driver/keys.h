/* The key bytes of a chunk, read once for measuring, sending and checking. */
#ifndef PSI_DRIVER_KEYS_H
#define PSI_DRIVER_KEYS_H

#include "codec/codec.h"
#include "sort/chunk.h"

/* Starts zeroed, and keeps its memory from one chunk to the next. */
struct psi_keys {
	struct psi_buffer slots; /* for each row, as a codec takes them */
	struct psi_buffer
		whole;	/* for each key that overflows its slot: its length, and its bytes */
	size_t longest; /* or PSI_KEY_SLOT_BYTES, if that is less */
};

/*
 * Returns 0 or -errno. If a chunk of over two rows has more than most_bytes, returns instead how
 * many times that it has, roughly.
 */
int psi_keys_read(struct psi_keys *keys, const struct psi_allocator *allocator,
		  const struct psi_chunk *chunk, size_t most_bytes);
void psi_keys_free(struct psi_keys *keys);

static inline const unsigned char *psi_key_slot(const struct psi_keys *keys, size_t row)
{
	return (const unsigned char *)keys->slots.data + row * PSI_KEY_SLOT_BYTES;
}

/* The key of each row in turn. *cursor starts at 0. */
struct psort_slice psi_next_key(const struct psi_keys *keys, size_t row, size_t *cursor);

#endif
