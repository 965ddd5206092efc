/*
 * The kinds of step that a thread may take for a stream; work.c chooses among them. A step is
 * called with the lock and with a bench of its own. It drops the lock while it works, and returns 0
 * or -errno with the lock held again.
 */
#ifndef PSI_STREAM_STEPS_H
#define PSI_STREAM_STEPS_H

#include "stream/state.h"

/* In intake.c. */

/* Sorts the first tray that is full. */
int psi_sort_tray(struct psort_stream *stream, struct psi_bench *bench);
/* Claims a load from the feed, and sorts it. Nobody else may be claiming. */
int psi_take_from_feed(struct psort_stream *stream, struct psi_bench *bench);
/* Closes the tray that is being filled, if any. It is queued once its copiers are done. */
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
 * Claims and makes the merge's next range. In the output the range stays on the bench as a batch,
 * and is_ready is set. Otherwise it is written to the merged run. If a source must be fetched
 * first, this returns 0 without a range.
 */
int psi_make_range(struct psort_stream *stream, struct psi_bench *bench);
/*
 * Releases the bench's range, and the segments that it kept in memory. It drops the lock briefly.
 */
void psi_end_range(struct psort_stream *stream, struct psi_bench *bench);

#endif
