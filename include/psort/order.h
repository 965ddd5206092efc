/*
 * An order says how rows are sorted. It describes their keys as data, so the library can compare
 * them without calling a function, and can send them to a worker process.
 */
#ifndef PSORT_ORDER_H
#define PSORT_ORDER_H

#include <psort/key_type.h>
#include <psort/linkage.h>

#include <stddef.h>

PSORT_BEGIN_DECLS

enum {
	PSORT_DESCENDING = 1 << 0, /* ties still keep their input order */
	PSORT_FOLD_CASE = 1 << 1,  /* text only: A-Z order as a-z */
	/* Floats, char pointers and columns only: nulls, then NaNs, then values, either way. */
	PSORT_NULLS_FIRST = 1 << 2,
	PSORT_NAN_GREATEST = 1 << 3, /* floats only: NaN is a value above infinity, as in SQL */
	PSORT_ZEROS_TIE = 1 << 4,    /* floats only: -0 ties with +0 */
	/*
	 * Text only: runs of digits order as numbers of any length. a2 < a10, and a02 ties with a2.
	 */
	PSORT_NATURAL = 1 << 5,
	/* Text only, and neither folded nor natural: as strcoll orders it on the calling thread. */
	PSORT_COLLATE = 1 << 6
};

struct psort_key {
	enum psort_type type;
	unsigned flags;
	size_t offset;
	size_t length; /* sizeof the member */
};

/*
 * PSORT_KEY(struct city, population, PSORT_DESCENDING) is an initialiser for struct psort_key. It
 * takes the type from the member, so that a wrong one cannot compile.
 */
/* clang-format off */
#define PSORT_KEY(row_type, member, flags) \
	{ PSORT_TYPE_OF_(row_type, member), (flags), offsetof(row_type, member), \
	  sizeof(PSORT_MEMBER_(row_type, member)) }
/* clang-format on */

struct psort_computed {
	/*
	 * Writes the bytes by which a row sorts, and returns their length. If that is more than
	 * room, what it wrote is ignored and it is called again with enough. A negative errno ends
	 * the call with that error, and no row is lost. Like a comparator it gets a row's address,
	 * and runs on several threads, possibly on a copy. It must give the same bytes each time.
	 */
	ptrdiff_t (*write)(void *key, size_t room, const void *row, void *context);
	void *context;
};

/*
 * A key whose text is what how writes, so it takes PSORT_DESCENDING and the flags for text. It
 * borrows how for as long as the order is in use.
 */
PSORT_API struct psort_key psort_computed_key(const struct psort_computed *how, unsigned flags);

enum {
	PSORT_ROWS_ARE_POINTERS = 1 << 0, /* key offsets apply to what each row points to */
	/* No thread, and no system call but malloc's. A job or a transport gets -EINVAL. */
	PSORT_ONE_THREAD = 1 << 1
};

/*
 * Rows are ordered by each key in turn, then by compare if set; ties keep their input order. At
 * least one key or compare is needed. compare gets the addresses of two rows, as qsort's does. It
 * runs on several threads at once, in the caller's locale, possibly on copies of the rows. It must
 * return, and may itself sort.
 */
struct psort_order {
	size_t row_size;
	const struct psort_key *keys;
	size_t key_count;
	int (*compare)(const void *a, const void *b, void *context);
	void *context;
	unsigned flags;
};

/*
 * Returns less than zero, zero for a tie, or more. The order must be one that psort_sort takes. A
 * key that cannot be made, as its write fails or memory runs out, goes after all that can.
 */
PSORT_API int psort_compare(const void *a, const void *b, const struct psort_order *order);

/*
 * Writes bytes that memcmp orders as the order does the rows, a prefix first. Returns their length,
 * which may be more than room, or a negative errno. An order with a comparator gets -ENOTSUP.
 * A collated key gives strxfrm's bytes, which in glibc can disagree with strcoll on texts that
 * differ only in case, accents or punctuation.
 */
PSORT_API ptrdiff_t psort_key_bytes(void *key, size_t room, const void *row,
				    const struct psort_order *order);

PSORT_END_DECLS

#endif
