/* Chooses the next step for a thread that is in a stream's call, or that helps it. */
#ifndef PSI_STREAM_WORK_H
#define PSI_STREAM_WORK_H

#include "stream/state.h"

/*
 * A visit is the time that a public call spends in a stream, where it may work or wait. The thread
 * has the stream's locale then, and cannot be cancelled. This holds what to restore.
 */
struct psi_visit {
	locale_t locale;
	int cancel_state;
};

/* Takes the lock. For a NULL stream or in a forked child it fails, and no end must follow. */
int psi_visit_begin(struct psort_stream *stream, struct psi_visit *visit);
/* Fails the stream if err is set, and drops the lock. Returns the stream's first error, or 0. */
int psi_visit_end(struct psort_stream *stream, const struct psi_visit *visit, int err);

/*
 * With the lock: takes one step, or else waits until something changes. Callers loop on this until
 * they have what they need. If taken is given and the step makes a batch, *taken is its bench.
 */
void psi_work_or_wait(struct psort_stream *stream, struct psi_bench **taken);
/* With the lock: ends a bench's batch, and frees the bench. */
void psi_end_batch(struct psort_stream *stream, struct psi_bench *bench);
/* The work that a stream offers to the pool: takes steps until none is left. */
void psi_help_stream(void *stream);

#endif
