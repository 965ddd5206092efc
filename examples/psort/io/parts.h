/* In psort-mpi, a name with {rank} in it stands for one file of each rank. */
#ifndef COMMAND_PARTS_H
#define COMMAND_PARTS_H

#include <stdbool.h>

/* Takes NULL. */
bool names_parts(const char *name);
/* Returns the name of a rank's, in new memory. */
char *part_of(const char *name, unsigned rank);

#endif
