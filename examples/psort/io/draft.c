/*
 * Where the system allows, a draft has no name until it is whole, so that not even
 * SIGKILL leaves it behind. Elsewhere it has a hidden one, which an error or a signal removes.
 */
#include "io/draft.h"

#include "cli/report.h"
#include "io/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

static char name[PATH_MAX];
static atomic_bool has_name;

void draft_discard(void)
{
	const int saved = errno;

	if (atomic_exchange(&has_name, false))
		unlink(name);
	errno = saved;
}

static void discard_and_end(int number)
{
	draft_discard();
	signal(number, SIG_DFL);
	raise(number);
}

/* A signal that is ignored, as under nohup, stays so. */
static void discard_at_end(void)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGALRM, SIGTERM, SIGXCPU };
	const struct sigaction action = { .sa_handler = discard_and_end };

	report_on_death(draft_discard);
	for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
		struct sigaction before;

		if (sigaction(fatal[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
			sigaction(fatal[i], &action, NULL);
	}
}

int draft_open(const char *directory, mode_t mode)
{
	unsigned long long random;

	if (getentropy(&random, sizeof random))
		return -1;
	errno = ENAMETOOLONG;
	if (snprintf(name, sizeof name, "%s/.psort-%016llx", directory, random) >= (int)sizeof name)
		return -1;
	discard_at_end();

	int fd = open_nameless(directory, mode);

	if (fd >= 0)
		return fd;
	/* Nobody can guess the name, so whatever has it from here on is ours. */
	has_name = true;
	fd = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	has_name = fd >= 0;
	return fd;
}

const char *draft_name(int fd)
{
	if (!atomic_exchange(&has_name, true) && name_file(fd, name))
		has_name = false;
	return has_name ? name : NULL;
}

void draft_keep(void)
{
	has_name = false;
}

int draft_publish(int fd, const char *path)
{
	if (!has_name && name_file(fd, path) == 0)
		return 0;
	if (!draft_name(fd) || rename(name, path))
		return -1;
	has_name = false;
	return 0;
}
