/* Structs that begin with their size. */
#ifndef PSI_OS_SIZED_H
#define PSI_OS_SIZED_H

#include <stddef.h>

/*
 * Copies a caller's struct that begins with its size. Missing fields read as zero; a longer struct
 * is refused unless its tail is zero.
 */
int psi_copy_sized(void *to, size_t size, const void *from, const char *name);

#endif
