/*
 * Transports. A transport moves opaque messages between one lane of a driver and one worker
 * process, and knows nothing of records. To use one, pass it in struct psort_options; the rest of
 * this header is for writing one.
 */
#ifndef PSORT_TRANSPORT_H
#define PSORT_TRANSPORT_H

#include <psort/linkage.h>

#include <stdbool.h>
#include <stddef.h>

PSORT_BEGIN_DECLS

struct psort_transport;
PSORT_API const struct psort_transport *psort_transport_pipe(void);
PSORT_API const struct psort_transport *psort_transport_file(void);
PSORT_API const struct psort_transport *psort_transport_socket(void);
PSORT_API const struct psort_transport *psort_transport_shm(void);
/* Takes "pipe", "file", "socket" or "shm". Returns NULL for any other name. */
PSORT_API const struct psort_transport *psort_transport_find(const char *name);

#define PSORT_TICKET_SIZE 384

/*
 * One end of the connection between a lane and its worker. The library owns it, and one thread at
 * a time uses it. Messages alternate, the driver's first, so one buffer serves both directions.
 */
struct psort_link {
	size_t size; /* of this struct, as the library knows it */

	/* For the transport to read. */
	bool is_worker;
	bool is_remote; /* the driver has hosts, so the other end may be on another machine */
	int input_fd;	/* from connect on: the worker's stdin and stdout, or their other ends */
	int output_fd;
	void *shared;	 /* driver side: what open made */
	size_t capacity; /* of the buffer; the same at both ends */

	/* For the transport to set. */
	void *buffer; /* the library's, unless connect lends one that is aligned to 64 bytes */
	void *state;  /* starts NULL */
	int fd;	      /* starts -1; the library closes it after close */
	/*
	 * prepare may set these two, and the worker's connect finds them. The descriptor arrives as
	 * the worker's fd, and the library closes the driver's worker_fd after the spawn; with
	 * hosts it is refused. The ticket is one line of text, and travels on the worker's stdin.
	 */
	int worker_fd;
	char ticket[PSORT_TICKET_SIZE];
};

/*
 * Methods return 0, or an error from psort_link_fail or another psort_link call. Any error ends the
 * link. -ENOMEM, -ENOSPC, -EDQUOT, -EFBIG, -EMFILE and -ENFILE are local, and end the job too;
 * after any other the driver tries a fresh worker.
 *
 * A method waits only through the psort_link calls, which honour cancellation, the timeout and the
 * peer's death. On the driver's side methods run on library threads that block signals, for several
 * links at once. Only name, send and receive are required.
 */
struct psort_transport {
	size_t size;	  /* sizeof(struct psort_transport) */
	const char *name; /* 1 to 31 of a-z, 0-9, - and _; the worker finds the transport by it */
	size_t io_bytes;  /* the default for psort_options.io_bytes; 0: 1 MiB */

	/*
	 * Once for a driver, before any link. address may be NULL, and outlives release. Sets
	 * *shared to what its links have in common. Without this method, an address is refused.
	 */
	int (*open)(void **shared, const char *address);
	/* Once after an open that succeeded, when every link is closed. */
	void (*release)(void *shared);

	/* Driver side, before the worker is spawned. Must not wait. */
	int (*prepare)(struct psort_link *link);
	/* Both sides, once the worker has greeted the driver. May wait for the other side. */
	int (*connect)(struct psort_link *link);
	/* Sends the first bytes of the buffer as one message. May wait for the peer to read. */
	int (*send)(struct psort_link *link, size_t bytes);
	/*
	 * Waits for more of the peer's message, stores it in the buffer from *filled on, and adds
	 * its size to *filled, never past capacity. The library calls it until the message is
	 * whole.
	 */
	int (*receive)(struct psort_link *link, size_t *filled);
	/*
	 * Frees state and a lent buffer, and never waits. It runs once, even if prepare or connect
	 * failed.
	 */
	void (*close)(struct psort_link *link);
};

/*
 * Waits until fd has one of poll's events, or has hung up. May return 0 early, so call it in a
 * loop. The timeout runs from the start of the method, or from the last byte that the link moved.
 */
PSORT_API int psort_link_wait(struct psort_link *link, int fd, short events);
/* As the method receive, from a non-blocking pipe or socket, or from input_fd. */
PSORT_API int psort_link_read(struct psort_link *link, int fd, size_t *filled);
/* Writes all the bytes to a non-blocking pipe or socket, or to output_fd. */
PSORT_API int psort_link_write(struct psort_link *link, int fd, const void *data, size_t bytes);

/* For a medium that cannot wake the peer: tell it that a message of this size is in place. */
PSORT_API int psort_link_notify(struct psort_link *link, size_t bytes);
/* Waits for the peer's psort_link_notify. *bytes is at most the link's capacity. */
PSORT_API int psort_link_await(struct psort_link *link, size_t *bytes);

/*
 * Takes the result of a call that makes a close-on-exec descriptor, and moves it above 2, where
 * the host's output cannot enter it. Returns the descriptor, or -1 with errno set.
 */
PSORT_API int psort_link_adopt_fd(int fd);
/* Sets psort_last_error to the text, followed by the meaning of error (-errno). Returns error. */
PSORT_API int psort_link_fail(int error, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

PSORT_END_DECLS

#endif
