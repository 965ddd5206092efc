/* A stream's input. */
#ifndef PSI_STREAM_PUSH_H
#define PSI_STREAM_PUSH_H

#include "stream/state.h"

int psi_stream_add(struct psort_stream *stream, const unsigned char *rows, size_t count);
/* Sorts the last rows. They stay in the two loads, unless there are runs in the file. */
int psi_stream_end_input(struct psort_stream *stream);

#endif
