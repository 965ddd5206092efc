/* Watches how the sample sort uses MPI and memory, by standing in for the calls that it makes. */
#ifndef TESTS_MPI_SPY_H
#define TESTS_MPI_SPY_H

#include <stddef.h>

struct spy {
	size_t calls_on_world;
	size_t calls_off_main_thread;
	int largest_message;
	int open_communicators;
	size_t allocations;
	size_t failing_allocation; /* from 1; 0 for none */
};

extern struct spy spy;

#endif
