/*
 * The kinds of work that a thread may do for a stream. Each is called with the lock and with a
 * bench of its own, drops the lock while it works, and returns its error.
 */
#ifndef PSI_STREAM_STEPS_H
#define PSI_STREAM_STEPS_H

#include "stream/state.h"

/* In intake.c. */

/* Sorts the first tray that is full. */
int psi_sort_tray(struct psort_stream *stream, struct psi_bench *bench);
/* Claims a load from the feed, and sorts it. Nobody else may be claiming. */
int psi_take_from_feed(struct psort_stream *stream, struct psi_bench *bench);
/* Lets no more rows into the tray that is being filled, if there is one. It needs no bench. */
void psi_close_tray(struct psort_stream *stream);
void psi_queue_tray(struct psort_stream *stream, struct psi_tray *tray);
void psi_free_trays(struct psi_tray **list);

/* In fetch.c. */

/* A source that is short of rows and that nobody is fetching from, or NULL. */
struct psi_run *psi_source_to_fetch(struct psort_stream *stream);
int psi_fetch(struct psort_stream *stream, struct psi_bench *bench, struct psi_run *run);

/* In ranges.c. */

/* Whether a range can be claimed now. */
bool psi_can_claim_range(const struct psort_stream *stream);
/*
 * Makes the merge's next range. For the output, it sets the bench's is_ready and leaves it a batch,
 * unless a source must be fetched first.
 */
int psi_make_range(struct psort_stream *stream, struct psi_bench *bench);
/* Gives up the bench's range. */
void psi_end_range(struct psort_stream *stream, struct psi_bench *bench);

#endif
