/*
 * The file transport: each message is written to the start of an unlinked file that both sides
 * hold. It is not mapped, so a full disk is an error and not a signal.
 */
#include <psort/transport.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The path is resolved now, so that a replaced worker gets the same directory after a chdir. */
static int open_directory(void **shared, const char *address)
{
	const char *const usual = secure_getenv("TMPDIR");
	const char *const directory = address ? address : usual && *usual ? usual : "/tmp";

	*shared = realpath(directory, NULL);
	return *shared ? 0 : psort_link_fail(-errno, "cannot use the directory \"%s\"", directory);
}

/* NFS and some overlays have no O_TMPFILE. */
static int make_file(const char *directory)
{
	char path[PATH_MAX + sizeof "/psort-XXXXXX"];
	int fd = open(directory, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);

	if (fd >= 0 || (errno != EOPNOTSUPP && errno != EISDIR))
		return fd;
	snprintf(path, sizeof path, "%s/psort-XXXXXX", directory);
	fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0)
		unlink(path);
	return fd;
}

static int prepare_link(struct psort_link *link)
{
	const char *const directory = link->shared;

	link->fd = psort_link_adopt_fd(make_file(directory));
	if (link->fd >= 0)
		link->worker_fd = fcntl(link->fd, F_DUPFD_CLOEXEC, 3);
	if (link->worker_fd < 0)
		return psort_link_fail(-errno, "cannot make a temporary file in %s", directory);
	return 0;
}

static int send_message(struct psort_link *link, size_t bytes)
{
	for (size_t done = 0; done < bytes;) {
		const ssize_t put = pwrite(link->fd, (const char *)link->buffer + done,
					   bytes - done, (off_t)done);

		if (put > 0)
			done += (size_t)put;
		else if (put == 0 || errno != EINTR)
			return psort_link_fail(put ? -errno : -ENOSPC,
					       "cannot write the temporary file%s%s",
					       link->shared ? " in " : "",
					       link->shared ? (const char *)link->shared : "");
	}
	return psort_link_notify(link, bytes);
}

static int receive_message(struct psort_link *link, size_t *filled)
{
	size_t bytes;
	const int err = psort_link_await(link, &bytes);

	while (!err && *filled < bytes) {
		const ssize_t got = pread(link->fd, (char *)link->buffer + *filled, bytes - *filled,
					  (off_t)*filled);

		if (got > 0)
			*filled += (size_t)got;
		else if (got == 0 || errno != EINTR)
			return psort_link_fail(got ? -errno : -ENODATA,
					       "cannot read the temporary file");
	}
	return err;
}

const struct psort_transport *psort_transport_file(void)
{
	static const struct psort_transport transport = { .size = sizeof transport,
							  .name = "file",
							  .open = open_directory,
							  .release = free,
							  .prepare = prepare_link,
							  .send = send_message,
							  .receive = receive_message };

	return &transport;
}
