/* The calls that are shaped like qsort, and so cannot fail. */
#include "calls/site.h"
#include "calls/tiny.h"
#include "merge/sort.h"
#include "order/check.h"
#include "order/prepare.h"

#include <psort/sort.h>

#include <errno.h>

/* Room for a tiny array of word-sized rows, and for merging when there is no other memory. */
enum { STACK_BYTES = PSI_TINY_MAX_ROWS * sizeof(uint64_t) };

/* Under this many rows, the comparator is promised the calling thread. */
enum { PARALLEL_MIN_ROWS = 1 << 14 };

static int call_engine(const struct psi_order *order, void *rows, size_t count)
{
	struct psi_setting setting = psi_plain_setting(0);

	if (count < PARALLEL_MIN_ROWS)
		setting.context.lanes = 1;
	return psi_call(&(struct psi_call){ .order = order, .rows = rows, .count = count },
			&setting);
}

PSI_INLINE void sort_without_fail(void *rows, size_t count, size_t row_size,
				  struct psi_comparer comparer)
{
	_Alignas(16) unsigned char copy[STACK_BYTES];
	struct psi_order order;

	if (!psi_comparer_is_set(&comparer) || !rows)
		return;
	if (psi_is_word_sized(row_size) && count <= PSI_TINY_MAX_ROWS) {
		psi_merge_words(&comparer, rows, count, row_size,
				memcpy(copy, rows, count * row_size));
		return;
	}
	if (psi_array_check(rows, count, row_size))
		return;
	psi_order_init(&order,
		       &(struct psort_order){ .row_size = row_size,
					      .compare = comparer.with_context,
					      .context = comparer.context },
		       comparer.plain);
	if (psi_is_tiny(count, row_size))
		psi_sort_tiny(&order, rows, count);
	/* Only large rows can fail, for want of their indices, and then none has moved. */
	else if (call_engine(&order, rows, count))
		psi_merge_in_place(&comparer, rows, count, row_size, copy, sizeof copy, NULL);
}

void psort_qsort(void *rows, size_t count, size_t row_size,
		 int (*compare)(const void *, const void *))
{
	sort_without_fail(rows, count, row_size, (struct psi_comparer){ .plain = compare });
}

void psort_qsort_r(void *rows, size_t count, size_t row_size,
		   int (*compare)(const void *, const void *, void *), void *context)
{
	sort_without_fail(rows, count, row_size,
			  (struct psi_comparer){ .with_context = compare, .context = context });
}

/* qsort may be called on a small stack. */
enum { SERIAL_STACK_BYTES = 1024 };

/* The documented bound on memory is this much, and an eighth of the array. */
enum { SERIAL_HEAP_BYTES = 24 << 20 };

static void sort_through_heap(const struct psi_comparer *comparer, void *rows, size_t count,
			      size_t row_size, void *stack)
{
	const size_t bytes = psi_min(psi_merge_spare_bytes(count, row_size),
				     count * row_size / 8 + SERIAL_HEAP_BYTES);
	const int saved = errno;
	struct psi_buffer heap = { 0 };

	psi_buffer_reserve(&heap, psi_plain_setting(PSORT_ONE_THREAD).context.allocator, bytes, 1);
	*(volatile int *)&errno = saved; /* clang assumes that malloc leaves it alone */
	psi_merge_in_place(comparer, rows, count, row_size, heap.data ? heap.data : stack,
			   heap.data ? bytes : SERIAL_STACK_BYTES, NULL);
	psi_buffer_free(&heap);
}

PSI_INLINE void sort_serially(void *rows, size_t count, size_t row_size,
			      struct psi_comparer comparer)
{
	_Alignas(16) unsigned char stack[SERIAL_STACK_BYTES];

	if (!psi_comparer_is_set(&comparer) || !rows)
		return;
	if (row_size && row_size <= PSI_WITHIN_MAX_BYTES &&
	    count <= sizeof stack / PSI_WITHIN_MAX_BYTES)
		psi_merge_within(&comparer, rows, count, row_size, stack);
	else if (psi_array_check(rows, count, row_size))
		return;
	else if (psi_merge_spare_bytes(count, row_size) <= sizeof stack)
		psi_merge_in_place(&comparer, rows, count, row_size, stack, sizeof stack, NULL);
	else
		sort_through_heap(&comparer, rows, count, row_size, stack);
}

void psort_qsort_serial(void *rows, size_t count, size_t row_size,
			int (*compare)(const void *, const void *))
{
	sort_serially(rows, count, row_size, (struct psi_comparer){ .plain = compare });
}

void psort_qsort_serial_r(void *rows, size_t count, size_t row_size,
			  int (*compare)(const void *, const void *, void *), void *context)
{
	sort_serially(rows, count, row_size,
		      (struct psi_comparer){ .with_context = compare, .context = context });
}
