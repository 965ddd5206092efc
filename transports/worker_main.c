/* psort-worker: the process that a driver starts, with the built-in transports. */
#include <psort/psort.h>

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Descriptors up to this one are from the driver. */
enum { LAST_OWN_FD = 3 };

/* A host's socket or lock must not stay open because a worker inherited it. */
static void close_inherited(void)
{
	DIR *const directory = opendir("/proc/self/fd");

	if (!directory)
		return;
	for (const struct dirent *entry; (entry = readdir(directory));) {
		const int fd = (int)strtol(entry->d_name, NULL, 10);

		if (fd > LAST_OWN_FD && fd != dirfd(directory))
			close(fd);
	}
	closedir(directory);
}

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
	close_inherited();
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	if (psort_worker_run(transports) == 0)
		return 0;
	fprintf(stderr, "psort-worker: %s\n", psort_last_error());
	return 1;
}
