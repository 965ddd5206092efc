/* The output, as all ranks write it together. For one rank, it is that rank's own. */
#ifndef COMMAND_JOINT_H
#define COMMAND_JOINT_H

#include "modes/job.h"

void joint_open(struct job *job);
/*
 * A rank writes its rows between these. With a baton, the ranks take turns, and each gets the bytes
 * that the one before it left there.
 */
void joint_begin(struct job *job, struct bytes *baton);
void joint_end(struct job *job, const struct bytes *baton);
/* No output is replaced before all are whole. */
void joint_commit(struct job *job);

#endif
