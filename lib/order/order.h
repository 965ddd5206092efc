/* A checked order, and the reader that suits its keys. */
#ifndef PSI_ORDER_ORDER_H
#define PSI_ORDER_ORDER_H

#include "os/base.h"

#include <psort/order.h>

struct psi_order;

/* Compares two rows, by one of two kinds of function, so that qsort's needs no trampoline. */
struct psi_comparer {
	int (*plain)(const void *a, const void *b);
	int (*with_context)(const void *a, const void *b, void *context);
	void *context;
	bool three_way; /* it is ours, so a result under zero means something too */
};

/*
 * Rows named by words. The bits of a word under index_mask are the row's position in rows; the
 * bits above are free for key bytes.
 */
struct psi_proxies {
	const unsigned char *rows;
	uint64_t *words;
	size_t count;
	uint64_t index_mask;
};

#define PSI_ALL_EQUAL SIZE_MAX

enum { PSI_WINDOWS_MAX_ROWS = 256 };

/* Far enough ahead of a scan that the next rows are in the cache before they are vetted. */
enum { PSI_SCAN_PREFETCH_BYTES = 4096 };

/*
 * Reads an order's leading keys as a string of bytes that ends in endless padding. A window is 8 of
 * those bytes as a big-endian number: among keys that agree before it, a lesser window means a
 * lesser key.
 */
struct psi_reader {
	/* Compares two rows by those keys alone. The context is the order. */
	int (*compare)(const void *a, const void *b, void *order);
	int (*compare_plain)(const void *a, const void *b, void *order); /* for a plain order */
	/* As psi_count_rising, by those keys alone. */
	size_t (*rising)(const struct psi_order *order, const unsigned char *rows, size_t count);
	/*
	 * Returns how many bytes the keys share, or PSI_ALL_EQUAL. They are known to agree up to
	 * depth, and with their padding up to floor; a result under floor means that only padding
	 * made them look alike.
	 */
	size_t (*shared)(const struct psi_order *order, const struct psi_proxies *proxies,
			 size_t depth, size_t floor);
	/* Fills the free bits of each word from its row's window at depth. */
	void (*load)(const struct psi_order *order, const struct psi_proxies *proxies,
		     size_t depth);
	/*
	 * Writes the windows at depth of up to PSI_WINDOWS_MAX_ROWS consecutive rows. A key that
	 * leaves the model row's before depth gets 0 or UINT64_MAX, for the side that it is on.
	 */
	void (*windows)(const struct psi_order *order, const unsigned char *rows, size_t count,
			const unsigned char *model, size_t depth, uint64_t *windows);
};

enum { PSI_NUMBER_KEYS_MAX = 4 };

/* A numeric key, prepared. Its masks apply to the value moved to the top of 64 bits. */
struct psi_number {
	size_t offset;
	size_t width;
	size_t start; /* of its bytes among the key bytes */
	uint64_t ones;
	uint64_t flip;
	uint64_t infinity; /* 0 for an integer */
	bool is_float;
};

/* Points into itself, so it is not copied. It borrows the keys. */
struct psi_order {
	size_t row_size;
	const struct psort_key *keys;
	size_t key_count;
	bool by_reference;		 /* each row is the address of one of the caller's */
	unsigned hops;			 /* pointers to follow from a row to its keys */
	bool needs_vetting;		 /* some rows could be invalid */
	struct psi_comparer caller;	 /* the caller's comparator, if any */
	struct psi_comparer comparer;	 /* the whole order */
	const struct psi_reader *reader; /* NULL without keys */
	size_t lead_count;		 /* of the keys that it reads: one text, or a few numbers */
	/* For the readers. */
	size_t offset; /* of the first key */
	uint64_t flip; /* all ones if the first key descends */
	struct psi_number numbers[PSI_NUMBER_KEYS_MAX];
};

/* Checks an order, and that it describes an array of count rows. */
int psi_order_check(const struct psort_order *order, const void *rows, size_t count);
int psi_array_check(const void *rows, size_t count, size_t row_size);
/* Prepares a checked order. With plain set, that is the comparator. */
void psi_order_init(struct psi_order *order, const struct psort_order *source,
		    int (*plain)(const void *, const void *), bool by_reference);
/*
 * Makes the order of rows that tie on the leading keys, unless nothing is left to tell them apart.
 * rest may be order itself.
 */
bool psi_order_rest(const struct psi_order *order, struct psi_order *rest);
/*
 * Refuses rows first to first + count if one holds what no key can be. Until then rows may be
 * neither read nor compared.
 */
int psi_order_vet(const struct psi_order *order, const unsigned char *rows, size_t first,
		  size_t count);

/* How many of the first rows are in order. count is at least 1, and so is the result. */
size_t psi_count_rising(const struct psi_order *order, const unsigned char *rows, size_t count);
/* Compares the keys of two structs. */
int psi_compare_keys(const struct psort_key *keys, size_t key_count, const unsigned char *a,
		     const unsigned char *b);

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

/* Whether the rows hold their keys, and the first key ascends. */
static inline bool psi_order_is_plain(const struct psi_order *order)
{
	return !order->hops && !order->flip;
}

PSI_INLINE const unsigned char *psi_follow(const unsigned char *row, unsigned hops)
{
	if (hops > 0)
		row = psi_load_pointer(row);
	return hops > 1 ? psi_load_pointer(row) : row;
}

/* The struct that a row's key offsets apply to. */
static inline const unsigned char *psi_key_holder(const struct psi_order *order,
						  const unsigned char *row)
{
	return psi_follow(row, order->hops);
}

#endif
