/*
 * A regular file is written as a draft, which replaces it only when it is whole, so that a failure
 * changes nothing. A device, a FIFO or a descriptor is written directly, unless that would
 * overwrite an input.
 */
#include "io/output.h"

#include "cli/ranks.h"
#include "cli/report.h"
#include "io/compressed.h"
#include "io/draft.h"
#include "io/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* As many as the kernel follows. */
enum { LINKS_MAX = 40 };

/* Rank 0 holds so much of what another rank writes. */
enum { FORWARDED_MAX_BYTES = 256 << 10 };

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

static int open_draft_elsewhere(struct output *output, const char *directory)
{
	const char *const usual = getenv("TMPDIR");

	if (!directory && usual && *usual)
		directory = usual;

	int fd = draft_open(directory ? directory : "/var/tmp", 0600);

	if (fd < 0 && !directory)
		fd = draft_open("/tmp", 0600);
	if (fd < 0)
		die("cannot write %s: cannot make a file in its directory or in %s: %s",
		    output->name, directory ? directory : "/var/tmp or /tmp", strerror(errno));
	output->is_draft = true;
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

static int open_path(struct output *output, const struct output_options *wanted)
{
	const char *const path = wanted->path, *const elsewhere = wanted->directory;
	struct stat old;
	/* This also has the kernel say whether the links may be followed. */
	const bool exists = stat(path, &old) == 0;

	if (!exists && (errno != ENOENT || !*path))
		fail(output);
	memcpy(output->target, path, strlen(path) + 1); /* a longer path fails the stat */

	const int named_fd = follow_links(output);

	if (named_fd >= 0 &&
	    (!wanted->is_input(wanted->context, named_fd) || fcntl(named_fd, F_GETFL) & O_APPEND))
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

static struct output output_named(const struct output_options *wanted)
{
	const char *const path = wanted->path;

	return (struct output){
		.name = path ? path : "standard output",
		.fd = -1,
		.old_fd = -1,
		.compressor = { .name = path && wanted->may_pack ? compression_named(path) : NULL,
				.file_name = path,
				.writes_file = true }
	};
}

void output_open(struct output *output, const struct output_options *wanted)
{
	*output = output_named(wanted);
	output->fd = wanted->path ? open_path(output, wanted) : STDOUT_FILENO;
	if (output->fd < 0)
		fail(output);
	output->is_terminal = isatty(output->fd);
	errno = EBADF;
	if ((fcntl(output->fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
		fail(output);
	if (output->compressor.name)
		program_start(&output->compressor, "-c", output->fd);
}

void output_forward(struct output *output, const struct output_options *wanted)
{
	*output = output_named(wanted);
	output->is_forwarded = true;
}

void output_join(struct output *output, uint64_t offset)
{
	output->is_forwarded = false;
	if (lseek(output->fd, (off_t)offset, SEEK_SET) < 0)
		fail(output);
	if (output->compressor.name)
		program_start(&output->compressor, "-c", output->fd);
}

/* The compressor has closed its pipe, and its status may say why. */
static _Noreturn void fail_to_compress(const struct output *output)
{
	struct program compressor = output->compressor;

	program_finish(&compressor);
	die("cannot write %s: %s ended before its input did", output->name, compressor.name);
}

void output_write(const struct output *output, const void *data, size_t bytes)
{
	const int fd = output->compressor.name ? output->compressor.pipe_fd : output->fd;

	for (size_t done = 0; output->is_forwarded && done < bytes; done += FORWARDED_MAX_BYTES)
		ranks_send(0, (const char *)data + done, least(bytes - done, FORWARDED_MAX_BYTES));
	for (size_t done = 0; !output->is_forwarded && done < bytes;) {
		const size_t part = bytes - done < INT32_MAX ? bytes - done : INT32_MAX;
		const ssize_t written = write(fd, (const char *)data + done, part);

		if (written >= 0)
			done += (size_t)written;
		else if (errno == EPIPE && output->compressor.name)
			fail_to_compress(output);
		else if (errno != EINTR)
			fail(output);
	}
}

void output_end_compressor(struct output *output)
{
	if (output->compressor.name)
		program_finish(&output->compressor);
	output->compressor.name = NULL;
}

void output_finish(struct output *output)
{
	output_end_compressor(output);
	/* NFS may report a failed write only when a descriptor is closed. */
	if (close(output->is_draft ? dup(output->fd) : output->fd))
		fail(output);
	/* The old content may be the only copy of the data, so the new goes to disk first. */
	if (output->old_fd >= 0 && fsync(output->fd))
		fail(output);
}

void output_commit(struct output *output)
{
	draft_dismiss_guard();
	if (output->old_fd >= 0)
		replace(&(struct replacement){ .name = output->name,
					       .path = output->is_beside ? output->target : NULL,
					       .draft_fd = output->fd,
					       .old_fd = output->old_fd });
	else if (output->is_draft && draft_publish(output->fd, output->target))
		fail(output);
}
