/* psort-worker: the process that a driver starts, with the built-in transports. */
#include "os/process.h"
#include "os/system.h"

#include <psort/psort.h>

#include <stdio.h>

int main(int argc, char **argv)
{
	const struct psort_transport *const transports[] = { psort_transport_pipe(),
							     psort_transport_file(),
							     psort_transport_socket(),
							     psort_transport_shm(), NULL };

	if (argc > 1) {
		fprintf(stderr, "%s: libpsort %s starts this program itself, with no arguments\n",
			argv[0], psort_version());
		return 2;
	}
	/* A host's socket or lock must not stay open because a worker inherited it. */
	psi_close_from(PSI_INHERITED_FD + 1);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	if (psort_worker_run(transports) == 0)
		return 0;
	fprintf(stderr, "psort-worker: %s\n", psort_last_error());
	return 1;
}
