/* A stream's output. */
#ifndef PSI_STREAM_PULL_H
#define PSI_STREAM_PULL_H

#include "stream/state.h"

/* Merges runs in the file until one pass can take them all, and starts that pass. */
int psi_stream_start_output(struct psort_stream *stream);
/* Gives the next rows of the current merge, up to the limit: none at its end or on failure. */
int psi_stream_next(struct psort_stream *stream, struct psort_run *rows);

#endif
