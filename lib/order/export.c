/* psort_key_bytes: one row's key bytes, in room of any size. */
#include "order/check.h"
#include "order/made.h"
#include "order/prepare.h"
#include "os/error.h"

#include <errno.h>

/* Counts all the bytes, and keeps those that fit. */
struct sink {
	unsigned char *bytes;
	size_t room;
	size_t length;
};

static void put(struct sink *sink, const void *bytes, size_t count, bool inverted)
{
	const size_t at = psi_min(sink->length, sink->room), kept = psi_min(count, sink->room - at);

	if (kept)
		memcpy(sink->bytes + at, bytes, kept);
	for (size_t i = 0; inverted && i < kept; i++)
		sink->bytes[at + i] ^= 0xff;
	sink->length += count;
}

static void put_text(struct sink *sink, const struct psi_field *field, struct psort_slice text)
{
	const bool inverted = field->flags & PSORT_DESCENDING;
	const bool delimited = field->delimited;
	const unsigned char *at = text.data, *const end = at + text.length, *zero;

	for (; delimited && (zero = memchr(at, 0, (size_t)(end - at))); at = zero + 1) {
		put(sink, at, (size_t)(zero - at), inverted);
		put(sink, "\0\xff", 2, inverted);
	}
	put(sink, at, (size_t)(end - at), inverted);
	if (delimited)
		put(sink, "\0\0", 2, inverted);
}

static int put_field(struct sink *sink, const struct psi_field *field, uintptr_t item)
{
	const bool null = psi_is_null(field, item);
	struct psi_made made;

	if (field->marked)
		put(sink, &(unsigned char){ psi_marker(field, null) }, 1, false);
	if (null)
		return 0;
	if (psi_type_is(field->type, PSI_NUMBER)) {
		for (size_t i = 0; i < psi_limb_count(field); i++) {
			const struct psi_field limb = psi_limb_of(*field, i);
			const uint64_t value =
				psi_number_read(psi_number_of(&limb), psi_value_at(&limb, item));

			put(sink, &(uint64_t){ psi_big64(value) }, limb.length, false);
		}
		return 0;
	}
	psi_made_init(&made);

	const int err = psi_make_bytes(&made, field, item);

	if (!err)
		put_text(sink, field, made.text);
	psi_made_free(&made);
	return err;
}

ptrdiff_t psort_key_bytes(void *key, size_t room, const void *row, const struct psort_order *source)
{
	struct sink sink = { key, room, 0 };
	struct psi_order order;
	int err = psi_order_check(source, row, 1);

	if (err)
		return err;
	if (source->compare)
		return psi_fail(-ENOTSUP,
				"the order has a comparator, which no bytes can stand for");
	if (room && !key)
		return psi_fail(-EINVAL, "key is NULL, but room is %zu", room);
	psi_order_init(&order, source, NULL);
	if (psi_order_needs_vetting(&order))
		err = psi_order_vet(&order, row, 0, 1);
	for (size_t k = 0; k < order.key_count && !err; k++) {
		struct psi_field field = psi_field_of(&order, k);

		/* What is made of a fixed number of bytes has no fixed length. */
		if (psi_is_made(field.type, field.flags))
			field.delimited = k + 1 < order.key_count || field.flags & PSORT_DESCENDING;
		err = put_field(&sink, &field,
				field.type == PSORT_COMPUTED ? (uintptr_t)row :
							       psi_item_of(&order, row));
		if (!err && sink.length > PTRDIFF_MAX)
			err = psi_fail(-EOVERFLOW, "the key has over %td bytes", PTRDIFF_MAX);
	}
	return err ? err : (ptrdiff_t)sink.length;
}
