/*
 * How the socket transport connects over TCP. The driver listens, and gives each worker the ticket
 * "token port host". The worker dials, and sends the token first.
 */
#ifndef PSI_TCP_H
#define PSI_TCP_H

#include <psort/transport.h>

#include <netdb.h>
#include <sys/socket.h>

/* 128 bits, in hex. */
enum { PSI_TOKEN_CHARS = 32 };

/* The transport's methods, for a driver with an address. */
int psi_tcp_listen(void **shared, const char *address);
void psi_tcp_release(void *shared);
int psi_tcp_prepare(struct psort_link *link);
int psi_tcp_accept(struct psort_link *link);
void psi_tcp_forget(struct psort_link *link);

/* The worker's connect. */
int psi_tcp_dial(struct psort_link *link);

/* getaddrinfo for TCP, with a message. */
int psi_tcp_resolve(const char *host, const char *port, struct addrinfo **list);
/* A non-blocking socket without Nagle's delay, which those that it accepts inherit; or -1. */
int psi_tcp_socket(int family);

/* A listening socket, and what workers dial to reach it. */
struct psi_tcp_endpoint {
	int fd;
	char host[256]; /* if empty, this machine's name */
	char port[sizeof "65535"];
	/* If it listens on every interface, the way there from this machine. */
	const char *loopback;
};

/* endpoint starts zeroed. */
int psi_tcp_bind(struct psi_tcp_endpoint *endpoint, const char *address);

#endif
