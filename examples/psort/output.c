/*
 * A regular file is written beside its target and renamed over it, so that a failure changes
 * nothing. A device, a FIFO or a descriptor cannot be replaced, and is written directly.
 */
#include "output.h"

#include "report.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* As many as the kernel follows. */
enum { LINKS_MAX = 40 };

static char temporary[PATH_MAX];
static atomic_bool has_temporary;

static _Noreturn void fail(const struct output *output)
{
	die("cannot write %s: %s", output->name, strerror(errno));
}

static void remove_temporary(void)
{
	if (has_temporary)
		unlink(temporary);
}

static void remove_and_end(int number)
{
	remove_temporary();
	signal(number, SIG_DFL);
	raise(number);
}

/* Sets *signals to those that it handles. One that is ignored, as under nohup, stays so. */
static void remove_temporary_at_end(sigset_t *signals)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGALRM, SIGTERM, SIGXCPU };
	const struct sigaction action = { .sa_handler = remove_and_end };

	at_quick_exit(remove_temporary);
	sigemptyset(signals);
	for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
		struct sigaction before;

		if (sigaction(fatal[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN) {
			sigaction(fatal[i], &action, NULL);
			sigaddset(signals, fatal[i]);
		}
	}
}

/* Sets path to where name leads from the target's directory. */
static void beside_target(const struct output *output, const char *name, char path[PATH_MAX])
{
	const char *const slash = name[0] == '/' ? NULL : strrchr(output->target, '/');
	const int directory_length = slash ? (int)(slash + 1 - output->target) : 0;

	if (snprintf(path, PATH_MAX, "%.*s%s", directory_length, output->target, name) >=
	    PATH_MAX) {
		errno = ENAMETOOLONG;
		fail(output);
	}
}

/* /dev/stdout and /dev/fd/3 lead to /proc/self/fd. Returns the descriptor named, or -1. */
static int descriptor_of_target(const struct output *output)
{
	const char *const slash = strrchr(output->target, '/');
	char directory[PATH_MAX], real[PATH_MAX], own[PATH_MAX];

	beside_target(output, ".", directory);
	if (!realpath(directory, real) || !realpath("/proc/self/fd", own) || strcmp(real, own) != 0)
		return -1;
	return (int)strtol(slash ? slash + 1 : output->target, NULL, 10);
}

/*
 * Moves the target along its links, to a file that need not exist yet. Returns -1, or the
 * descriptor that one of the links stands for.
 */
static int follow_links(struct output *output)
{
	char link[PATH_MAX], next[PATH_MAX];

	for (int links = 0; links <= LINKS_MAX; links++) {
		const ssize_t length = readlink(output->target, link, sizeof link - 1);

		if (length < 0)
			return -1;

		const int fd = descriptor_of_target(output);

		if (fd >= 0)
			return fd;
		link[length] = '\0';
		beside_target(output, link, next);
		memcpy(output->target, next, strlen(next) + 1);
	}
	errno = ELOOP;
	fail(output);
}

/* Only root may give a file away. Rights meant for one owner or group never pass to another. */
static mode_t inherit_owner(int fd, const struct stat *old)
{
	mode_t mode = old->st_mode & 07777;

	if (fchown(fd, old->st_uid, (gid_t)-1))
		mode &= ~(mode_t)S_ISUID;
	if (fchown(fd, (uid_t)-1, old->st_gid))
		mode &= ~(mode_t)(S_ISGID | S_IRWXG) | (mode & S_IRWXO) << 3;
	return mode;
}

static int open_temporary(const struct output *output, const struct stat *old)
{
	const mode_t mask = umask(0);
	sigset_t signals, before;

	umask(mask);
	/* A rename would get past the file's own protection. */
	if (old && access(output->target, W_OK))
		fail(output);
	beside_target(output, ".psort-XXXXXX", temporary);
	remove_temporary_at_end(&signals);
	sigprocmask(SIG_BLOCK, &signals, &before);

	const int fd = mkostemp(temporary, O_CLOEXEC);

	if (fd < 0)
		die("cannot write %s: cannot make a file in its directory: %s", output->name,
		    strerror(errno));
	has_temporary = true;
	sigprocmask(SIG_SETMASK, &before, NULL);
	/* FAT has no modes to set, and says so with EPERM. */
	if (fchmod(fd, old ? inherit_owner(fd, old) : 0666 & ~mask) && errno != EPERM)
		fail(output);
	return fd;
}

/* With stdin or stderr closed, the output must not take its number. */
static int move_above_stderr(int fd)
{
	if (fd < 0 || fd > STDERR_FILENO)
		return fd;

	const int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

	close(fd);
	return moved;
}

static int open_path(struct output *output, const char *path)
{
	struct stat old;
	/* This also has the kernel say whether the links may be followed. */
	const bool exists = stat(path, &old) == 0;

	if (!exists && (errno != ENOENT || !*path))
		fail(output);
	memcpy(output->target, path, strlen(path) + 1); /* a longer path fails the stat */

	const int named_fd = follow_links(output);

	if (named_fd >= 0)
		return named_fd;
	if (exists && !S_ISREG(old.st_mode))
		return move_above_stderr(open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY));
	output->replaces = exists;
	return move_above_stderr(open_temporary(output, exists ? &old : NULL));
}

void output_open(struct output *output, const char *path)
{
	struct stat status;

	*output = (struct output){ .name = path ? path : "standard output" };
	output->fd = path ? open_path(output, path) : STDOUT_FILENO;
	if (output->fd < 0 || fstat(output->fd, &status))
		fail(output);
	output->is_file = S_ISREG(status.st_mode);
}

void output_write(const struct output *output, const void *data, size_t bytes)
{
	for (size_t done = 0; done < bytes;) {
		const ssize_t written = write(output->fd, (const char *)data + done, bytes - done);

		if (written >= 0)
			done += (size_t)written;
		else if (errno != EINTR)
			fail(output);
	}
}

void output_commit(const struct output *output)
{
	/* The old contents may be the only copy, so the new must be on disk before they go. */
	if ((output->replaces && fsync(output->fd)) || close(output->fd) ||
	    (has_temporary && rename(temporary, output->target)))
		fail(output);
	has_temporary = false;
}
