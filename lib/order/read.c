/*
 * Reads the key bytes of any order. It appends one key to all the slots of a batch, and then the
 * next key, so each loop knows its key's type. Nothing past the end of a text is read.
 */
#include "order/chunked.h"
#include "order/items.h"
#include "order/shape.h"

/* Up to this width a copy always takes the same steps, since a text's length is unpredictable. */
enum { STEADY_WIDTH_MAX = 48 };

/* Slots that were zeroed. A fill counts the key bytes given so far, and may exceed width. */
struct slots {
	unsigned char *bytes;
	size_t width;
	size_t *fills;
};

/* Appends the top bytes of value, as far as they fit. */
PSI_INLINE void put_bytes(unsigned char *slot, size_t width, size_t fill, uint64_t value)
{
	const size_t at = psi_min(fill, width - 8);

	value = value >> (8 * (fill - at) & 63) & -(uint64_t)(fill < width);
	psi_store64(slot + at, psi_load64(slot + at) | psi_big64(value));
}

/* A null has nothing after its marker. */
static void append_markers(struct psi_field field, const struct psi_items *items, struct slots out)
{
	for (size_t i = 0; i < items->count; i++, out.bytes += out.width) {
		const size_t fill = out.fills[i]++;

		if (psi_marker(&field, psi_is_null(&field, items->of[i])) && fill < out.width)
			out.bytes[fill] = 1;
	}
}

/* These return the least fill of any slot, so that the caller can stop once all are full. */

PSI_INLINE size_t append_numbers(struct psi_number number, struct psi_field field,
				 const struct psi_items *restrict items, size_t from,
				 struct slots out)
{
	size_t least = SIZE_MAX;

	field.type = PSORT_UINT;
	for (size_t i = 0; i < items->count; i++, out.bytes += out.width) {
		size_t fill = out.fills[i];

		if (!psi_is_null(&field, items->of[i])) {
			put_bytes(out.bytes, out.width, fill,
				  psi_number_read(number, psi_value_at(&field, items->of[i]))
					  << 8 * from);
			out.fills[i] = fill += number.width - from;
		}
		least = psi_min(least, fill);
	}
	return least;
}

struct style {
	bool fold;
	uint64_t flip;
};

PSI_INLINE uint64_t restyle(struct style style, uint64_t bytes)
{
	return (style.fold ? psi_fold(bytes) : bytes) ^ style.flip;
}

/* Copies count bytes by moves that overlap. Returns whether one of them is zero. */
PSI_INLINE bool copy_text(unsigned char *to, const unsigned char *from, size_t count, size_t width,
			  struct style style)
{
	uint64_t zeros = 0;

	if (count >= 8) {
		const size_t end = width <= STEADY_WIDTH_MAX ? width : count;

		for (size_t step = 0; step < end; step += 8) {
			const size_t at = psi_min(step, count - 8);
			const uint64_t bytes = psi_load64(from + at);

			zeros |= psi_zero_bytes(bytes);
			psi_store64(to + at, restyle(style, bytes));
		}
	} else if (count >= 4) {
		const uint64_t bytes =
			(uint64_t)psi_load32(from + count - 4) << 32 | psi_load32(from);
		const uint64_t styled = restyle(style, bytes);

		zeros = psi_zero_bytes(bytes);
		psi_store32(to, (uint32_t)styled);
		psi_store32(to + count - 4, (uint32_t)(styled >> 32));
	} else if (count) {
		const size_t places[] = { 0, count / 2, count - 1 };

		for (size_t i = 0; i < PSI_COUNT(places); i++) {
			zeros |= !from[places[i]];
			to[places[i]] = (unsigned char)restyle(style, from[places[i]]);
		}
	}
	return zeros;
}

/* Writes a text over again, with FF after each zero. Returns the fill. */
static size_t escape_text(unsigned char *slot, size_t width, size_t fill, const unsigned char *from,
			  size_t count, struct style style)
{
	for (size_t i = 0; i < count && fill < width; i++) {
		slot[fill++] = (unsigned char)restyle(style, from[i]);
		if (!from[i] && fill++ < width)
			slot[fill - 1] = (unsigned char)~style.flip;
	}
	return fill;
}

/* A char array can be read past its NUL, so no call is needed to find that. */
PSI_INLINE size_t text_left(enum psort_type type, struct psi_text text, size_t from, size_t most)
{
	if (type != PSORT_CHAR_ARRAY || text.length < 16 || text.length > 32)
		return psi_text_left(text, from, most);

	static const unsigned char zeros[16] = { 0 };
	const size_t last = text.length - 16;
	const uint64_t set = psi_differing_bytes(text.bytes, zeros) |
			     psi_differing_bytes(text.bytes + last, zeros) << last;

	return psi_min(most, (size_t)__builtin_ctzll(~set) - from);
}

PSI_INLINE void prefetch_text(const struct psi_field *field, uintptr_t item, size_t from,
			      size_t width)
{
	const uintptr_t start = (uintptr_t)psi_text_read(field, item).bytes + from;

	__builtin_prefetch((const void *)start);
	if (width > 8)
		__builtin_prefetch((const void *)(start + 31));
}

PSI_INLINE size_t append_texts(struct psi_field field, enum psort_type type, struct style style,
			       const struct psi_items *restrict items, size_t from,
			       struct slots out)
{
	const bool outside = psi_type_is(type, PSI_OUTSIDE);
	const size_t ending = field.delimited ? 2 : 0;
	size_t least = SIZE_MAX;

	field.type = type;
	for (size_t i = 0; outside && i < psi_min(items->count, PSI_PREFETCH_ITEMS); i++)
		prefetch_text(&field, items->of[i], from, out.width);
	for (size_t i = 0; i < items->count; i++, out.bytes += out.width) {
		size_t fill = out.fills[i];

		if (outside)
			prefetch_text(&field, items->of[i + PSI_PREFETCH_ITEMS], from, out.width);
		if (fill < out.width && !psi_is_null(&field, items->of[i])) {
			const struct psi_text text = psi_text_read(&field, items->of[i]);
			const size_t count = text_left(type, text, from, out.width - fill);
			const unsigned char *const bytes = text.bytes + from;

			if (copy_text(out.bytes + fill, bytes, count, out.width, style) &&
			    !text.ends_at_nul && ending)
				fill = escape_text(out.bytes, out.width, fill, bytes, count, style);
			else
				fill += count;
			if (style.flip && ending)
				put_bytes(out.bytes, out.width, fill, UINT64_C(0xffff) << 48);
			fill += ending;
		}
		out.fills[i] = fill;
		least = psi_min(least, fill);
	}
	return least;
}

/* Bytes of a fixed length that start the slots, which is all that most such keys need. */
static size_t start_with_bytes(struct psi_field field, const struct psi_items *restrict items,
			       size_t from, struct slots out)
{
	const size_t count = psi_min(field.length - from, out.width);

	for (size_t i = 0; i < items->count; i++, out.bytes += out.width) {
		const unsigned char *const bytes = psi_value_at(&field, items->of[i]) + from;

		for (size_t at = 0; at + 8 < count; at += 8)
			psi_store64(out.bytes + at, psi_load64(bytes + at));
		psi_store64(out.bytes + count - 8, psi_load64(bytes + count - 8));
		out.fills[i] = count;
	}
	return count;
}

static size_t append_text_field(struct psi_field field, const struct psi_items *items, size_t from,
				struct slots out)
{
	const struct style plain = { false, 0 };
	const struct style style = { field.flags & PSORT_FOLD_CASE,
				     field.flags & PSORT_DESCENDING ? UINT64_MAX : 0 };

	/* The usual types, without flags, each get a loop that is compiled for them. */
	switch (style.fold || style.flip ? 0 : field.type) {
	case PSORT_CHAR_POINTER:
		return append_texts(field, PSORT_CHAR_POINTER, plain, items, from, out);
	case PSORT_SLICE:
		return append_texts(field, PSORT_SLICE, plain, items, from, out);
	case PSORT_OFFSET_TEXT:
		return append_texts(field, PSORT_OFFSET_TEXT, plain, items, from, out);
	case PSORT_CHAR_ARRAY:
		return append_texts(field, PSORT_CHAR_ARRAY, plain, items, from, out);
	case PSORT_BYTES:
		return append_texts(field, PSORT_BYTES, plain, items, from, out);
	default:
		return append_texts(field, field.type, style, items, from, out);
	}
}

static size_t append_field(struct psi_field field, const struct psi_items *items, size_t from,
			   struct slots out, bool first)
{
	for (size_t i = 0; items->scattered && i < items->count; i++)
		__builtin_prefetch(psi_value_at(&field, items->of[i]));
	if (first && field.type == PSORT_BYTES && !field.flags && !field.marked &&
	    field.length - from >= 8)
		return start_with_bytes(field, items, from, out);
	if (field.marked && !from)
		append_markers(field, items, out);
	from -= field.marked && from;
	if (!psi_type_is(field.type, PSI_NUMBER))
		return append_text_field(field, items, from, out);

	size_t least = 0;

	PSI_ASSERT(from < field.length);
	for (size_t i = from / 8; i < psi_limb_count(&field); i++) {
		const struct psi_field limb = psi_limb_of(field, i);
		const struct psi_number number = psi_number_of(&limb);

		least = PSI_FOR_NUMBER(number, append_numbers, limb, items,
				       i == from / 8 ? from % 8 : 0, out);
	}
	return least;
}

/* Apart, so that no other order has its cells on the stack. */
__attribute__((noinline)) static size_t append_chunked(const struct psi_field *field,
						       const struct psi_items *items,
						       bool consecutive, size_t from,
						       struct slots out, bool first)
{
	struct psi_fetched fetched;

	psi_fetch_items(field, items, consecutive, NULL, &fetched);
	return append_field(fetched.field, &fetched.items, from, out, first);
}

static void fill_slots(const struct psi_order *order, struct psi_batch batch, struct psi_place at,
		       struct slots out)
{
	const size_t first = at.key;
	struct psi_items items;

	psi_find_items(order, batch, &items);
	memset(out.bytes, 0, batch.count * out.width);
	memset(out.fills, 0, batch.count * sizeof *out.fills);
	for (size_t least = 0; at.key < order->key_count && least < out.width;
	     at.key++, at.offset = 0) {
		const struct psi_field field = psi_field_of(order, at.key);

		least = field.chunked ?
				append_chunked(&field, &items, !items.scattered && !batch.picks,
					       at.offset, out, at.key == first) :
				append_field(field, &items, at.offset, out, at.key == first);
	}
}

static void read_part(const struct psi_order *order, struct psi_batch batch,
		      const struct psi_reading *reading, unsigned char *slots)
{
	const size_t width = reading->width;
	size_t fills[PSI_BATCH_MAX_ROWS];

	fill_slots(order, batch, reading->at, (struct slots){ slots, width, fills });
	if (reading->counted)
		for (size_t i = 0; i < batch.count; i++)
			slots[i * width + width - 1] = (unsigned char)psi_min(fills[i], width);
}

PSI_INLINE void read_tags(size_t index_mask, struct psi_batch batch, bool as_bytes,
			  unsigned char *restrict out)
{
	for (size_t i = 0; i < batch.count; i++) {
		const uint64_t tag =
			psi_load_size(psi_batch_row(&batch, i, sizeof(size_t))) & ~index_mask;

		psi_store64(out + 8 * i, as_bytes ? psi_big64(tag) : tag);
	}
}

void psi_read_slots(const struct psi_order *order, const struct psi_batch *batch,
		    const struct psi_reading *reading, unsigned char *slots)
{
	const struct psi_shape *const shape = order->shape;

	if (reading->at.key == PSI_TAGS) {
		read_tags(order->index_mask, *batch, true, slots);
		return;
	}
	for (size_t first = 0; first < batch->count; first += PSI_BATCH_MAX_ROWS) {
		const struct psi_batch part = psi_batch_part(*batch, first, order->row_size);
		unsigned char *const out = slots + first * reading->width;

		if (!shape || !shape->read_slots || !shape->read_slots(order, &part, reading, out))
			read_part(order, part, reading, out);
	}
}

void psi_read_windows(const struct psi_order *order, const struct psi_batch *batch,
		      const struct psi_reading *reading, uint64_t *windows)
{
	const struct psi_shape *const shape = order->shape;

	if (reading->at.key == PSI_TAGS) {
		read_tags(order->index_mask, *batch, false, (unsigned char *)windows);
		return;
	}
	for (size_t first = 0; first < batch->count; first += PSI_BATCH_MAX_ROWS) {
		const struct psi_batch part = psi_batch_part(*batch, first, order->row_size);
		uint64_t *const out = windows + first;

		if (shape && shape->read_windows && shape->read_windows(order, &part, reading, out))
			continue;
		read_part(order, part, reading, (unsigned char *)out);
		for (size_t i = 0; i < part.count; i++)
			out[i] = psi_load_big(out + i);
	}
}

size_t psi_write_key_bytes(const struct psi_order *order, const unsigned char *row,
			   unsigned char *out, size_t room)
{
	size_t fill;

	fill_slots(order, (struct psi_batch){ .rows = row, .count = 1 }, (struct psi_place){ 0, 0 },
		   (struct slots){ out, room, &fill });
	return fill;
}
