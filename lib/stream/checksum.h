/* The checksum of a page on disk. */
#ifndef PSI_STREAM_CHECKSUM_H
#define PSI_STREAM_CHECKSUM_H

#include "os/base.h"

uint64_t psi_checksum(const unsigned char *data, size_t bytes);

#endif
