/*
 * Where runs lie, and what all who write or read them share.
 *
 * A page is the least that can be read. In memory it is its bytes. On disk it may be packed, and
 * whatever refers to it holds its checksum, so neither a damaged page nor a misplaced one is taken.
 */
#ifndef PSI_STREAM_STORE_H
#define PSI_STREAM_STORE_H

#include "os/error.h"
#include "stream/arena.h"
#include "stream/budget.h"
#include "stream/disk.h"
#include "stream/layout.h"

struct psi_store {
	const struct psi_allocator *allocator;
	struct psi_layout layout;
	struct psi_budget budget;
	struct psi_arena arena;
	atomic_size_t promised_bytes; /* of the arena, to writers that have yet to take them */
	struct psi_disk disk;
	ptrdiff_t (*pack)(void *out, size_t room, const void *in, size_t bytes, void *context);
	ptrdiff_t (*unpack)(void *out, size_t room, const void *in, size_t bytes, void *context);
	void *context;
	atomic_bool has_failed;
	struct psi_result failure; /* the first, or a cancel */
	atomic_bool stop;	   /* raised once that is there */
	/* Sixteenths of a key byte for each byte of a row's gaps and texts, as last measured. */
	atomic_size_t key_sixteenths;
};

/* Keeps the error, with this thread's message, if it is the first. */
void psi_store_fail(struct psi_store *store, int err);
/* Fails for a result of the caller's function that is no 0 and no length. */
int psi_callback_failed(const char *name, ptrdiff_t result);

struct psi_page {
	size_t bytes;
	size_t stored_bytes;
	uint64_t checksum;
};

/* The room that a page of so many bytes may need when it is stored. */
size_t psi_page_room(const struct psi_store *store, size_t bytes);
/* Makes a page ready for the disk. With pack its stored bytes go to out; else they stay. */
int psi_page_seal(const struct psi_store *store, struct psi_page *page, const unsigned char *bytes,
		  unsigned char *out);
/* Checks what was read from a address. With unpack it writes the page's bytes to out. */
int psi_page_open(const struct psi_store *store, const struct psi_page *page, uint64_t address,
		  const unsigned char *stored, unsigned char *out);

/* The same for a block: *bytes are the stored ones, and become the page's, which may lie in out. */
int psi_page_open_into(const struct psi_store *store, const struct psi_page *page, uint64_t address,
		       const unsigned char **bytes, struct psi_buffer *out);

/* What a row weighs beside its texts and its key bytes. */
static inline size_t psi_row_weight(const struct psi_layout *layout)
{
	return layout->row_size + (layout->widens ? layout->wide_size : 0) + layout->work_bytes;
}

/* About how many key bytes some rows have. */
static inline size_t psi_key_weight(const struct psi_store *store, size_t rows, size_t text_bytes)
{
	const size_t bytes = rows * store->layout.gap_bytes + text_bytes + rows;

	return bytes / 16 * store->key_sixteenths + bytes % 16 * store->key_sixteenths / 16;
}

#endif
