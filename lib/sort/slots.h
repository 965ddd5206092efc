/* Sorts slots of key bytes, as far as they go. */
#ifndef PSI_SORT_SLOTS_H
#define PSI_SORT_SLOTS_H

#include "os/base.h"

enum { PSI_SLOT_MAX_BYTES = 48 };

/* On an index: its slot equals the one before it, and their rows still need sorting. */
#define PSI_STILL_TIED (UINT64_C(1) << 63)

struct psi_slots {
	const unsigned char *bytes;
	size_t count; /* 2 or more */
	size_t width;
	/* Equal slots still need sorting if their last byte is this or more. */
	unsigned open_from;
};

/*
 * Writes the slots' indices in stable order, and returns how many are marked PSI_STILL_TIED. spare
 * has room for as many words.
 */
size_t psi_sort_slots(const struct psi_slots *slots, uint64_t *words, uint64_t *spare);

#endif
