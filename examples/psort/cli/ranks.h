/*
 * The processes that run one command together. psort is linked with ranks_alone.c, and psort-mpi
 * with ranks_mpi.c; they differ in nothing else. When one rank dies, all do.
 */
#ifndef COMMAND_RANKS_H
#define COMMAND_RANKS_H

#include "cli/bytes.h"

#include <psort/group.h>

extern struct ranks {
	const char *program;
	unsigned own, count;
	unsigned machine;		 /* the first rank that shares this one's memory */
	const struct psort_group *group; /* NULL in psort, and after ranks_end */
} ranks;

/* All ranks make each of these calls, in the same order, on their main threads. */
void ranks_start(void);
/* From then on, a rank is alone. It may be called again. */
void ranks_end(void);
/* Returns once all have called it. */
void ranks_meet(void);
/* The same; and until its next such call, no other rank's death interrupts this one. */
void ranks_meet_to_commit(void);
/* Returns a new array, with an element from each rank. */
void *ranks_gather(const void *own, size_t bytes);
/* Gives all ranks the bytes that one has. */
void ranks_broadcast(struct bytes *bytes, unsigned from);

/* Any one thread may send to another rank. It waits until that receives. */
void ranks_send(unsigned to, const void *data, size_t bytes);
void ranks_receive(unsigned from, struct bytes *bytes);

#endif
