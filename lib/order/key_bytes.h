/*
 * Reads key bytes: a row's keys, one after another, as one string of bytes that sorts as the row
 * does. docs/formats.md defines them. The splitter, the sorters and the codecs see rows only
 * through these calls, so none of them knows what a key is.
 *
 * Writing out every row's key bytes would take as much memory as the keys, and most of it would
 * never be looked at: a few bytes tell most rows apart. So key bytes are made on demand, for a
 * batch of rows at a time, from a place on, into slots of one width. With an int16_t and a string,
 * and 8 bytes a slot:
 *
 *     row             key bytes                     slot from place { 0, 0 }
 *     1, "ab"         80 01 00 61 62                80 01 00 61 62 00 00 05
 *     1, "abcdefg"    80 01 00 61 62 63 64 65 ...   80 01 00 61 62 63 64 08
 *
 * The last byte of each slot says how many bytes were left, up to 8, which means that the row goes
 * on. The second row does so at place { 1, 5 }. The bytes may run on from one key into the next, as
 * here. Rows that tie so far have reached the same place, so one place serves the whole group.
 */
#ifndef PSI_ORDER_KEY_BYTES_H
#define PSI_ORDER_KEY_BYTES_H

#include "order/order.h"

/* A position in key bytes: a key, and how many bytes of it lie before, its marker included. */
struct psi_place {
	size_t key; /* key_count at the end */
	size_t offset;
};

/* The key of a place before the first key, from which slots of 8 bytes hold an order's tags. */
#define PSI_TAGS SIZE_MAX

/* Row i of a batch is rows[picks[i] & mask], or rows[i] if picks is NULL. */
struct psi_batch {
	const unsigned char *rows;
	size_t count;
	const uint64_t *picks;
	uint64_t mask;
};

enum { PSI_BATCH_MAX_ROWS = 256 };

/*
 * How the next key bytes of each row fill a slot of width bytes, with zeros after them. Slots order
 * as bytes. If key bytes differ in length, a slot's last byte holds how many were left, or width if
 * they did not fit. So rows with equal slots either all end there, or all go on.
 */
struct psi_reading {
	struct psi_place at;
	size_t width; /* a multiple of 8, under 256 */
	bool counted; /* the last byte is that count */
	bool ends;    /* no row goes on */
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

/* Whether the rows whose slots end in this byte have more key bytes. */
static inline bool psi_goes_on(const struct psi_reading *reading, unsigned char last_byte)
{
	return reading->counted ? last_byte == reading->width : !reading->ends;
}

/* The most key bytes that any row has from a place on, or SIZE_MAX if there is no telling. */
size_t psi_key_bytes_bound(const struct psi_order *order, struct psi_place at);
struct psi_reading psi_reading_at(const struct psi_order *order, struct psi_place at, size_t width);

/* These take a batch of any size, whose key bytes agree before the place. */

void psi_read_slots(const struct psi_order *order, const struct psi_batch *batch,
		    const struct psi_reading *reading, unsigned char *slots);
/* Reads slots of 8 bytes as big-endian numbers: windows. */
void psi_read_windows(const struct psi_order *order, const struct psi_batch *batch,
		      const struct psi_reading *reading, uint64_t *windows);
/* The first place where any row differs from the model, or limit, which the model must reach. */
struct psi_place psi_parting_place(const struct psi_order *order, const struct psi_batch *batch,
				   const unsigned char *model, struct psi_place from,
				   struct psi_place limit);

/*
 * The first place where a row differs from the model, within the key of from, before which they
 * agree. If there is none, the start of the next key. Sets the sign of that key against the
 * model's.
 */
struct psi_place psi_key_parting(const struct psi_order *order, const unsigned char *row,
				 const unsigned char *model, struct psi_place from, int *sign);

/* The place after the slot of a row that goes on. It is the same for all rows with that slot. */
struct psi_place psi_place_after(const struct psi_order *order, const unsigned char *row,
				 const struct psi_reading *reading);

/* The number of a row's key bytes. With roughly it is faster, and may be up to twice too much. */
size_t psi_key_bytes_length(const struct psi_order *order, const unsigned char *row, bool roughly);
/* Writes all of a row's key bytes, and returns their number. room, a multiple of 8, holds them. */
size_t psi_write_key_bytes(const struct psi_order *order, const unsigned char *row,
			   unsigned char *out, size_t room);

#endif
