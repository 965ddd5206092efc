/* The three things that the command does. */
#ifndef COMMAND_MODES_H
#define COMMAND_MODES_H

#include "modes/job.h"

void run_sort(struct job *job);
void run_check(struct job *job);
void run_merge(struct job *job);

#endif
