/*
 * A trial sends made-up rows through a stream, by any mix of its ways in and any way out, and holds
 * what comes out against a plain sort and fold of the same rows.
 */
#ifndef TESTS_TRIAL_H
#define TESTS_TRIAL_H

#include "support/test.h"

#include <stdatomic.h>

/* Every order of a trial sorts as key does. */
struct entry {
	uint32_t key;
	uint32_t position;
	uint64_t rough;		 /* leaves some keys tied */
	uint64_t hash, scale;	 /* a polynomial hash, whose fold does not commute */
	struct psort_slice name; /* spells the key */
	struct psort_slice note;
};

enum trial_order {
	BY_NUMBER_ALONE, /* no text is carried */
	BY_NUMBER,
	BY_TEXT,
	BY_NATURAL_TEXT,
	BY_COMPUTED_KEY,
	BY_COMPARATOR,
	BY_KEY_AND_COMPARATOR,
	TRIAL_ORDERS
};

enum outlet { PULL, TAKE, DRAIN, OUTLETS };

enum fold { KEEP_ALL, UNIQUE, COMBINE, FOLDS };

enum callback { CLAIM = 1, NEXT, SOURCE, PREPARE, EMIT, PACK, UNPACK, WRITE_KEY, CALLBACKS };

enum { INLETS_MAX = 40, TRIAL_THREADS_MAX = 8 };

struct recipe {
	uint64_t seed;
	size_t rows;
	const char *inlets; /* for each part of the rows: p to push, f to fill, s for a source */
	uint64_t limit;
	size_t name_prefix; /* bytes that all names share */
	size_t long_note;   /* if set, one note in 50 has so many bytes */
	uint32_t keys;	    /* are below this */
	enum outlet outlet;
	enum trial_order order;
	enum fold fold;
	unsigned threads; /* that push or take beside the caller's */
	bool packs;
	bool spoils_sources; /* they are out of order, and then only the set of rows is checked */
};

/* What one call of one of the stream's functions does wrong. */
struct mishap {
	enum callback callback;
	long at;	  /* from 0 */
	ptrdiff_t result; /* that it returns; with 0 it cancels the stream and goes on */
	bool garbles;	  /* unpack changes a byte, in place of returning that */
};

struct trial {
	struct recipe recipe;
	struct psort_stream_options options; /* may be changed before a run */
	struct mishap mishap;

	/* Of the last run. */
	_Atomic(const char *) complaint; /* what was wrong, even before an error; or NULL */
	atomic_long calls[CALLBACKS];

	struct psort_order order;
	struct psort_key key, carried[2];
	struct psort_computed computed;
	struct entry *input, *expected;
	size_t *places; /* in the input, of the row with each position */
	size_t expected_count;
	char *names, *notes;
	bool *seen;
	struct psort_stream *stream;
	unsigned char *lent; /* room for what each thread, lane and source lends */
	size_t lent_bytes;   /* of each */
};

enum { LENT_MAX_ROWS = 40, LENDERS = INLETS_MAX + TRIAL_THREADS_MAX + 1 };

void trial_init(struct trial *trial, const struct recipe *recipe);
void trial_free(struct trial *trial);
/* The first row of a part. */
size_t trial_part(const struct trial *trial, size_t part);
/* Counts a call. Returns 0, or what the mishap makes it return. */
ptrdiff_t trial_call(struct trial *trial, enum callback callback);
/* Returns the stream's error. It allocates nothing itself. */
int trial_run(struct trial *trial);

#endif
