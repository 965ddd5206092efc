/* Writes the stream's rows, on its lanes. */
#ifndef COMMAND_WRITER_H
#define COMMAND_WRITER_H

#include "modes/job.h"

/* Writes the header, the rows up to the limit, and an ending. */
void write_rows(struct job *job, const char *ending);

#endif
