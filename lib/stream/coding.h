/*
 * A row as a run holds it: the bytes of its gaps, and then the text of each member that points.
 *
 * A text starts with a number: 0 for NULL, and otherwise twice one more than the count of bytes
 * that follow. If that is odd, a second number says how many bytes come first from the text of the
 * row before. Only a row's first text shares a prefix, and only on disk. Other texts are read where
 * they lie.
 *
 * A number takes seven bits a byte, the lowest first. The top bit says that more follow.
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

/* Some wide rows in order: those at these positions, or without positions the first. */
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

/* The most that a row takes beside its texts. */
static inline size_t psi_coded_max_bytes(const struct psi_layout *layout)
{
	return layout->gap_bytes + (layout->member_count + 1) * PSI_NUMBER_MAX_BYTES;
}

/* Where rows are being encoded. */
struct psi_encoder {
	unsigned char *at;
	bool shares;
	size_t rows_left;   /* that may follow */
	size_t weight_left; /* likewise. A row weighs its texts and row_weight. */
	size_t row_weight;
};

/* Encodes rows of the view from first on, for as long as they fit. Returns how many. */
size_t psi_encode_rows(const struct psi_layout *layout, struct psi_encoder *encoder,
		       const struct psi_view *view, size_t first);

/*
 * Decodes rows, and returns the end of their bytes. With texts, all texts are copied there, and it
 * moves past them. Without, none may share a prefix, and the rows point into the bytes.
 */
const unsigned char *psi_decode_rows(const struct psi_layout *layout, const unsigned char *from,
				     size_t count, unsigned char *rows, unsigned char **texts);

#endif
