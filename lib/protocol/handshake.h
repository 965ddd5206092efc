/* The handshake: one line each way on the worker's stdin and stdout, then a ping. */
#ifndef PSI_PROTOCOL_HANDSHAKE_H
#define PSI_PROTOCOL_HANDSHAKE_H

#include "protocol/link.h"

#include <sys/types.h>

/* Driver side, once the worker is spawned. Success proves that the transport carries frames. */
int psi_handshake_lead(struct psi_link *link, bool gives_fd);

struct psi_hello {
	char transport[PSI_TRANSPORT_NAME_MAX + 1];
	pid_t driver_pid;
	bool gives_fd;
};

/* Worker side. Sets the link up on two descriptors, all but its transport. */
int psi_handshake_follow(struct psi_link *link, int input_fd, int output_fd,
			 struct psi_hello *hello);

#endif
