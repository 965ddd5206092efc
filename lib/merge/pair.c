/*
 * Merges two runs of any lengths into a third place.
 *
 * In a plain merge each comparison waits for the one before, and its branch is a coin toss. So runs
 * of like lengths are merged from both ends at once, without branches, which keeps two comparisons
 * in flight. Once one run is much shorter, each of its rows is searched for in the longer, and what
 * lies between them is copied as a block.
 *
 * There is a copy of the merge for each common kind of number, with the comparison inlined.
 */
#include "merge/runs.h"

#include "kernel/move.h"
#include "merge/take.h"
#include "order/field.h"
#include "order/prepare.h"

/* From this ratio of lengths on, a search and a call to memcpy beat the steps that they save. */
enum { SEARCH_MIN_RATIO = 16 };

/* How far ahead the text behind a pointer is fetched, so that it arrives in time. */
enum { PREFETCH_TEXT_ROWS = 8 };

/* Constant in each copy of the merge. A number of no width means that comparer decides. */
struct kind {
	struct psi_number number;
	size_t offset;
	struct psi_comparer comparer;
	size_t size;
	bool far_text; /* a pointer at the offset leads to what is compared */
};

struct span {
	const unsigned char *first;
	const unsigned char *end;
};

PSI_INLINE int after(struct kind kind, const unsigned char *a, const unsigned char *b)
{
	if (!kind.number.width)
		return psi_after(&kind.comparer, a, b);
	return psi_number_read(kind.number, a + kind.offset) >
	       psi_number_read(kind.number, b + kind.offset);
}

/* Takes the first and the last of a run's rows, which are over PREFETCH_TEXT_ROWS apart. */
PSI_INLINE void prefetch_texts(struct kind kind, const unsigned char *first,
			       const unsigned char *last)
{
	__builtin_prefetch(psi_load_pointer(first + PREFETCH_TEXT_ROWS * kind.size + kind.offset));
	__builtin_prefetch(psi_load_pointer(last - PREFETCH_TEXT_ROWS * kind.size + kind.offset));
}

/* Whether other goes before row in the merge. Ties go to row if its run is the first. */
PSI_INLINE bool precedes(struct kind kind, const unsigned char *other, const unsigned char *row,
			 bool row_first)
{
	return row_first ? after(kind, row, other) : !after(kind, other, row);
}

/* Strides through the run until it has passed row's place, and then bisects the last stride. */
PSI_INLINE size_t count_preceding(struct kind kind, const unsigned char *row, bool row_first,
				  const unsigned char *run, size_t run_count, size_t stride)
{
	size_t count = 0;

	PSI_ASSERT(stride > 0);
	while (count + stride <= run_count &&
	       precedes(kind, run + (count + stride - 1) * kind.size, row, row_first))
		count += stride;
	for (size_t open = psi_min(stride, run_count - count + 1); open > 1; open -= open / 2)
		count +=
			open / 2 & -(size_t)precedes(kind, run + (count + open / 2 - 1) * kind.size,
						     row, row_first);
	return count;
}

size_t psi_count_preceding(const struct psi_comparer *comparer, size_t row_size, const void *row,
			   bool row_first, const void *run, size_t run_count, size_t stride)
{
	return count_preceding((struct kind){ .comparer = *comparer, .size = row_size }, row,
			       row_first, run, run_count, stride);
}

PSI_INLINE void merge_by_search(struct kind kind, struct span few, struct span many, bool few_first,
				unsigned char *to)
{
	const size_t size = kind.size;
	size_t left = (size_t)(many.end - many.first) / size;
	const size_t stride = left / psi_max(1, (size_t)(few.end - few.first) / size);

	for (; few.first < few.end; few.first += size, to += size) {
		const size_t count =
			count_preceding(kind, few.first, few_first, many.first, left, stride);

		for (size_t at = 0; at < psi_min(count * size, PSI_SCAN_PREFETCH_BYTES); at += 64)
			psi_prefetch_beyond(many.first, PSI_SCAN_PREFETCH_BYTES + at);
		to = (unsigned char *)memcpy(to, many.first, count * size) + count * size;
		many.first += count * size;
		left -= count;
		psi_copy_row(to, few.first, size);
	}
	memcpy(to, many.first, left * size);
}

PSI_INLINE void merge(struct kind kind, struct span a, struct span b, unsigned char *to)
{
	const size_t size = kind.size;
	unsigned char *back = to + (a.end - a.first) + (b.end - b.first);
	/* The next merge will most likely take what follows, so that is fetched meanwhile. */
	const unsigned char *const start = to, *const next[] = { a.end, b.end, back };

	for (;;) {
		const size_t a_bytes = (size_t)(a.end - a.first),
			     b_bytes = (size_t)(b.end - b.first);
		const size_t least = psi_min(a_bytes, b_bytes);
		const unsigned char *a_last = a.end - size, *b_last = b.end - size;

		if (least < 2 * size || psi_max(a_bytes, b_bytes) / SEARCH_MIN_RATIO >= least)
			break;
		/* Neither run can be used up in so many steps, whatever the comparisons say. */
		for (size_t steps = least / size / 2; steps--; to += size) {
			psi_prefetch_beyond(next[0], (size_t)(to - start));
			psi_prefetch_beyond(next[1], (size_t)(to - start));
			psi_prefetch_beyond(next[2], 2 * (size_t)(to - start));
			if (!kind.number.width && kind.far_text && steps >= PREFETCH_TEXT_ROWS) {
				prefetch_texts(kind, a.first, a_last);
				prefetch_texts(kind, b.first, b_last);
			}
			psi_copy_row(to,
				     psi_take(after(kind, a.first, b.first), &b.first, &a.first,
					      (ptrdiff_t)size),
				     size);
			psi_copy_row(back -= size,
				     psi_take(after(kind, a_last, b_last), &a_last, &b_last,
					      -(ptrdiff_t)size),
				     size);
		}
		a.end = a_last + size;
		b.end = b_last + size;
	}
	if (a.end - a.first <= b.end - b.first)
		merge_by_search(kind, a, b, true, to);
	else
		merge_by_search(kind, b, a, false, to);
}

PSI_INLINE void merge_sized(struct kind kind, struct span a, struct span b, unsigned char *to,
			    size_t size)
{
	kind.size = size;
	merge(kind, a, b, to);
}

PSI_INLINE void merge_as(struct psi_number number, struct kind kind, struct span a, struct span b,
			 unsigned char *to)
{
	kind.number = number;
	if (kind.size == 8)
		merge_sized(kind, a, b, to, 8);
	else if (kind.size == 4 && number.width <= 4)
		merge_sized(kind, a, b, to, 4);
	else
		merge(kind, a, b, to);
}

static struct span span_of(struct psort_run run, size_t size)
{
	return (struct span){ run.rows, (const unsigned char *)run.rows + run.count * size };
}

static void merge_by_comparer(struct kind kind, struct span a, struct span b, unsigned char *to)
{
	merge_as((struct psi_number){ 0 }, kind, a, b, to);
}

void psi_merge_two_by(const struct psi_comparer *comparer, size_t row_size, bool pointers,
		      struct psort_run first, struct psort_run second, unsigned char *to)
{
	merge_by_comparer(
		(struct kind){ .comparer = *comparer, .size = row_size, .far_text = pointers },
		span_of(first, row_size), span_of(second, row_size), to);
}

void psi_merge_two(const struct psi_order *order, struct psort_run first, struct psort_run second,
		   unsigned char *to)
{
	const size_t size = order->row_size;
	const struct span a = span_of(first, size), b = span_of(second, size);
	struct kind kind = { .comparer = order->comparer, .size = size };
	struct psi_number number = { 0 };

	if (psi_order_is_number(order) && order->keys->length >= 4) {
		const struct psi_field field = psi_field_of(order, 0);

		number = psi_number_of(&field);
		kind.offset = field.base;
	} else if (psi_order_has_far_text(order)) {
		kind.far_text = true;
		kind.offset = order->keys->offset;
	}
	if (!number.width)
		merge_by_comparer(kind, a, b, to);
	else if (number.width == 8 && number.is_float)
		merge_as(psi_number_as(number, 8, true), kind, a, b, to);
	else if (number.width == 8)
		merge_as(psi_number_as(number, 8, false), kind, a, b, to);
	else if (number.is_float)
		merge_as(psi_number_as(number, 4, true), kind, a, b, to);
	else
		merge_as(psi_number_as(number, 4, false), kind, a, b, to);
}

/* Returns the merge, which is in to unless it is one of the runs. */
static struct psort_run merge_tree(const struct psi_order *order, const struct psort_run *runs,
				   size_t count, unsigned char *to, unsigned char *spare)
{
	const size_t half = count / 2;

	if (!half)
		return *runs;

	const struct psort_run first = merge_tree(order, runs, half, spare, to);
	const size_t used = first.count * order->row_size;
	const struct psort_run second =
		merge_tree(order, runs + half, count - half, spare + used, to + used);

	psi_merge_two(order, first, second, to);
	return (struct psort_run){ to, first.count + second.count };
}

void psi_merge_in_pairs(const struct psi_order *order, const struct psort_run *runs,
			size_t run_count, unsigned char *to, unsigned char *spare)
{
	if (run_count == 1)
		memcpy(to, runs->rows, runs->count * order->row_size);
	else if (run_count == 2)
		psi_merge_two(order, runs[0], runs[1], to);
	else
		merge_tree(order, runs, run_count, to, spare);
}
