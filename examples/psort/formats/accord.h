/* Has all ranks read their inputs in the way that one process would read them all. */
#ifndef COMMAND_ACCORD_H
#define COMMAND_ACCORD_H

#include "formats/source.h"

/* In place of inputs_preview. Only so many ranks, from 0, have inputs to show. */
void accord_preview(struct inputs *inputs, unsigned readers);
/* In place of the format's finish. Rank 0 gives the verdict on what all have met. */
const char *accord_finish(struct inputs *inputs);

#endif
