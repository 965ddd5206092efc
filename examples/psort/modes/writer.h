/* Writes the stream's rows, on its lanes. */
#ifndef COMMAND_WRITER_H
#define COMMAND_WRITER_H

#include "modes/job.h"

/* Writes the header, and the rows up to the limit. */
void write_rows(struct job *job);

#endif
