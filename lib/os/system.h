/* The single calls that differ by system. They fail as system calls do, with -1 and errno. */
#ifndef PSI_OS_SYSTEM_H
#define PSI_OS_SYSTEM_H

#include <stddef.h>
#include <stdint.h>

/* A variable of the environment; NULL if it is empty, or if the program is setuid or the like. */
const char *psi_trusted_variable(const char *name);

/* Opens a new file that never has a name. EOPNOTSUPP: not here. */
int psi_open_nameless(const char *directory);
/* Advises that these bytes will be read soon. */
void psi_read_ahead(int fd, uint64_t offset, size_t bytes);

#endif
