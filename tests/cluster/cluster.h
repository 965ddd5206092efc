/* What a program under with-hosts.sh needs to reach the hosts. */
#ifndef TESTS_CLUSTER_H
#define TESTS_CLUSTER_H

#include <psort/psort.h>

#include <stdbool.h>

enum { HOST_COUNT = 3 };

/* A word for worker_argv that the remote shell turns into the worker's path. */
#define REMOTE_WORKER "$HOME/psort-worker"

enum route {
	THROUGH_SSH, /* the pipe transport */
	DIAL_BACK    /* the socket transport, on TCP */
};

/* A worker on each host, started by a shell command. They hold until the next call. */
struct psort_options ssh_options(enum route route, const char *command);

/* The path of a file in the hosts' shared home. It holds until the next call. */
const char *cluster_path(const char *name);

/* Runs host.sh on hosts[index], and returns whether that worked. */
bool switch_host(const char *action, unsigned index);

#endif
