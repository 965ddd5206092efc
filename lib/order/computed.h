/*
 * Widening turns an order with computed, natural or collated keys into a plain one over wide rows:
 *
 *	| the caller's row | slice | slice | ... |
 *	                      |       |
 *	a block:   ... | key bytes | key bytes | ...
 *
 * Nothing else in the library knows of such keys. psi_needs_widening tells which orders have them.
 *
 * A collated key's bytes are only rough (order/collate.h), so the wide order's keys end there. Its
 * comparator, order.caller, then compares that text, the later keys, and last by the caller's
 * comparator. Every thread that widens or compares must be in the locale of the one that made it.
 */
#ifndef PSI_ORDER_COMPUTED_H
#define PSI_ORDER_COMPUTED_H

#include "executor/memory.h"
#include "order/prepare.h"

struct psi_wide_step;
struct psi_weights;

/* Points into itself, so it is not copied. Once made it is only read, by any number of threads. */
struct psi_wide {
	struct psi_order order;	 /* of the wide rows, which need no vetting */
	struct psi_order source; /* of the caller's rows, for psi_order_vet and nothing else */
	bool by_address;
	/* The rest is private. */
	struct psi_wide_step *steps;
	size_t step_count;
	struct psort_key *keys; /* those of order, and then those that its comparator compares */
	size_t key_count;
	struct psi_weights *weights;
	struct psi_buffer memory;
};

/*
 * Takes a checked order, and copies its keys. A wide row's size is a multiple of 8, or of 16 if
 * the caller's is. After a failure there is nothing to free, but freeing does no harm.
 */
int psi_wide_init(struct psi_wide *wide, const struct psi_allocator *allocator,
		  const struct psort_order *source);
/*
 * The same for an array or columns of so many rows, which stay in place. With by_address a wide
 * row starts with its row's address, not a copy; columns need that.
 */
int psi_wide_init_array(struct psi_wide *wide, const struct psi_allocator *allocator,
			const struct psi_order *source, size_t count, bool by_address);
/* Also takes one that is zeroed. */
void psi_wide_free(struct psi_wide *wide);

/* Memory for key bytes, at any alignment. It must not move while its wide rows are in use. */
struct psi_key_block {
	unsigned char *at; /* the first free byte; not NULL */
	size_t room;	   /* from there on; all of it may be scribbled on */
	size_t margin;	   /* no row starts with less room, which saves writing a key twice */
	size_t needed;	   /* see psi_widen */
};

/*
 * Widens up to count vetted rows into out, which overlaps none, and advances the block. Whatever
 * the rows point to must outlast the wide rows. Returns how many it did, or the -errno of a key's
 * function. If it did fewer than count, the next row needs room for block->needed bytes. That
 * covers only the steps that were tried, so the row may ask for more again, up to four times for
 * each key.
 */
ptrdiff_t psi_widen(const struct psi_wide *wide, void *out, const void *rows, size_t count,
		    struct psi_key_block *block);

#endif
