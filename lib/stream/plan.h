/* Decides which runs to merge next. */
#ifndef PSI_STREAM_PLAN_H
#define PSI_STREAM_PLAN_H

#include "stream/state.h"

/* These need the stream's lock. */

/* Begins a merge if one is due. After the input, it begins the one that gives the output, if it
 * can. */
int psi_plan_merge(struct psort_stream *stream);
/* Puts a merge's run in place of its input, once all its ranges are done. */
void psi_end_merge_if_done(struct psort_stream *stream);

#endif
