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
	pid_t maker; /* a forked child shares the files, and must keep out of them */
};

/* No file is made until it is needed. The disk always needs freeing. */
int psi_disk_init(struct psi_disk *disk, const struct psort_stream_options *options,
		  const struct psi_allocator *allocator);
void psi_disk_free(struct psi_disk *disk);

/* Fails in a forked child. */
int psi_disk_check(const struct psi_disk *disk);
/* Writes the bytes in one piece, and says where. Adding to a address gives a address in that piece.
 */
int psi_disk_write(struct psi_disk *disk, const void *data, size_t bytes, uint64_t *address);
int psi_disk_read(struct psi_disk *disk, void *data, size_t bytes, uint64_t address);
void psi_disk_read_ahead(const struct psi_disk *disk, uint64_t address, size_t bytes);
/* Lets later writes use a piece's room, and gives it back to the file system meanwhile. */
void psi_disk_give(struct psi_disk *disk, uint64_t address, size_t bytes);
/* The error for bytes that are not those that were written there. */
int psi_disk_damaged(const struct psi_disk *disk, uint64_t address);

#endif
