/* A transport from outside the library, over POSIX message queues. */
#ifndef MQUEUE_TRANSPORT_H
#define MQUEUE_TRANSPORT_H

#include <psort/transport.h>

extern const struct psort_transport mqueue_transport;

#endif
