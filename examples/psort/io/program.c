/*
 * The program gets its file as a descriptor, so no shell and no option parser sees the name. It
 * shares our stderr, where it gives the cause of a failure. If we end first, the closed pipe ends
 * it too.
 */
#include "io/program.h"

#include "cli/report.h"
#include "io/system.h"

#include <assert.h>
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): not on every system */

static _Noreturn void fail(const struct program *program, const char *event, const char *detail)
{
	die("cannot %s %s: %s %s: %s", program->writes_file ? "write" : "read", program->file_name,
	    program->name, event, detail);
}

/* The program takes SIGPIPE, whatever this process or this thread does with it. */
static int spawn_with(struct program *program, const char *option,
		      const posix_spawn_file_actions_t *actions)
{
	/* posix_spawn does not write to them. */
	char *const argv[] = { (char *)(uintptr_t)program->name, (char *)(uintptr_t)option, NULL };
	posix_spawnattr_t attributes;
	sigset_t signals;
	int err = posix_spawnattr_init(&attributes);

	if (err)
		return err;
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attributes, &signals);
	sigaddset(&signals, SIGPIPE);
	posix_spawnattr_setsigdefault(&attributes, &signals);
	err = posix_spawnp(&program->pid, program->name, actions, &attributes, argv, environ);
	posix_spawnattr_destroy(&attributes);
	return err;
}

static int spawn(struct program *program, const char *option, int stdin_fd, int stdout_fd)
{
	posix_spawn_file_actions_t actions;
	int err = posix_spawn_file_actions_init(&actions);

	if (err)
		return err;
	/* In this order, since a file to write may be any descriptor of ours, even stdin. */
	err = posix_spawn_file_actions_adddup2(&actions, stdout_fd, STDOUT_FILENO);
	if (!err)
		err = posix_spawn_file_actions_adddup2(&actions, stdin_fd, STDIN_FILENO);
	if (!err)
		err = spawn_with(program, option, &actions);
	posix_spawn_file_actions_destroy(&actions);
	return err;
}

void program_start(struct program *program, const char *option, int file_fd)
{
	const bool writes = program->writes_file;
	int ends[2];

	assert(!program->pid);
	/* If our parent left SIGCHLD ignored, the program's status would be lost. */
	signal(SIGCHLD, SIG_DFL);
	/* A program that fails must not end us without a message. */
	if (writes)
		signal(SIGPIPE, SIG_IGN);

	const int err = open_pipe(ends) ? errno :
			writes		? spawn(program, option, ends[0], file_fd) :
					  spawn(program, option, file_fd, ends[1]);

	if (err)
		fail(program, "did not start", err == ENOENT ? "it is not in PATH" : strerror(err));
	close(ends[writes ? 0 : 1]);
	program->pipe_fd = ends[writes ? 1 : 0];
}

static int close_and_wait(struct program *program)
{
	int status;

	assert(program->pid > 0);
	if (program->pipe_fd >= 0)
		close(program->pipe_fd);
	while (waitpid(program->pid, &status, 0) < 0)
		if (errno != EINTR)
			fail(program, "was lost", strerror(errno));
	program->pid = 0;
	return status;
}

void program_finish(struct program *program)
{
	int status = close_and_wait(program); /* macOS casts its address, so it is not const */
	char detail[32];

	if (WIFSIGNALED(status))
		fail(program, "ended by a signal", strsignal(WTERMSIG(status)));
	snprintf(detail, sizeof detail, "status %d", WEXITSTATUS(status));
	if (WEXITSTATUS(status))
		fail(program, "failed", detail);
}

void program_stop(struct program *program)
{
	if (program->pid) {
		kill(program->pid, SIGKILL);
		close_and_wait(program);
	}
}
