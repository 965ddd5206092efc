/*
 * Threads that each take a task, work on it beside the others, and finish it in turn. So reading,
 * making keys and pushing overlap, and so do pulling, gathering and writing.
 */
#ifndef COMMAND_PIPELINE_H
#define COMMAND_PIPELINE_H

#include <stdbool.h>
#include <stddef.h>

/* More threads than this only wait for their turn. */
enum { PIPELINE_MAX_THREADS = 16 };

struct turn;

/* A thread is numbered from 0. */
struct pipeline {
	/* Runs on one thread at a time. Returns false if no task is left. */
	bool (*take)(void *context, unsigned thread);
	void (*work)(void *context, unsigned thread, struct turn *turn);
	void *context;
	unsigned threads;
};

void pipeline_run(const struct pipeline *pipeline);
/* Returns once the work on all earlier tasks has ended. */
void turn_await(struct turn *turn);

#endif
