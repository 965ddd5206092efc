/*
 * Text in the order of this thread's locale. A text here is followed by a NUL. If it has others
 * within it, the parts between them collate in turn.
 */
#ifndef PSI_ORDER_COLLATE_H
#define PSI_ORDER_COLLATE_H

#include "os/base.h"

#include <psort/key_type.h>

enum { PSI_WEIGHT_MAX_BYTES = 4 };

/* The rough weights of single characters. Zeroed, it knows none, which costs only time. */
struct psi_weights {
	size_t widest; /* 0 until it has been learnt */
	unsigned char lengths[256];
	unsigned char bytes[256][PSI_WEIGHT_MAX_BYTES];
};

/* Whether the locale's order is that of the bytes, as in "C". */
bool psi_collates_as_bytes(void);
void psi_weights_learn(struct psi_weights *weights);

/* These two return the length that they wrote, or else the room that they need, which is more. */

/* Where the rough weights of two texts differ, they give the order. Where they tie, it is open. */
size_t psi_weigh_roughly(const struct psi_weights *weights, unsigned char *out, size_t room,
			 struct psort_slice text);
/* strxfrm's bytes for each part, with a zero between two. */
size_t psi_weigh_fully(unsigned char *out, size_t room, struct psort_slice text);

/* The exact order. The weights only save time, and may be NULL. */
int psi_collate(const struct psi_weights *weights, struct psort_slice a, struct psort_slice b);

#endif
