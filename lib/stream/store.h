/*
 * The store is where runs lie, with all that their writers and readers share. Any thread may use it
 * without the stream's lock.
 *
 * A page is the bytes of one block or one index (run.h). In the arena it is stored as it is. On
 * disk it may come back damaged, and the caller's pack and unpack may be faulty too. Either would
 * make the decoder run wild, so a page is checked before it is decoded:
 *
 *	without pack:  | the page's bytes |
 *	with pack:     | what pack wrote | checksum of the page's bytes |
 *
 * A checksum at the end of a page would still pass a whole page that was stale or in the wrong
 * spot. So the checksum of the stored bytes is kept by whatever points to them: a block's in the
 * index, an index's in the directory, and the directory's in memory. The inner checksum only tests
 * unpack.
 */
#ifndef PSI_STREAM_STORE_H
#define PSI_STREAM_STORE_H

#include "os/error.h"
#include "stream/arena.h"
#include "stream/budget.h"
#include "stream/disk.h"
#include "stream/layout.h"

/* A result from outside the library is taken as an error only from -1 down to minus this. */
enum { PSI_ERRNO_MAX = 4095 };

struct psi_store {
	const struct psi_allocator *allocator;
	struct psi_layout layout;
	struct psi_budget budget;
	struct psi_arena arena;
	atomic_size_t promised_bytes; /* of the arena, reserved by writers and not yet taken */
	struct psi_disk disk;
	ptrdiff_t (*pack)(void *out, size_t room, const void *in, size_t bytes, void *context);
	ptrdiff_t (*unpack)(void *out, size_t room, const void *in, size_t bytes, void *context);
	void *context;
	atomic_bool has_failed;	   /* whoever raises it writes failure */
	struct psi_result failure; /* the first, or a cancel */
	atomic_bool stop;	   /* raised once failure may be read */
	/* How many key bytes 16 bytes of gaps and texts give, as the last load measured. */
	atomic_size_t key_sixteenths;
};

/* Raises the stop. If this is the first failure, it keeps the error and this thread's message. */
void psi_store_fail(struct psi_store *store, int err);
/* Turns a failing result of the caller's function into an error with a message. */
int psi_callback_failed(const char *name, ptrdiff_t result);

struct psi_page {
	size_t bytes;
	size_t stored_bytes;
	uint64_t checksum;
};

/* The room that a page of so many bytes may need when it is stored. */
size_t psi_page_room(const struct psi_store *store, size_t bytes);
/*
 * Sets a page's stored_bytes and checksum. With pack, the stored bytes are written to out, which
 * has psi_page_room. Without, they are the page's own bytes, and out is not used.
 */
int psi_page_seal(const struct psi_store *store, struct psi_page *page, const unsigned char *bytes,
		  unsigned char *out);
/*
 * Checks the stored bytes that were read from an address. With unpack, it writes the page to out.
 */
int psi_page_open(const struct psi_store *store, const struct psi_page *page, uint64_t address,
		  const unsigned char *stored, unsigned char *out);

/*
 * As psi_page_open, and points *bytes, which were the stored ones, at the page. Those may be in
 * out.
 */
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
