/* Ranks on one machine share what psort would take of it. */
#ifndef COMMAND_MACHINE_H
#define COMMAND_MACHINE_H

#include <stddef.h>

struct machine_share {
	unsigned threads;
	size_t memory_bytes;
};

/* All ranks call it, with the threads that each would use alone. A budget of 0 is the default. */
struct machine_share machine_share(unsigned threads);

#endif
