/*
 * How a run encodes a row. Pointers mean nothing on disk, so each gives way to its text:
 *
 *	row:   | the bytes of all gaps | text | text | ...	one text for each member
 *	text:  | head | shared, if head is odd | own bytes |
 *
 * The head is 0 for a NULL text. Otherwise it is 2 * (own + 1), where own is the number of bytes
 * that follow. It is 1 more if the text starts with a prefix of the previous row's text, and
 * `shared` is then the length of that prefix. For example, the slice "apply" after "apple" is 5, 4,
 * 'y'.
 *
 * Sorted neighbours often share prefixes, so this saves disk. But a text that shares must be copied
 * to be read, while any other can be used where it lies. So only blocks on disk share, and only in
 * the first text of a row. A fence and the first row of a block never do.
 *
 * A number takes seven bits in each byte, the lowest first. The top bit says that more bytes
 * follow.
 */
#ifndef PSI_STREAM_CODING_H
#define PSI_STREAM_CODING_H

#include "kernel/move.h"
#include "stream/layout.h"

enum { PSI_NUMBER_MAX_BYTES = 10 };

/* Decoding may read and write so many bytes past the end of a text. */
enum { PSI_SLACK_BYTES = 32 };

PSI_INLINE unsigned char *psi_put_number(unsigned char *to, uint64_t number)
{
	for (; __builtin_expect(number > 0x7f, 0); number >>= 7)
		*to++ = (unsigned char)(number | 0x80);
	*to++ = (unsigned char)number;
	return to;
}

PSI_INLINE size_t psi_get_number(const unsigned char **from)
{
	size_t number = *(*from)++;

	if (__builtin_expect(number <= 0x7f, 1))
		return number;
	number &= 0x7f;
	for (unsigned shift = 7; (*from)[-1] > 0x7f; shift += 7)
		number |= (size_t)(*(*from)++ & 0x7f) << shift;
	return number;
}

/* A sorted sequence of rows: row i is at rows + positions[i] * stride. NULL positions mean i. */
struct psi_view {
	const unsigned char *rows;
	size_t stride;
	const uint64_t *positions;
	size_t count;
};

PSI_INLINE const unsigned char *psi_view_row(const struct psi_view *view, size_t i)
{
	return view->rows + (view->positions ? (size_t)view->positions[i] : i) * view->stride;
}

/* The most bytes that an encoded row takes beside its texts. */
static inline size_t psi_coded_max_bytes(const struct psi_layout *layout)
{
	return layout->gap_bytes + (layout->member_count + 1) * PSI_NUMBER_MAX_BYTES;
}

/* Rows that have been encoded. */
struct psi_coded_rows {
	size_t count, text_bytes, bytes;
	const unsigned char *data;
};

/* Where rows are being encoded. */
struct psi_encoder {
	unsigned char *at;
	bool shares;	    /* whether texts may share prefixes */
	size_t rows_left;   /* how many more rows may be encoded */
	size_t weight_left; /* and their most weight: row_weight each, plus texts */
	size_t row_weight;
};

/* Encodes rows of the view from first on, for as long as they fit. Returns how many. */
size_t psi_encode_rows(const struct psi_layout *layout, struct psi_encoder *encoder,
		       const struct psi_view *view, size_t first);

/*
 * Decodes rows, and returns the end of their encoded bytes. If texts is given, all texts are copied
 * to *texts, which is advanced. If it is NULL, the rows point into the encoded bytes, and no text
 * may share a prefix.
 */
const unsigned char *psi_decode_rows(const struct psi_layout *layout, const unsigned char *from,
				     size_t count, unsigned char *rows, unsigned char **texts);

#endif
