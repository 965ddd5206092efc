/*
 * A rename is atomic, but puts another file in the old one's place. So the draft is renamed only
 * if it can be made the same in all but its content: owner, group, mode, links and attributes.
 *
 * Otherwise it is copied over the old file, in an order that risks least. The room is taken first,
 * while a failure can still be undone. And the draft is on disk under a name before the first old
 * byte is lost, so that whatever happens, one of the two files is whole.
 */
#include "io/replace.h"

#include "cli/report.h"
#include "io/draft.h"
#include "io/system.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

static _Noreturn void fail(const struct replacement *files)
{
	die("cannot write %s: %s", files->name, strerror(errno));
}

static bool same_owners(int fd, const struct stat *old)
{
	struct stat now;

	return fstat(fd, &now) == 0 && now.st_uid == old->st_uid && now.st_gid == old->st_gid;
}

/*
 * Some file systems refuse a change that is not needed, and some accept one and ignore it, so only
 * the outcome counts. The owners come first: rights meant for them must never pass to others.
 */
static bool make_alike(const struct replacement *files, const struct stat *old)
{
	const int fd = files->draft_fd;
	struct stat now;

	if (old->st_nlink > 1)
		return false;
	if (!same_owners(fd, old) &&
	    (fchown(fd, old->st_uid, old->st_gid) || !same_owners(fd, old)))
		return false;
	if (!copy_attributes(files->old_fd, fd))
		return false;
	fchmod(fd, old->st_mode & 07777);
	return fstat(fd, &now) == 0 && now.st_mode == old->st_mode &&
	       same_attributes(files->old_fd, fd);
}

/* Returns false if the file may be written but not replaced, as a mount point. */
static bool rename_over(const struct replacement *files)
{
	if (draft_publish(files->draft_fd, files->path) == 0)
		return true;
	if (errno != EBUSY && errno != EPERM && errno != EACCES && errno != EXDEV)
		fail(files);
	return false;
}

/* Copies a range to the same place in the old file, and waits until it is on disk. */
static bool copy_range(const struct replacement *files, off_t at, off_t end)
{
	static char buffer[1 << 18];

	while (at < end) {
		const size_t most =
			end - at < (off_t)sizeof buffer ? (size_t)(end - at) : sizeof buffer;

		errno = EIO; /* if somebody has cut the draft short */

		const ssize_t got = pread(files->draft_fd, buffer, most, at);
		const ssize_t put = got > 0 ? pwrite(files->old_fd, buffer, (size_t)got, at) : -1;

		if (put <= 0)
			return false;
		at += put;
	}
	return fsync(files->old_fd) == 0;
}

/* The file may grow, even on failure. */
static bool reserve_space(int fd, off_t size)
{
#if defined _POSIX_ADVISORY_INFO && _POSIX_ADVISORY_INFO > 0
	errno = size ? posix_fallocate(fd, 0, size) : 0;
	/* These say that the file system cannot: glibc then tries by reading, which fd forbids. */
	return !errno || errno == EINVAL || errno == EOPNOTSUPP || errno == EBADF;
#else
	(void)fd, (void)size;
	return true;
#endif
}

/* Not every file system can reserve room, so what lies past the old end is written now too. */
static void take_room(const struct replacement *files, const struct stat *old, off_t size)
{
	if (reserve_space(files->old_fd, size) && copy_range(files, old->st_size, size))
		return;

	const int cause = errno;

	if (ftruncate(files->old_fd, old->st_size) == 0)
		futimens(files->old_fd,
			 (struct timespec[]){ { .tv_nsec = UTIME_OMIT }, old->st_mtim });
	errno = cause;
	fail(files);
}

/* No signal that can be held back ends this halfway. */
static void copy_over(const struct replacement *files, const struct stat *old, off_t size)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	take_room(files, old, size);

	const char *const spare = draft_name(files->draft_fd);

	if (!copy_range(files, 0, size < old->st_size ? size : old->st_size) ||
	    ftruncate(files->old_fd, size) || fsync(files->old_fd)) {
		draft_keep();
		die("cannot write %s, which is now damaged: %s%s%s", files->name, strerror(errno),
		    spare ? "; the whole result is in " : "", spare ? spare : "");
	}
	draft_discard();
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void replace(const struct replacement *files)
{
	struct stat old, draft;

	if (fstat(files->old_fd, &old) || fstat(files->draft_fd, &draft))
		fail(files);

	/* If the old file was removed meanwhile, a copy into it would be lost. */
	const bool may_rename = files->path && (make_alike(files, &old) || !old.st_nlink);

	if (!may_rename || !rename_over(files))
		copy_over(files, &old, draft.st_size);
}
