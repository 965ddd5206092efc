/*
 * How the socket transport connects over TCP. The driver listens, and gives each worker the ticket
 * "token port host". The worker dials, and sends the token first.
 */
#ifndef PSI_TCP_H
#define PSI_TCP_H

#include <psort/transport.h>

#include <netdb.h>

/* 128 bits, in hex. */
enum { PSI_TOKEN_CHARS = 32 };

/* The transport's slots, for a driver with an address. */
int psi_tcp_listen(void **shared, const char *address);
void psi_tcp_release(void *shared);
int psi_tcp_prepare(struct psort_link *link);
int psi_tcp_accept(struct psort_link *link);
void psi_tcp_forget(struct psort_link *link);

/* The worker's connect. */
int psi_tcp_dial(struct psort_link *link);

/* getaddrinfo for a stream, with a message. host may be NULL, for every interface. */
int psi_tcp_resolve(const char *host, const char *port, struct addrinfo **list);
/* A non-blocking socket without Nagle's delay, which those that it accepts inherit; or -1. */
int psi_tcp_socket(const struct addrinfo *address);

#endif
