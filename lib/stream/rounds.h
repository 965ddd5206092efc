/* The ranks of a group send each other their rows. */
#ifndef PSI_STREAM_ROUNDS_H
#define PSI_STREAM_ROUNDS_H

#include "stream/state.h"

/*
 * Every rank must call this, without the lock. The stream has at most one run, and all its benches
 * are free. Afterwards it has one run from each rank that had rows for it, in the order of the
 * ranks. A failure is left in the store, and other ranks may not have heard of it yet.
 */
void psi_exchange_rows(struct psort_stream *stream);

#endif
