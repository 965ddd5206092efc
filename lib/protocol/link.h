/* One end of a link: the public part, its transport, and all waiting. */
#ifndef PSI_PROTOCOL_LINK_H
#define PSI_PROTOCOL_LINK_H

#include "executor/memory.h"
#include "os/base.h"

#include <psort/transport.h>

#include <stdatomic.h>

/* What a message holds beside its payload. */
enum { PSI_FRAME_HEADER = 32, PSI_FRAME_OVERHEAD = PSI_FRAME_HEADER + 1 };

#define PSI_NEVER UINT64_MAX

enum {
	PSI_IO_BYTES_MAX = 1 << 30,
	PSI_TIMEOUT_DEFAULT_MS = 60 * 1000,
	PSI_TRANSPORT_NAME_MAX = 31
};

struct psi_link {
	struct psort_link base;			 /* first, so that a transport's pointer is ours */
	const struct psort_transport *transport; /* set once its close is owed */
	size_t io_bytes;
	const struct psi_allocator *allocator;
	struct psi_buffer own_buffer;
	bool outlives_thread; /* the thread that starts the worker may end before it */
	uint64_t timeout_ms;
	uint64_t progress_ns;	      /* when the timeout began to run */
	bool overdue;		      /* it has run out once */
	const atomic_bool *cancelled; /* may be NULL */
	uint64_t cancel_seen_ns;      /* when a wait first found it set, or 0 */
	/* The worker's stderr, which is drained while waiting. Its last words explain failures. */
	int stderr_fd;
	char said[320];
	size_t said_bytes;
};

/* The descriptors for input, output and stderr are set later, and only borrowed. */
void psi_link_init(struct psi_link *link, size_t io_bytes, uint64_t timeout_ms);
/* Runs the transport's connect, and sees to a buffer. */
int psi_link_connect(struct psi_link *link);
void psi_link_close(struct psi_link *link);

void psi_link_restart_timeout(struct psi_link *link);
/* Reads exactly so many bytes from input_fd. */
int psi_link_read_exactly(struct psi_link *link, void *data, size_t bytes);
/* What the worker last wrote to stderr, waiting a moment for its end if asked. */
const char *psi_link_last_words(struct psi_link *link, bool wait);

/* Copies and checks a caller's transport. */
int psi_transport_copy(struct psort_transport *to, const struct psort_transport *from);

#endif
