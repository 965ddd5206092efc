/*
 * Encodes and decodes rows in the format of coding.h.
 *
 * Every row of a stream passes here at least twice. So two common layouts have their own loops:
 * rows without texts, and rows that are a single slice, such as lines. The inline functions below
 * are specialised by their constant bool arguments.
 */
#include "stream/coding.h"

/* A shorter prefix would save nothing. */
enum { SHARED_MIN_BYTES = 2 };

/* A sorted view jumps all over its bench, so rows and then their texts are prefetched. */
enum { PREFETCH_ROWS = 8, PREFETCH_BYTES = 40 };

/* A memcpy that is fast for short texts. The source may be the caller's, so it reads no further. */
PSI_INLINE void copy_exactly(unsigned char *to, const unsigned char *from, size_t bytes)
{
	if (bytes > 64) {
		memcpy(to, from, bytes);
	} else if (bytes >= 32) {
		memcpy(to, from, 32);
		memcpy(to + bytes - 32, from + bytes - 32, 32);
	} else if (bytes >= 16) {
		memcpy(to, from, 16);
		memcpy(to + bytes - 16, from + bytes - 16, 16);
	} else if (bytes >= 4) {
		/* Four words that overlap cover all these lengths without a branch. */
		const size_t step = bytes >> 3 << 2;

		memcpy(to, from, 4);
		memcpy(to + step, from + step, 4);
		memcpy(to + bytes - 4 - step, from + bytes - 4 - step, 4);
		memcpy(to + bytes - 4, from + bytes - 4, 4);
	} else if (bytes) {
		to[0] = from[0];
		to[bytes / 2] = from[bytes / 2];
		to[bytes - 1] = from[bytes - 1];
	}
}

/*
 * Copies at least PSI_SLACK_BYTES, for which both buffers have room. It is a memmove because a
 * shared prefix lies just before its copy, so the extra bytes may overlap.
 */
PSI_INLINE void copy_roughly(unsigned char *to, const unsigned char *from, size_t bytes)
{
	if (__builtin_expect(bytes > PSI_SLACK_BYTES, 0))
		memcpy(to, from, bytes);
	else
		memmove(to, from, PSI_SLACK_BYTES);
}

PSI_INLINE size_t shared_bytes(struct psort_slice a, struct psort_slice b)
{
	const unsigned char *const x = a.data, *const y = b.data;
	const size_t most = psi_min(a.length, b.length);
	size_t same = 0;

	for (; same + 8 <= most; same += 8) {
		const uint64_t differing =
			psi_little64(psi_load64(x + same) ^ psi_load64(y + same));

		if (differing)
			return same + (size_t)__builtin_ctzll(differing) / 8;
	}
	while (same < most && x[same] == y[same])
		same++;
	return same;
}

PSI_INLINE unsigned char *put_text(unsigned char *to, struct psort_slice text, size_t shared)
{
	const bool shares = shared >= SHARED_MIN_BYTES;
	const size_t skipped = shares ? shared : 0, own = text.length - skipped;

	if (!text.data)
		return psi_put_number(to, 0);
	to = psi_put_number(to, 2 * (own + 1) + shares);
	if (shares)
		to = psi_put_number(to, shared);
	copy_exactly(to, (const unsigned char *)text.data + skipped, own);
	return to + own;
}

/* If alone is set, a row is one slice and nothing else. */
PSI_INLINE size_t encode_texts(const struct psi_layout *layout, struct psi_encoder *encoder,
			       struct psi_view view, size_t first, bool alone, bool shares)
{
	const struct psi_member member =
		alone ? (struct psi_member){ 0, true } : layout->members[0];
	const size_t end = first + psi_min(view.count - first, encoder->rows_left);
	const size_t row_weight = encoder->row_weight;
	struct psort_slice before = { 0 };
	unsigned char *to = encoder->at;
	size_t i = first, weight_left = encoder->weight_left;

	for (; i < end; i++) {
		const unsigned char *const row = psi_view_row(&view, i);
		const struct psort_slice text = psi_member_text(member, row);
		const size_t weight =
			row_weight + (alone ? text.length : psi_text_bytes(layout, row));

		if (i + (size_t)2 * PREFETCH_ROWS < view.count) {
			const void *const later = psi_load_pointer(
				psi_view_row(&view, i + PREFETCH_ROWS) + member.offset);

			__builtin_prefetch(psi_view_row(&view, i + (size_t)2 * PREFETCH_ROWS));
			if (later)
				psi_prefetch_row(later, PREFETCH_BYTES);
		}
		if (weight > weight_left)
			break;
		weight_left -= weight;
		for (size_t g = 0; !alone && g < layout->gap_count; to += layout->gaps[g++].bytes)
			psi_copy_row(to, row + layout->gaps[g].offset, layout->gaps[g].bytes);
		to = put_text(to, text, shares ? shared_bytes(before, text) : 0);
		before = text;
		for (size_t m = 1; !alone && m < layout->member_count; m++)
			to = put_text(to, psi_member_text(layout->members[m], row), 0);
	}
	encoder->at = to;
	encoder->weight_left = weight_left;
	return i - first;
}

static bool is_one_slice(const struct psi_layout *layout)
{
	return layout->member_count == 1 && layout->members->is_slice && !layout->gap_count;
}

/* A block is short, so this prefetches rows of the next block too. */
PSI_INLINE void copy_rows(unsigned char *to, struct psi_view view, size_t first, size_t count,
			  size_t size)
{
	for (size_t i = first; i < first + count; i++, to += size) {
		if (i + (size_t)4 * PREFETCH_ROWS < view.count)
			psi_prefetch_row(psi_view_row(&view, i + (size_t)4 * PREFETCH_ROWS), size);
		psi_copy_row(to, psi_view_row(&view, i), size);
	}
}

static size_t encode_plain(const struct psi_layout *layout, struct psi_encoder *encoder,
			   const struct psi_view *view, size_t first)
{
	const size_t size = layout->row_size;
	const size_t count = psi_min(psi_min(view->count - first, encoder->rows_left),
				     encoder->weight_left / encoder->row_weight);

	PSI_FOR_ROW_SIZE(size, copy_rows, encoder->at, *view, first, count);
	encoder->at += count * size;
	encoder->weight_left -= count * encoder->row_weight;
	return count;
}

size_t psi_encode_rows(const struct psi_layout *layout, struct psi_encoder *encoder,
		       const struct psi_view *view, size_t first)
{
	size_t count;

	if (!layout->member_count)
		count = encode_plain(layout, encoder, view, first);
	else if (!is_one_slice(layout))
		count = encode_texts(layout, encoder, *view, first, false, encoder->shares);
	else if (encoder->shares)
		count = encode_texts(layout, encoder, *view, first, true, true);
	else
		count = encode_texts(layout, encoder, *view, first, true, false);
	encoder->rows_left -= count;
	return count;
}

PSI_INLINE struct psort_slice get_text(const unsigned char **from, unsigned char **texts,
				       const unsigned char *before, bool copies)
{
	const size_t head = psi_get_number(from);

	if (!head)
		return (struct psort_slice){ 0 };

	const size_t shared = copies && head & 1 ? psi_get_number(from) : 0, own = head / 2 - 1;
	const struct psort_slice text = { copies ? *texts : *from, shared + own };

	if (copies) {
		PSI_ASSERT(*texts && (before || !shared));
		if (shared)
			copy_roughly(*texts, before, shared);
		copy_roughly(*texts + shared, *from, own);
		*texts += text.length;
	}
	*from += own;
	return text;
}

PSI_INLINE const unsigned char *decode_texts(const struct psi_layout *layout,
					     const unsigned char *from, size_t count,
					     unsigned char *row, unsigned char **texts, bool alone,
					     bool copies)
{
	const struct psi_member member =
		alone ? (struct psi_member){ 0, true } : layout->members[0];
	const size_t size = alone ? sizeof(struct psort_slice) : layout->row_size;
	unsigned char *to = copies ? *texts : NULL;
	struct psort_slice text = { to, 0 };

	for (; count; count--, row += size) {
		for (size_t g = 0; !alone && g < layout->gap_count; from += layout->gaps[g++].bytes)
			psi_copy_row(row + layout->gaps[g].offset, from, layout->gaps[g].bytes);
		text = get_text(&from, &to, text.data, copies);
		psi_member_set(member, row, text.data, text.length);
		for (size_t m = 1; !alone && m < layout->member_count; m++) {
			const struct psort_slice other = get_text(&from, &to, from, copies);

			psi_member_set(layout->members[m], row, other.data, other.length);
		}
	}
	if (copies)
		*texts = to;
	return from;
}

const unsigned char *psi_decode_rows(const struct psi_layout *layout, const unsigned char *from,
				     size_t count, unsigned char *rows, unsigned char **texts)
{
	if (!layout->member_count) {
		memcpy(rows, from, count * layout->row_size);
		return from + count * layout->row_size;
	}
	if (!is_one_slice(layout))
		return decode_texts(layout, from, count, rows, texts, false, texts);
	return texts ? decode_texts(layout, from, count, rows, texts, true, true) :
		       decode_texts(layout, from, count, rows, NULL, true, false);
}
