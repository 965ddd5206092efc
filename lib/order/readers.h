/* The readers, one for each shape of leading keys, and what their loops share. */
#ifndef PSI_ORDER_READERS_H
#define PSI_ORDER_READERS_H

#include "order/order.h"

extern const struct psi_reader psi_folded_reader; /* one text with PSORT_FOLD_CASE */
extern const struct psi_reader psi_number_reader; /* up to PSI_NUMBER_KEYS_MAX numbers */
extern const struct psi_reader psi_record_reader; /* one record */
extern const struct psi_reader psi_string_reader; /* one char pointer */
extern const struct psi_reader psi_slice_reader;  /* one slice */
extern const struct psi_reader psi_array_reader;  /* one char array or run of bytes */

/* What a reader's loops need of an order, in registers. */
struct psi_view {
	const struct psi_order *order;
	size_t row_size;
	size_t offset;
	uint64_t flip;
	unsigned hops;
};

/* With plain a constant, the compiler drops what a plain order does not need. */
PSI_INLINE struct psi_view psi_view(const struct psi_order *order, bool plain)
{
	return (struct psi_view){ order, order->row_size, order->offset, plain ? 0 : order->flip,
				  plain ? 0 : order->hops };
}

/* Calls function(view, ...), specialised for a plain order if this is one. */
#define PSI_WITH_VIEW(order, function, ...)                                         \
	(psi_order_is_plain(order) ? function(psi_view(order, true), __VA_ARGS__) : \
				     function(psi_view(order, false), __VA_ARGS__))

/* The struct that holds the keys of row i. */
PSI_INLINE const unsigned char *psi_view_row(struct psi_view view, const unsigned char *rows,
					     size_t i)
{
	return psi_follow(rows + i * view.row_size, view.hops);
}

PSI_INLINE const unsigned char *psi_view_proxy(struct psi_view view, struct psi_proxies proxies,
					       size_t i)
{
	return psi_view_row(view, proxies.rows, (size_t)(proxies.words[i] & proxies.index_mask));
}

#endif
