/* Writes key bytes, a piece at a time, without allocating. */
#include "order/key_bytes.h"

static bool is_delimited(const struct psort_key *key, bool last)
{
	return key->type != PSORT_BYTES && (!last || key->flags & PSORT_DESCENDING);
}

static void set_literal(struct psi_key_cursor *cursor, uint64_t bytes, size_t count)
{
	cursor->literal = bytes;
	cursor->literal_count = count;
}

static void begin_key(struct psi_key_cursor *cursor)
{
	const struct psort_key *const key = cursor->next++;

	if (psi_key_is_number(key)) {
		const struct psi_number number = psi_number_of(key, 0);

		set_literal(cursor, psi_number_read(&number, cursor->holder), key->length);
		return;
	}
	cursor->text = psi_text_read(key, cursor->holder);
	cursor->delimited = is_delimited(key, cursor->next == cursor->end);
	cursor->fold = key->flags & PSORT_FOLD_CASE;
	cursor->flip = key->flags & PSORT_DESCENDING ? 0xff : 0;
	cursor->in_text = key->type != PSORT_CHAR_POINTER || cursor->text.bytes;
	if (key->type == PSORT_CHAR_POINTER)
		set_literal(cursor, (uint64_t)!cursor->in_text << 56, 1);
}

static size_t write_literal(struct psi_key_cursor *cursor, unsigned char *out, size_t size)
{
	const size_t count = psi_min(size, cursor->literal_count);

	for (size_t i = 0; out && i < count; i++)
		out[i] = (unsigned char)(cursor->literal >> (56 - 8 * i));
	set_literal(cursor, count < 8 ? cursor->literal << 8 * count : 0,
		    cursor->literal_count - count);
	return count;
}

/* Writes text up to its end or its next special byte, and queues the literal that follows. */
static size_t write_text(struct psi_key_cursor *cursor, unsigned char *restrict out, size_t size)
{
	struct psi_text *const text = &cursor->text;
	const unsigned char *const bytes = text->bytes;
	const unsigned char flip = cursor->flip;
	const uint64_t wide_flip = flip ? UINT64_MAX : 0;
	const size_t most = psi_min(size, text->length);
	const size_t count =
		text->ends_at_nul || cursor->delimited ? strnlen((const char *)bytes, most) : most;

	if (out && cursor->fold)
		for (size_t i = 0; i < count; i++)
			out[i] = psi_fold(bytes[i]) ^ flip;
	else if (out)
		for (size_t i = 0; i < count; i++)
			out[i] = bytes[i] ^ flip;
	text->bytes += count;
	text->length -= count;
	if (count < most && !text->ends_at_nul) {
		text->bytes++;
		text->length--;
		set_literal(cursor, UINT64_C(0x00ff) << 48 ^ wide_flip, 2);
	} else if (count < most || !text->length) {
		cursor->in_text = false;
		set_literal(cursor, wide_flip, cursor->delimited ? 2 : 0);
	}
	return count;
}

size_t psi_key_bytes(struct psi_key_cursor *cursor, unsigned char *out, size_t size)
{
	size_t done = 0;

	while (done < size) {
		if (cursor->literal_count)
			done += write_literal(cursor, out ? out + done : NULL, size - done);
		else if (cursor->in_text)
			done += write_text(cursor, out ? out + done : NULL, size - done);
		else if (cursor->next < cursor->end)
			begin_key(cursor);
		else
			break;
	}
	return done;
}

size_t psi_key_length_bound(const struct psi_order *order)
{
	size_t total = 0;

	for (size_t i = 0; i < order->key_count; i++) {
		const struct psort_key *const key = &order->keys[i];
		size_t length = key->type == PSORT_RECORD ? PSORT_RECORD_KEY_MAX : key->length;

		if (key->type == PSORT_SLICE || key->type == PSORT_CHAR_POINTER)
			return SIZE_MAX;
		if (!psi_key_is_number(key) && is_delimited(key, i + 1 == order->key_count))
			length += 2 + (key->type == PSORT_RECORD ? length : 0);
		if (__builtin_add_overflow(total, length, &total))
			return SIZE_MAX;
	}
	return total;
}
