/* Decides which runs to merge next. */
#ifndef PSI_STREAM_PLAN_H
#define PSI_STREAM_PLAN_H

#include "stream/state.h"

/* These need the stream's lock. */

/*
 * Begins a merge if one is due. None may be under way. After the input, once the runs are few
 * enough, that is the last merge, and the phase moves on.
 */
int psi_plan_merge(struct psort_stream *stream);
/* Once all of a merge's ranges are done, replaces its input runs with the merged one. */
void psi_end_merge_if_done(struct psort_stream *stream);

#endif
