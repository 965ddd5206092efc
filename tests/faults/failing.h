/*
 * Fails each allocation, thread creation and system call in turn, once and then from there on.
 * Every run ends in the right answer or in a clean error, and gives back all that it took.
 */
#ifndef TESTS_FAILING_H
#define TESTS_FAILING_H

#include "faults/harness.h"

/* What an attempt sorts. */
extern struct sample sample;

/* Runs the attempt on so many rows until no call is left to fail. step is as a plan's io_step. */
void torture(int (*attempt)(void), size_t rows, long step);
/* Returns whether a call was made to fail. */
bool run_once(int (*attempt)(void), struct plan plan);
/* Asserts that the sample is sorted, or after an error that it is whole. */
void check(int err);
bool holds(struct holdings before);
long io_step(long usual);

#endif
