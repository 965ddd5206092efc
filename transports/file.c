/*
 * The file transport: each message is written to the start of an unlinked file that both sides
 * hold. It is not mapped, so a full disk is an error and not a signal.
 */
#include "os/file.h"
#include "executor/context.h"
#include "note.h"

#include <psort/transport.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>

/* The path is resolved now, so that a replaced worker gets the same directory after a chdir. */
static int open_directory(void **shared, const char *address)
{
	const char *const directory = address ? address : psi_temporary_directory("/tmp");
	char path[PATH_MAX];

	if (!realpath(directory, path))
		return psort_link_fail(-errno, "cannot use the directory \"%s\"", directory);
	*shared = psi_copy_text(psi_used_allocator(), path);
	return *shared ? 0 : -ENOMEM;
}

static int prepare_link(struct psort_link *link)
{
	const char *const directory = link->shared;

	link->fd = psi_temporary_file(directory);
	if (link->fd >= 0)
		link->worker_fd = fcntl(link->fd, F_DUPFD_CLOEXEC, 3);
	if (link->worker_fd < 0)
		return psort_link_fail(-errno, "cannot make a temporary file in %s", directory);
	return 0;
}

static int send_message(struct psort_link *link, size_t bytes)
{
	if (psi_write_at(link->fd, link->buffer, bytes, 0) < 0)
		return psort_link_fail(-errno, "cannot write the temporary file%s%s",
				       link->shared ? " in " : "",
				       link->shared ? (const char *)link->shared : "");
	return psort_link_notify(link, bytes);
}

static int receive_message(struct psort_link *link, size_t *filled)
{
	const int err = psi_await_whole(link, filled);

	if (!err && psi_read_at(link->fd, link->buffer, *filled, 0) < 0)
		return psort_link_fail(-errno, "cannot read the temporary file");
	return err;
}

const struct psort_transport *psort_transport_file(void)
{
	static const struct psort_transport transport = { .size = sizeof transport,
							  .name = "file",
							  .open = open_directory,
							  .release = psi_release,
							  .prepare = prepare_link,
							  .send = send_message,
							  .receive = receive_message };

	return &transport;
}
