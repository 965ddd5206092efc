/*
 * A regular file is written as a draft beside it, which is renamed over it, so that a failure
 * changes nothing. Where no rename is allowed, the finished draft is copied into the file. A
 * device, a FIFO or a descriptor is written directly, unless that would overwrite an input.
 */
#include "io/output.h"

#include "cli/report.h"
#include "io/draft.h"
#include "io/system.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* As many as the kernel follows. */
enum { LINKS_MAX = 40 };

static _Noreturn void fail(const struct output *output)
{
	die("cannot write %s: %s", output->name, strerror(errno));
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

/* /dev/stdout and /dev/fd/3 lead to /dev/fd. Returns the descriptor named, or -1. */
static int descriptor_of_target(const struct output *output)
{
	const char *const slash = strrchr(output->target, '/');
	const char *const last = slash ? slash + 1 : output->target;
	char directory[PATH_MAX], real[PATH_MAX], own[PATH_MAX];

	beside_target(output, ".", directory);
	if (!*last || last[strspn(last, "0123456789")] || strlen(last) > 9 ||
	    !realpath(directory, real) || !realpath("/dev/fd", own) || strcmp(real, own) != 0)
		return -1;
	return (int)strtol(last, NULL, 10);
}

/*
 * Moves the target along its links, to a file that need not exist yet. Returns -1, or the
 * descriptor that one of the links stands for.
 */
static int follow_links(struct output *output)
{
	char link[PATH_MAX], next[PATH_MAX];

	for (int links = 0; links <= LINKS_MAX; links++) {
		const int fd = descriptor_of_target(output);
		const ssize_t length = readlink(output->target, link, sizeof link - 1);

		if (fd >= 0 || length < 0)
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

static int open_draft_elsewhere(struct output *output, const char *directory)
{
	const char *const usual = getenv("TMPDIR");

	directory = directory ? directory : usual && *usual ? usual : "/var/tmp";

	const int fd = draft_open(directory, 0600);

	output->is_draft = true;
	draft_discard();
	if (fd < 0)
		die("cannot write %s: cannot make a file in its directory or in %s: %s",
		    output->name, directory, strerror(errno));
	return fd;
}

static int open_draft(struct output *output, const struct stat *old, const char *elsewhere)
{
	char directory[PATH_MAX];

	beside_target(output, ".", directory);

	const int fd = draft_open(directory, old ? 0600 : 0666);

	output->is_draft = true;
	output->is_beside = fd >= 0;
	if (fd < 0 && old && (errno == EACCES || errno == EPERM || errno == EROFS))
		return open_draft_elsewhere(output, elsewhere);
	return fd;
}

static int open_path(struct output *output, const char *path, const char *elsewhere,
		     const struct inputs *inputs)
{
	struct stat old;
	/* This also has the kernel say whether the links may be followed. */
	const bool exists = stat(path, &old) == 0;

	if (!exists && (errno != ENOENT || !*path))
		fail(output);
	memcpy(output->target, path, strlen(path) + 1); /* a longer path fails the stat */

	const int named_fd = follow_links(output);

	if (named_fd >= 0 &&
	    (!inputs_include(inputs, named_fd) || fcntl(named_fd, F_GETFL) & O_APPEND))
		return named_fd;
	if (!exists)
		return open_draft(output, NULL, elsewhere);

	/* A rename would get past the file's own protection. */
	const int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);

	if (fd < 0 || !S_ISREG(old.st_mode))
		return fd;
	output->old_fd = fd;
	return named_fd >= 0 ? open_draft_elsewhere(output, elsewhere) :
			       open_draft(output, &old, elsewhere);
}

void output_open(struct output *output, const char *path, const char *directory,
		 const struct inputs *inputs)
{
	*output = (struct output){ .name = path ? path : "standard output", .old_fd = -1 };
	output->fd = path ? open_path(output, path, directory, inputs) : STDOUT_FILENO;
	if (output->fd < 0)
		fail(output);
	output->is_terminal = isatty(output->fd);
	errno = EBADF;
	if ((fcntl(output->fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
		fail(output);
}

static bool write_all(int fd, const void *data, size_t bytes)
{
	for (size_t done = 0; done < bytes;) {
		const size_t part = bytes - done < INT32_MAX ? bytes - done : INT32_MAX;
		const ssize_t written = write(fd, (const char *)data + done, part);

		if (written >= 0)
			done += (size_t)written;
		else if (errno != EINTR)
			return false;
	}
	return true;
}

void output_write(const struct output *output, const void *data, size_t bytes)
{
	if (!write_all(output->fd, data, bytes))
		fail(output);
}

/* No signal that can be held back ends this halfway. */
static void copy_into_old(const struct output *output)
{
	static char buffer[1 << 18];
	const off_t size = lseek(output->fd, 0, SEEK_CUR);
	ssize_t got = 0;
	sigset_t all;

	if (size < 0 || reserve_space(output->old_fd, size))
		fail(output);
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	for (off_t at = 0; at < size && got >= 0; at += got)
		if ((got = pread(output->fd, buffer, sizeof buffer, at)) <= 0 ||
		    !write_all(output->old_fd, buffer, (size_t)got))
			got = -1;
	if (got < 0 || ftruncate(output->old_fd, size) || fsync(output->old_fd))
		die("cannot write %s, which is now damaged: %s", output->name, strerror(errno));
}

/*
 * Returns false if the file may be written but not replaced: a mount point, or another's in /tmp.
 */
static bool replace_old(const struct output *output)
{
	struct stat old;

	if (fstat(output->old_fd, &old))
		fail(output);

	const mode_t mode = inherit_owner(output->fd, &old);

	if (copy_attributes(output->old_fd, output->fd))
		return false;
	/* FAT has no modes to set. The old contents may be the only copy, so the new go to disk. */
	if ((fchmod(output->fd, mode) && errno != EPERM) || fsync(output->fd))
		fail(output);
	if (draft_publish(output->fd, output->target) == 0)
		return true;
	if (errno != EBUSY && errno != EPERM && errno != EACCES && errno != EXDEV)
		fail(output);
	return false;
}

void output_commit(const struct output *output)
{
	if (output->old_fd >= 0 && !(output->is_beside && replace_old(output))) {
		draft_discard();
		copy_into_old(output);
	}
	/* NFS may report a failed write only when a descriptor is closed. */
	if (close(output->is_draft ? dup(output->fd) : output->fd) ||
	    (output->is_draft && output->old_fd < 0 && draft_publish(output->fd, output->target)))
		fail(output);
}
