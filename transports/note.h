/* For the transports that announce each message with one note. */
#ifndef PSI_TRANSPORTS_NOTE_H
#define PSI_TRANSPORTS_NOTE_H

#include "os/error.h"

#include <psort/transport.h>

#include <errno.h>

/* As the method receive, which is called a second time only if a message was not whole. */
static inline int psi_await_whole(struct psort_link *link, size_t *filled)
{
	if (*filled)
		return psi_fail(-EPROTO, "the peer announced a message that is only part of one");
	return psort_link_await(link, filled);
}

#endif
