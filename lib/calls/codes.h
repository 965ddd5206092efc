/* Short codes for the first keys of an order, where those have few values. */
#ifndef PSI_CALLS_CODES_H
#define PSI_CALLS_CODES_H

#include "engine/range.h"

enum { PSI_CODED_KEYS_MAX = 4 };

struct psi_dictionary;

/* Starts zeroed. */
struct psi_codes {
	size_t keys;   /* so many of the first have codes */
	unsigned bits; /* of them all */
	struct psi_dictionary *dictionaries[PSI_CODED_KEYS_MAX];
	atomic_bool missed; /* some value had no code of its own */
};

/*
 * Codes as many keys as a sample shows to be worth it, and as fit so many bits. That may be none.
 */
void psi_codes_init(struct psi_codes *codes, const struct psi_range *table, unsigned bits);
void psi_codes_free(struct psi_codes *codes);

/*
 * Takes a tag for each row of one part of a batch, made of its other keys, and shifts the codes in
 * at the top. A lesser result means an earlier row.
 */
void psi_codes_prepend(struct psi_codes *codes, const struct psi_batch *batch, uint64_t *tags);

#endif
