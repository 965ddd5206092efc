/* Makes this process a worker: greets the driver, connects the transport that it names, serves. */
#include "os/error.h"
#include "os/process.h"
#include "os/system.h"
#include "protocol/handshake.h"
#include "worker/worker.h"

#include <psort/worker.h>

#include <errno.h>
#include <unistd.h>

/*
 * The end of stdin is not enough, since a child of the host may hold the pipe open. The signal
 * comes when the spawning thread ends, which the library's do only after their workers. A
 * launcher's threads make no such promise, and nor do a host's: that driver gives 0 as its pid.
 */
static int die_with_driver(pid_t driver_pid)
{
	if (!driver_pid || getppid() != driver_pid)
		return 0;
	psi_die_with_parent();
	return getppid() == driver_pid ? 0 : psi_fail(-EPIPE, "the driver is gone");
}

static int find_transport(const struct psort_transport *const *transports, const char *name,
			  struct psort_transport *found)
{
	for (; *transports; transports++) {
		const int err = psi_transport_copy(found, *transports);

		if (err || strcmp(found->name, name) == 0)
			return err;
	}
	return psi_fail(-ENOTSUP, "this worker has no transport named %s; see worker_argv", name);
}

int psort_worker_run(const struct psort_transport *const *transports)
{
	struct psort_transport transport;
	struct psi_hello hello;
	struct psi_link link;

	if (!transports)
		return psi_fail(-EINVAL, "the list of transports is NULL");

	int err = psi_handshake_follow(&link, STDIN_FILENO, STDOUT_FILENO, &hello);

	if (!err)
		err = die_with_driver(hello.driver_pid);
	if (!err)
		err = find_transport(transports, hello.transport, &transport);
	if (!err) {
		link.transport = &transport;
		link.base.fd = hello.gives_fd ? PSI_INHERITED_FD : -1;
		err = psi_link_connect(&link);
	}
	if (!err)
		err = psi_worker_serve(&link);
	psi_link_close(&link);
	return err;
}
