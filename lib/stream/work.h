/* Chooses the next step for a thread that is in a stream's call, or that helps it. */
#ifndef PSI_STREAM_WORK_H
#define PSI_STREAM_WORK_H

#include "stream/state.h"

/* What a call changes about its thread while it may work or wait. */
struct psi_visit {
	locale_t locale;
	int cancel_state;
};

/* Takes the lock. Fails, without it, for a NULL stream and in a forked child. */
int psi_visit_begin(struct psort_stream *stream, struct psi_visit *visit);
/* Takes the call's own error, and returns the stream's. */
int psi_visit_end(struct psort_stream *stream, const struct psi_visit *visit, int err);

/*
 * With the lock: takes one step, or else waits for a change. The caller has found that what it
 * needs is not yet there. If taken is given, a batch that this thread makes is put there.
 */
void psi_work_or_wait(struct psort_stream *stream, struct psi_bench **taken);
/* With the lock: ends a bench's batch, and frees the bench. */
void psi_end_batch(struct psort_stream *stream, struct psi_bench *bench);
/* What the stream's helpers do. */
void psi_help_stream(void *stream);

#endif
