/*
 * A stream's temporary file. It is made of extents of one size. A run is a chain of them, and each
 * is used again once it has been read. An extent starts with a head, which names the next and has
 * a checksum for each frame. A frame is the least that can be read.
 */
#ifndef PSI_STREAM_FILE_H
#define PSI_STREAM_FILE_H

#include "os/base.h"

#include <sys/types.h>

enum { PSI_FRAMES = 16 };

struct psi_file {
	char *chosen;	       /* by the caller or TMPDIR, or NULL */
	const char *directory; /* where the file is, once it is made */
	int fd;		       /* -1 until the first write */
	pid_t maker;	       /* a forked child shares the file, and must keep out of it */
	size_t extent_bytes;
	uint64_t extents;
	uint64_t runs;	 /* that were ever begun */
	uint64_t *spent; /* extents that have been read */
	size_t spent_room;
	atomic_size_t spent_count; /* those past the room are not used again */
};

struct psi_extent_head {
	uint64_t next;
	uint64_t sums[PSI_FRAMES];
	uint64_t own_sum;
};

/* A place in a run. */
struct psi_chain {
	uint64_t extent;
	uint64_t seed; /* of its checksums: no two extents that are ever written share one */
};

struct psi_writer {
	struct psi_chain chain;
	unsigned char *extent; /* memory for one */
	unsigned char *at;
	unsigned char *end;
};

/* Starts a run, and returns where. */
struct psi_chain psi_write_begin(struct psi_file *file, struct psi_writer *writer);
/* Appends bytes. For speed, a caller may itself fill what lies between at and end. */
int psi_write(struct psi_file *file, struct psi_writer *writer, const void *data, size_t bytes);
int psi_write_end(struct psi_file *file, struct psi_writer *writer);

/* Starts with its run's chain and bytes, and zeros. */
struct psi_reader {
	struct psi_chain chain;
	uint64_t bytes_left;
	size_t frame; /* the next, in the extent */
	struct psi_extent_head head;
};

/* Reads as many frames as fit, and adds their size to *filled. Several lanes may read at once. */
int psi_read(struct psi_file *file, struct psi_reader *reader, unsigned char *to, size_t room,
	     size_t *filled);

#endif
