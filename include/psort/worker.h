/* The body of psort-worker, for a program that is its own worker or brings its own transport. */
#ifndef PSORT_WORKER_H
#define PSORT_WORKER_H

#include <psort/linkage.h>
#include <psort/transport.h>

PSORT_BEGIN_DECLS

/*
 * Serves the driver at the other end of stdin and stdout, and returns 0 when it says goodbye.
 * transports, a list that ends in NULL, holds those that the driver may choose. Nothing else in
 * the process may use stdin or stdout. Exit afterwards, and on failure print psort_last_error() to
 * stderr first: the driver quotes it. A driver's direct child is killed if the driver dies.
 */
PSORT_API int psort_worker_run(const struct psort_transport *const *transports);

PSORT_END_DECLS

#endif
