/*
 * The key stream: a row's keys, one after another, as bytes that sort as the row does, a prefix
 * first. docs/formats.md gives the bytes. The splitter, the sorter and the wire all read rows
 * through it, a batch at a time, and none of them knows what a key is.
 */
#ifndef PSI_ORDER_KEY_BYTES_H
#define PSI_ORDER_KEY_BYTES_H

#include "order/order.h"

/*
 * A place in the stream, by a key and the bytes of its value that lie before, its marker included.
 * It holds for every row whose stream is the same up to there, whatever the lengths of their keys.
 */
struct psi_place {
	size_t key; /* key_count at the end */
	size_t offset;
};

/* The key of the place before the first, where an order's tags fill slots of 8 bytes. */
#define PSI_TAGS SIZE_MAX

/* Some rows: those whose positions are in picks under mask, or without picks the first. */
struct psi_batch {
	const unsigned char *rows;
	size_t count;
	const uint64_t *picks;
	uint64_t mask;
};

enum { PSI_BATCH_MAX_ROWS = 256 };

/*
 * How the next bytes of each row's stream fill a slot of width bytes, with zeros after them. Slots
 * order as bytes. If streams differ in length, a slot's last byte holds how many bytes were left,
 * or width if they did not fit: so rows with equal slots either all end there, or all go on.
 */
struct psi_reading {
	struct psi_place at;
	size_t width; /* a multiple of 8, under 256 */
	bool counted; /* the last byte is that count */
	bool ends;    /* no stream goes on */
};

static inline struct psi_place psi_start_place(const struct psi_order *order)
{
	return (struct psi_place){ psi_order_has_tags(order) ? PSI_TAGS : 0, 0 };
}

static inline struct psi_place psi_end_place(const struct psi_order *order)
{
	return (struct psi_place){ order->key_count, 0 };
}

static inline bool psi_same_place(struct psi_place a, struct psi_place b)
{
	return a.key == b.key && a.offset == b.offset;
}

PSI_INLINE const unsigned char *psi_batch_row(const struct psi_batch *batch, size_t i, size_t size)
{
	return batch->rows + (batch->picks ? (size_t)(batch->picks[i] & batch->mask) : i) * size;
}

/* The batch's rows from first on, up to PSI_BATCH_MAX_ROWS of them. */
static inline struct psi_batch psi_batch_part(struct psi_batch batch, size_t first, size_t size)
{
	batch.count = psi_min(PSI_BATCH_MAX_ROWS, batch.count - first);
	if (batch.picks)
		batch.picks += first;
	else
		batch.rows += first * size;
	return batch;
}

/* Whether the rows whose slots end in this byte have more to their streams. */
static inline bool psi_goes_on(const struct psi_reading *reading, unsigned char last_byte)
{
	return reading->counted ? last_byte == reading->width : !reading->ends;
}

/* The most bytes that any stream has from a place on, or SIZE_MAX if there is no telling. */
size_t psi_key_bytes_bound(const struct psi_order *order, struct psi_place at);
struct psi_reading psi_reading_at(const struct psi_order *order, struct psi_place at, size_t width);

/* These take a batch of any size, whose streams agree before the place. */

void psi_read_slots(const struct psi_order *order, const struct psi_batch *batch,
		    const struct psi_reading *reading, unsigned char *slots);
/* Reads slots of 8 bytes as big-endian numbers: windows. */
void psi_read_windows(const struct psi_order *order, const struct psi_batch *batch,
		      const struct psi_reading *reading, uint64_t *windows);
/* The first place where a row's stream leaves the model's, or limit. The model's reaches that. */
struct psi_place psi_parting_place(const struct psi_order *order, const struct psi_batch *batch,
				   const unsigned char *model, struct psi_place from,
				   struct psi_place limit);

/*
 * Where a row's stream leaves the model's within the key of a place, before which they agree.
 * If it does not, that is the start of the next key. Sets the sign of the row's key against the
 * model's.
 */
struct psi_place psi_key_parting(const struct psi_order *order, const unsigned char *row,
				 const unsigned char *model, struct psi_place from, int *sign);

/* The place after the slot of a row that goes on, which holds for all with the same slot. */
struct psi_place psi_place_after(const struct psi_order *order, const unsigned char *row,
				 const struct psi_reading *reading);

/* The length of a row's whole stream. With roughly, at least that and at most twice, but sooner. */
size_t psi_key_bytes_length(const struct psi_order *order, const unsigned char *row, bool roughly);
/* Writes a row's whole stream, and returns its length. room, a multiple of 8, must hold it. */
size_t psi_write_key_bytes(const struct psi_order *order, const unsigned char *row,
			   unsigned char *out, size_t room);

#endif
