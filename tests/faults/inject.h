/*
 * Makes the C library fail. The linker sends this program's calls, and so libpsort's, through
 * inject.c, which also counts what is allocated.
 */
#ifndef TESTS_INJECT_H
#define TESTS_INJECT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct plan {
	long at;	  /* the call that fails, from 1; 0: none */
	bool lasting;	  /* every later one fails too */
	long io_step;	  /* only every so many of read, write and poll count as calls; 0: 1 */
	const char *only; /* if set, only this function's calls count */
	int error;	  /* if set, stands in for the function's usual errno */
	uint64_t noise;	  /* if set, seeds random EINTR and short I/O */
};

/* Starts on a plan. No thread of the library may be at work. */
void inject(struct plan plan);
/* Suspends or resumes it. */
void inject_switch(bool on);
/* The function that the plan made fail first, or NULL. */
const char *injected(void);

struct holdings {
	long blocks;
	long mapped_bytes;
};

/* Only differences mean anything. */
struct holdings holdings(void);
/* How many blocks, private mappings and threads have been asked for so far. */
long resources_taken(void);

#endif
