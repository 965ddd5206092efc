/*
 * Slices alone, none folded, and perhaps a comparator: what computed keys become. Their lengths are
 * unpredictable, so text is read a word at a time by loads that stop at its end, and then shifted.
 */
#include "order/compare.h"
#include "order/shape.h"

enum { PREFETCH_ROWS = 32 };

/* The widths of slot in which text is mostly read. */
enum { HEAD_BYTES = 16, ONE_KEY_BYTES = 32, SEVERAL_KEYS_BYTES = 48 };

PSI_INLINE struct psort_slice slice_of(const void *row, const struct psort_key *key)
{
	struct psort_slice slice;

	memcpy(&slice, (const unsigned char *)row + key->offset, sizeof slice);
	return slice;
}

/* Up to 8 bytes from a position that the text reaches, at the top of a word, and then zeros. */
PSI_INLINE uint64_t word_at(struct psort_slice text, size_t from)
{
	const unsigned char *const bytes = text.data;
	const size_t length = text.length, at = length < 8 ? 0 : psi_min(from, length - 8);
	uint64_t word = 0;

	if (__builtin_expect(length >= 8, 1))
		word = psi_load_big(bytes + at);
	else if (length >= 4)
		word = psi_big64(psi_little64(psi_little32(psi_load32(bytes)) |
					      (uint64_t)psi_little32(psi_load32(bytes + length - 4))
						      << 8 * (length - 4)));
	else if (length)
		word = (uint64_t)bytes[0] << 56 |
		       (uint64_t)bytes[length / 2] << (56 - length / 2 * 8) |
		       (uint64_t)bytes[length - 1] << (64 - 8 * length);
	/* In two steps, since a shift by 64 is undefined. */
	return word << 4 * (from - at) << 4 * (from - at);
}

PSI_INLINE int compare_slices(struct psort_slice a, struct psort_slice b)
{
	const uint64_t x = word_at(a, 0), y = word_at(b, 0);
	const size_t shared = psi_min(a.length, b.length);

	if (x != y)
		return x > y ? 1 : -1;

	const int sign = shared > 8 ? memcmp((const char *)a.data + 8, (const char *)b.data + 8,
					     shared - 8) :
				      0;

	return sign ? sign : (a.length > b.length) - (a.length < b.length);
}

PSI_INLINE int compare_keys(const void *a, const void *b, const struct psi_order *order)
{
	for (const struct psort_key *key = order->keys; key < order->keys + order->key_count;
	     key++) {
		const int sign = compare_slices(slice_of(key->flags ? b : a, key),
						slice_of(key->flags ? a : b, key));

		if (sign)
			return sign;
	}
	return 0;
}

PSI_INLINE int compare_rows(const void *a, const void *b, void *context)
{
	const struct psi_order *const order = context;
	const int sign = compare_keys(a, b, order);

	return sign || !psi_comparer_is_set(&order->caller) ? sign :
							      psi_after(&order->caller, a, b);
}

static int compare(const void *a, const void *b, void *order)
{
	return compare_rows(a, b, order);
}

static size_t count_rising(const struct psi_order *order, const unsigned char *rows, size_t count)
{
	const size_t size = order->row_size;
	size_t i = 1;

	for (; i < count && compare_rows(rows, rows + size, order->comparer.context) <= 0;
	     i++, rows += size)
		if (i + PREFETCH_ROWS < count)
			__builtin_prefetch(slice_of(rows + PREFETCH_ROWS * size, order->keys).data);
	return i;
}

static int find_sign(const void *a, const void *b, void *context)
{
	const struct psi_order *const order = context;
	const int sign = compare_keys(a, b, order);

	return sign || !psi_comparer_is_set(&order->caller) ? sign : psi_sign(&order->caller, a, b);
}

static size_t count_falling(const struct psi_order *order, const unsigned char *rows, size_t count,
			    uint64_t *ties)
{
	return psi_falling_by(find_sign, order->comparer.context, rows, count, order->row_size,
			      ties);
}

/* The top count bytes of a word, or all 8. */
PSI_INLINE uint64_t top_bytes(size_t count)
{
	count = psi_min(count, 8);
	return ~(UINT64_MAX >> 4 * count >> 4 * count);
}

/* Whether all that is left from this key on is its own bytes, as they are. */
static inline bool is_single(const struct psi_order *order, size_t key)
{
	return key + 1 == order->key_count && !order->keys[key].flags;
}

/* Returns false on a zero that must be escaped, which is left to the general reader. */
PSI_INLINE bool read_window(const struct psort_key *key, const struct psort_key *end, bool single,
			    const unsigned char *row, size_t from, bool counted, uint64_t *window)
{
	uint64_t bytes = 0;
	size_t fill = 0;

	do {
		const struct psort_slice text = slice_of(row, key);
		size_t left = text.length - from;
		uint64_t word = word_at(text, from);

		if (!single && (key + 1 < end || key->flags)) {
			if (psi_zero_bytes(word | ~top_bytes(left)))
				return false;
			left += 2;
			word ^= key->flags ? top_bytes(left) : 0;
		}
		bytes |= word >> 8 * fill;
		fill += left;
		from = 0;
	} while (!single && fill < 8 && ++key < end);
	*window = counted ? (bytes & ~(uint64_t)0xff) | psi_min(fill, 8) : bytes;
	return true;
}

PSI_INLINE bool read_words(const struct psi_order *order, struct psi_batch batch,
			   struct psi_reading reading, bool single, uint64_t *restrict windows)
{
	const struct psort_key *const key = order->keys + reading.at.key;
	const struct psort_key *const end = order->keys + order->key_count;
	const size_t size = order->row_size, from = reading.at.offset;

	for (size_t i = 0; i < batch.count; i++) {
		const unsigned char *const ahead =
			psi_batch_row(&batch, psi_min(i + PREFETCH_ROWS, batch.count - 1), size);

		__builtin_prefetch((const void *)((uintptr_t)slice_of(ahead, key).data + from));
		if (!read_window(key, end, single, psi_batch_row(&batch, i, size), from,
				 reading.counted, &windows[i]))
			return false;
	}
	return true;
}

static bool read_windows(const struct psi_order *order, const struct psi_batch *batch,
			 const struct psi_reading *reading, uint64_t *windows)
{
	const size_t key = reading->at.key;

	if (key == order->key_count)
		return false;
	for (size_t i = 0; i < psi_min(batch->count, PREFETCH_ROWS); i++)
		__builtin_prefetch(
			slice_of(psi_batch_row(batch, i, order->row_size), order->keys + key).data);
	return is_single(order, key) ? read_words(order, *batch, *reading, true, windows) :
				       read_words(order, *batch, *reading, false, windows);
}

PSI_INLINE void prefetch_text(const unsigned char *row, const struct psort_key *key, size_t from,
			      size_t width)
{
	const struct psort_slice text = slice_of(row, key);

	__builtin_prefetch((const void *)((uintptr_t)text.data + from));
	__builtin_prefetch(
		(const void *)((uintptr_t)text.data + psi_min(text.length, from + width) - 1));
}

/*
 * Copies count bytes of a text to the zeros at out, which have room for 8 more. It always takes the
 * same steps, by moves that overlap. Returns whether one of the bytes is zero.
 */
PSI_INLINE bool copy_text(unsigned char *out, struct psort_slice text, size_t from, size_t count,
			  uint64_t flip, size_t width)
{
	const unsigned char *const bytes = (const unsigned char *)((uintptr_t)text.data + from);
	uint64_t zeros = 0;

	if (count < 8) {
		const uint64_t word = word_at(text, from), kept = top_bytes(count);

		psi_store64(out, psi_big64((word ^ flip) & kept));
		return psi_zero_bytes(word | ~kept);
	}
	for (size_t step = 0; step < width; step += 8) {
		const size_t at = psi_min(step, count - 8);
		const uint64_t word = psi_load64(bytes + at);

		zeros |= psi_zero_bytes(word);
		psi_store64(out + at, word ^ flip);
	}
	return zeros;
}

/* As read_window. It may write 8 bytes after the slot. */
PSI_INLINE bool read_slot(const struct psort_key *key, const struct psort_key *end, bool single,
			  const unsigned char *row, size_t from, size_t width, unsigned char *slot)
{
	const struct psort_key *const last = end - 1;
	size_t fill = 0;

	memset(slot, 0, width);
	for (; !single && fill < width && key < end && (key < last || key->flags);
	     key++, from = 0) {
		const struct psort_slice text = slice_of(row, key);
		const size_t count = psi_min(text.length - from, width - fill);
		const uint64_t flip = key->flags ? UINT64_MAX : 0;

		if (copy_text(slot + fill, text, from, count, flip, width))
			return false;
		memset(slot + fill + count, (unsigned char)flip, 2);
		fill += count + 2;
	}
	if (single || (fill < width && key == last)) {
		const struct psort_slice text = slice_of(row, last);
		const size_t count = psi_min(text.length - from, width - fill);

		copy_text(slot + fill, text, from, count, 0, width);
		fill += count;
	}
	slot[width - 1] = (unsigned char)psi_min(fill, width);
	return true;
}

PSI_INLINE bool fill_slots(const struct psi_order *order, struct psi_batch batch,
			   struct psi_place at, bool single, size_t width,
			   unsigned char *restrict slots)
{
	const struct psort_key *const key = order->keys + at.key;
	const struct psort_key *const end = order->keys + order->key_count;
	const size_t size = order->row_size;
	unsigned char last[SEVERAL_KEYS_BYTES + 8];

	for (size_t i = 0, ahead = 0; i < batch.count; i++) {
		for (; ahead < psi_min(i + PREFETCH_ROWS, batch.count); ahead++) {
			const unsigned char *const row = psi_batch_row(&batch, ahead, size);

			prefetch_text(row, key, at.offset, width);
			if (!single && key + 1 < end)
				prefetch_text(row, key + 1, 0, width / 2);
		}
		if (!read_slot(key, end, single, psi_batch_row(&batch, i, size), at.offset, width,
			       i + 1 < batch.count ? slots + i * width : last))
			return false;
	}
	memcpy(slots + (batch.count - 1) * width, last, width);
	return true;
}

static bool read_slots(const struct psi_order *order, const struct psi_batch *batch,
		       const struct psi_reading *reading, unsigned char *slots)
{
	const struct psi_place at = reading->at;

	if (at.key == order->key_count || !reading->counted)
		return false;
	if (reading->width == SEVERAL_KEYS_BYTES)
		return fill_slots(order, *batch, at, false, SEVERAL_KEYS_BYTES, slots);
	if (reading->width == HEAD_BYTES && is_single(order, at.key))
		return fill_slots(order, *batch, at, true, HEAD_BYTES, slots);
	if (reading->width != ONE_KEY_BYTES)
		return false;
	return is_single(order, at.key) ?
		       fill_slots(order, *batch, at, true, ONE_KEY_BYTES, slots) :
		       fill_slots(order, *batch, at, false, ONE_KEY_BYTES, slots);
}

static bool share_prefix(const struct psi_order *order, const struct psi_batch *batch,
			 const unsigned char *model, size_t offset)
{
	const size_t size = order->row_size;
	const struct psort_slice prefix = { slice_of(model, order->keys).data, offset };

	for (size_t i = 0; i < batch->count; i++) {
		struct psort_slice text = slice_of(psi_batch_row(batch, i, size), order->keys);

		if (i + PREFETCH_ROWS < batch->count)
			__builtin_prefetch(
				slice_of(psi_batch_row(batch, i + PREFETCH_ROWS, size), order->keys)
					.data);
		text.length = psi_min(text.length, offset);
		if (compare_slices(text, prefix))
			return false;
	}
	return true;
}

const struct psi_shape psi_slice_shape = { compare,    count_rising, count_falling,
					   read_slots, read_windows, share_prefix };
