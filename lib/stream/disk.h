/* A stream's temporary files, one in each directory. Any thread may use them. */
#ifndef PSI_STREAM_DISK_H
#define PSI_STREAM_DISK_H

#include "executor/memory.h"

#include <psort/stream.h>

#include <pthread.h>
#include <sys/types.h>

enum { PSI_DIRECTORIES_MAX = 4096 };

struct psi_file;

struct psi_disk {
	const struct psi_allocator *allocator;
	pthread_mutex_t lock;
	struct psi_file *files;
	size_t file_count;
	pid_t maker; /* the process that first wrote; a forked child must keep out */
};

/* Takes checked options, and makes no file yet. The disk needs freeing even after a failure. */
int psi_disk_init(struct psi_disk *disk, const struct psort_stream_options *options,
		  const struct psi_allocator *allocator);
void psi_disk_free(struct psi_disk *disk);

/* Fails in a forked child. */
int psi_disk_check(const struct psi_disk *disk);
/* Writes the bytes as one extent, and sets its address. Byte i of the extent is at *address + i. */
int psi_disk_write(struct psi_disk *disk, const void *data, size_t bytes, uint64_t *address);
int psi_disk_read(struct psi_disk *disk, void *data, size_t bytes, uint64_t address);
void psi_disk_read_ahead(const struct psi_disk *disk, uint64_t address, size_t bytes);
/* Frees an extent for later writes. Until they come, the file system may have the room back. */
void psi_disk_give(struct psi_disk *disk, uint64_t address, size_t bytes);
/* Fails with -EIO, for an address that did not give back what was written. */
int psi_disk_damaged(const struct psi_disk *disk, uint64_t address);

#endif
