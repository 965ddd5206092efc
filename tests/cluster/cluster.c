/* Options for workers over ssh, and the hosts' switches. */
#include "cluster.h"

#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

const char *cluster_path(const char *name)
{
	static char path[PATH_MAX];
	const char *const folder = getenv("CLUSTER");

	/* Anywhere else the hosts' names might be real machines'. */
	if (!folder) {
		fputs("run this program under with-hosts.sh\n", stderr);
		exit(EXIT_FAILURE);
	}
	snprintf(path, sizeof path, "%s/%s", folder, name);
	return path;
}

struct psort_options ssh_options(enum route route, const char *command)
{
	static const char *const hosts[HOST_COUNT + 1] = { "host1", "host2", "host3", NULL };
	static char config[PATH_MAX];
	const char *const words[] = { "ssh",	       "-F",	 config,  "-T", "-o",
				      "BatchMode=yes", "{host}", command, NULL };
	static const char *argv[sizeof words / sizeof *words];

	snprintf(config, sizeof config, "%s", cluster_path("ssh_config"));
	memcpy(argv, words, sizeof words);
	return (struct psort_options){
		.size = sizeof(struct psort_options),
		.transport = route == DIAL_BACK ? psort_transport_socket() : psort_transport_pipe(),
		.address = route == DIAL_BACK ? "driver:0" : NULL,
		.worker_argv = argv,
		.hosts = hosts,
	};
}

bool switch_host(const char *action, unsigned index)
{
	char name[] = "host", verb[16], number[16];
	char *const argv[] = { name, verb, number, NULL };
	int status;
	pid_t pid;

	snprintf(verb, sizeof verb, "%s", action);
	snprintf(number, sizeof number, "%u", index + 1);
	return posix_spawn(&pid, cluster_path(name), NULL, NULL, argv, environ) == 0 &&
	       waitpid(pid, &status, 0) == pid && status == 0;
}
