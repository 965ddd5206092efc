/* Gives each rank a part of the inputs, so that the parts in order are the inputs in order. */
#ifndef COMMAND_SHARE_H
#define COMMAND_SHARE_H

#include "formats/source.h"

/* Follows inputs_list. Each input is checked by the first rank that will read it. */
void share_list(struct inputs *inputs);
/* In place of inputs_preview. Afterwards the sources that are not this rank's have ended. */
void share_out(struct inputs *inputs);

#endif
