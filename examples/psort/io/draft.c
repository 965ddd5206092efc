/*
 * Where the system allows, a draft has no name until it is whole, so that not even
 * SIGKILL leaves it behind. Elsewhere it has a hidden one, which an error or a signal removes.
 * An MPI launcher kills the other ranks when it loses one, so there a name also has a guard.
 */
#include "io/draft.h"

#include "cli/report.h"
#include "io/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): not on every system */

static char name[PATH_MAX];
static atomic_bool has_name;
static bool wants_guard;
static pid_t guard;
static int guard_fd = -1;

void draft_want_guard(void)
{
	wants_guard = true;
}

/*
 * The guard waits for the end of a pipe, in a process group that the launcher does not signal. If
 * it cannot start, only SIGKILL can leave the name behind.
 */
static void post_guard(void)
{
	static char shell[] = "sh", option[] = "-c",
		    script[] =
			    "exec >/dev/null 2>&1; trap '' HUP INT TERM; read _; rm -f -- \"$0\"";
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	int ends[2];

	if (!wants_guard || guard_fd >= 0 || open_pipe(ends))
		return;
	guard_fd = ends[1];
	if (posix_spawn_file_actions_init(&actions) == 0) {
		if (posix_spawnattr_init(&attributes) == 0) {
			if (posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO) ||
			    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP) ||
			    posix_spawn(&guard, "/bin/sh", &actions, &attributes,
					(char *[]){ shell, option, script, name, NULL }, environ))
				guard = 0;
			posix_spawnattr_destroy(&attributes);
		}
		posix_spawn_file_actions_destroy(&actions);
	}
	close(ends[0]);
}

void draft_dismiss_guard(void)
{
	wants_guard = false;
	if (guard && kill(guard, SIGKILL) == 0)
		waitpid(guard, NULL, 0);
	guard = 0;
}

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
	post_guard();
	/* Nobody can guess the name, so whatever has it from here on is ours. */
	has_name = true;
	fd = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	has_name = fd >= 0;
	return fd;
}

const char *draft_name(int fd)
{
	post_guard();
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
