/* A checked order, as order/prepare.h makes it for sorting. */
#ifndef PSI_ORDER_ORDER_H
#define PSI_ORDER_ORDER_H

#include "os/base.h"

#include <psort/order.h>

struct psi_field;
struct psi_shape;

/* Compares two rows, by one of two kinds of function, so that qsort's needs no trampoline. */
struct psi_comparer {
	int (*plain)(const void *a, const void *b);
	int (*with_context)(const void *a, const void *b, void *context);
	void *context;
	bool three_way; /* it is ours, so a result under zero means something too */
};

/*
 * Points into itself, so it is not copied. It borrows the keys.
 *
 * In an indexed order a row is a size_t, whose bits under index_mask name a row of the caller's
 * table. The bits above are its tag: a row with a lesser tag sorts earlier.
 */
struct psi_order {
	size_t row_size;
	const struct psort_key *keys;
	const struct psi_field *columns; /* if set, in place of the keys */
	size_t key_count;
	bool needs_widening; /* it can be vetted, but neither read nor compared: see computed.h */
	bool pointers;	     /* the caller's rows point to what holds their keys */
	size_t index_mask;   /* 0 unless the order is indexed */
	const unsigned char *table;
	size_t table_row_size;
	struct psi_comparer caller;   /* the caller's comparator, if any, of the caller's rows */
	struct psi_comparer last;     /* the same, of this order's rows */
	struct psi_comparer comparer; /* the whole order */
	const struct psi_shape *shape;
};

static inline bool psi_comparer_is_set(const struct psi_comparer *comparer)
{
	return comparer->plain || comparer->with_context;
}

/* Whether a sorts after b. Sorters ask nothing else, so a comparator that never gives -1 works. */
PSI_INLINE bool psi_after_by(struct psi_comparer comparer, bool plain, const void *a, const void *b)
{
	return (plain ? comparer.plain(a, b) : comparer.with_context(a, b, comparer.context)) > 0;
}

/* The same, for loops that are not specialised for each kind of function. */
static inline bool psi_after(const struct psi_comparer *comparer, const void *a, const void *b)
{
	return psi_after_by(*comparer, comparer->plain, a, b);
}

/* Less than zero, zero or more, in one call if the comparer's results can be trusted for it. */
static inline int psi_sign(const struct psi_comparer *comparer, const void *a, const void *b)
{
	if (comparer->three_way)
		return comparer->with_context(a, b, comparer->context);
	return psi_after(comparer, a, b) ? 1 : -psi_after(comparer, b, a);
}

static inline bool psi_order_has_tags(const struct psi_order *order)
{
	return order->index_mask && order->index_mask != SIZE_MAX;
}

/* The caller's row that a row is, or names. */
PSI_INLINE uintptr_t psi_source_row(const struct psi_order *order, const unsigned char *row)
{
	if (!order->index_mask)
		return (uintptr_t)row;
	return (uintptr_t)order->table +
	       (psi_load_size(row) & order->index_mask) * order->table_row_size;
}

/* A row's item is the address that the offsets of its keys count from. */
PSI_INLINE uintptr_t psi_item_of(const struct psi_order *order, const unsigned char *row)
{
	const uintptr_t source = psi_source_row(order, row);

	return order->pointers ? (uintptr_t)psi_load_pointer((const void *)source) : source;
}

#endif
