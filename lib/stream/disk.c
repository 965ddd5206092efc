/*
 * Allocates room in the temporary files.
 *
 * A file for each run would be plain, but thousands of runs would use up the descriptors, and a
 * merge could free its input only at its end, so it would need twice the room. Instead all runs
 * share one file in each directory. A merge frees each segment as soon as it has read it, which
 * leaves a hole, and its output fills those holes:
 *
 *	| extent |  hole  | extent | extent |   hole   | extent |
 *	0                                                       end
 *
 * A write goes to the file that holds least, into the first hole that fits or else at the end. So a
 * pass of merges needs little more room than its input had. Large holes are also punched out of the
 * file, where the file system can do that.
 *
 * Each byte below a file's end is in one extent, or in one hole, or forgotten. The holes are listed
 * by offset, and no two touch. The lock guards the lists and counts. Reads and writes need no lock,
 * since each extent has one owner.
 */
#include "stream/disk.h"

#include "os/base.h"
#include "os/error.h"
#include "os/fd.h"
#include "os/file.h"
#include "os/system.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

/* An address is a file's number, above an offset of this many bits. */
enum { OFFSET_BITS = 52 };
_Static_assert(PSI_DIRECTORIES_MAX <= 1 << (64 - OFFSET_BITS), "a file's number must fit");

/* Each run under merge leaves a hole or two. Holes beyond this many are punched and forgotten. */
enum { HOLES_MAX = 4096 };

/* A hole is punched once that frees this much. For less, the system call is not worth it. */
enum { GIVEN_MIN_BYTES = 1 << 20 };

struct hole {
	uint64_t start, end;
	uint64_t held; /* how many of its bytes have not been punched */
};

struct psi_file {
	char *chosen;	       /* by the caller or TMPDIR, or NULL */
	const char *directory; /* where the file is, once it is made */
	int fd;		       /* -1 until the first write */
	uint64_t end;
	uint64_t bytes;		 /* in use */
	struct psi_buffer holes; /* in order, and no two touch */
	size_t hole_count;
};

int psi_disk_init(struct psi_disk *disk, const struct psort_stream_options *options,
		  const struct psi_allocator *allocator)
{
	const char *const one[] = { options->directory ? options->directory :
							 psi_temporary_directory(NULL),
				    NULL };
	const char *const *const names = options->directories ? options->directories : one;
	size_t count = 0;
	int err = 0;

	*disk = (struct psi_disk){ allocator };
	pthread_mutex_init(&disk->lock, NULL);
	while (names[count])
		count++;
	PSI_ASSERT(count <= PSI_DIRECTORIES_MAX);
	/* With no name at all there is still one file, and make_file finds it a directory. */
	disk->files = psi_allocate(allocator, psi_max(count, 1), sizeof *disk->files);
	if (!disk->files)
		return -ENOMEM;
	for (size_t i = 0; i < psi_max(count, 1) && !err; i++) {
		struct psi_file *const file = &disk->files[disk->file_count++];
		char path[PATH_MAX];

		file->fd = -1;
		if (count && !(err = psi_absolute_path(path, names[i])) &&
		    !(file->chosen = psi_copy_text(allocator, path)))
			err = -ENOMEM;
	}
	return err;
}

void psi_disk_free(struct psi_disk *disk)
{
	for (size_t i = 0; i < disk->file_count; i++) {
		psi_fd_close(&disk->files[i].fd);
		psi_release(disk->files[i].chosen);
		psi_buffer_free(&disk->files[i].holes);
	}
	psi_release(disk->files);
	pthread_mutex_destroy(&disk->lock);
}

static struct psi_file *file_of(const struct psi_disk *disk, uint64_t address)
{
	return &disk->files[address >> OFFSET_BITS];
}

static uint64_t offset_of(uint64_t address)
{
	return address & ((UINT64_C(1) << OFFSET_BITS) - 1);
}

int psi_disk_check(const struct psi_disk *disk)
{
	return disk->maker == getpid() ?
		       0 :
		       psi_fail(-ECHILD, "the stream belongs to the parent of this process");
}

/* /var/tmp comes first, since /tmp is often held in memory. */
static int make_file(struct psi_file *file)
{
	file->directory = file->chosen ? file->chosen : "/var/tmp";
	file->fd = psi_temporary_file(file->directory);
	if (file->fd < 0 && !file->chosen) {
		file->directory = "/tmp";
		file->fd = psi_temporary_file(file->directory);
	}
	return file->fd >= 0 ? 0 :
			       psi_fail_errno("cannot make a temporary file in %s",
					      file->chosen ? file->chosen : "/var/tmp or /tmp");
}

static void remove_hole(struct psi_file *file, struct hole *hole)
{
	const struct hole *const end = (struct hole *)file->holes.data + file->hole_count--;

	memmove(hole, hole + 1, (size_t)(end - hole - 1) * sizeof *hole);
}

static uint64_t take_room(struct psi_file *file, size_t bytes)
{
	struct hole *const holes = file->holes.data;

	file->bytes += bytes;
	for (size_t i = 0; i < file->hole_count; i++) {
		const uint64_t start = holes[i].start;

		if (holes[i].end - start < bytes)
			continue;
		holes[i].start += bytes;
		holes[i].held -= holes[i].held < bytes ? holes[i].held : bytes;
		if (holes[i].start == holes[i].end)
			remove_hole(file, &holes[i]);
		return start;
	}
	file->end += bytes;
	return file->end - bytes;
}

int psi_disk_write(struct psi_disk *disk, const void *data, size_t bytes, uint64_t *address)
{
	struct psi_file *file = disk->files;

	pthread_mutex_lock(&disk->lock);
	if (!disk->maker)
		disk->maker = getpid();
	for (size_t i = 1; i < disk->file_count; i++)
		file = disk->files[i].bytes < file->bytes ? &disk->files[i] : file;

	int err = psi_disk_check(disk);

	if (!err && file->fd < 0)
		err = make_file(file);
	*address = err ? 0 : (uint64_t)(file - disk->files) << OFFSET_BITS | take_room(file, bytes);
	pthread_mutex_unlock(&disk->lock);
	if (!err && psi_write_at(file->fd, data, bytes, offset_of(*address)) < 0)
		err = psi_fail_errno("cannot write the temporary file in %s", file->directory);
	return err;
}

int psi_disk_read(struct psi_disk *disk, void *data, size_t bytes, uint64_t address)
{
	const struct psi_file *const file = file_of(disk, address);

	if (psi_read_at(file->fd, data, bytes, offset_of(address)) == 0)
		return 0;
	if (errno == PSI_FILE_ENDED)
		errno = EIO;
	return psi_fail_errno("cannot read the temporary file in %s", file->directory);
}

void psi_disk_read_ahead(const struct psi_disk *disk, uint64_t address, size_t bytes)
{
	psi_read_ahead(file_of(disk, address)->fd, offset_of(address), bytes);
}

/* Removes the listed holes that touch this one, and adds them to it. Returns where it belongs. */
static size_t join_holes(struct psi_file *file, struct hole *hole)
{
	struct hole *const holes = file->holes.data;
	size_t at = 0;

	for (size_t end = file->hole_count; at < end;) {
		const size_t middle = (at + end) / 2;

		if (holes[middle].end < hole->start)
			at = middle + 1;
		else
			end = middle;
	}
	while (at < file->hole_count && holes[at].start <= hole->end) {
		/* An overlap would mean that an extent was freed twice. */
		PSI_ASSERT(holes[at].end == hole->start || holes[at].start == hole->end);
		hole->start = holes[at].start < hole->start ? holes[at].start : hole->start;
		hole->end = holes[at].end > hole->end ? holes[at].end : hole->end;
		hole->held += holes[at].held;
		remove_hole(file, &holes[at]);
	}
	return at;
}

/* If the list cannot grow, the hole is forgotten. That wastes room, but is no error. */
static void add_hole(const struct psi_disk *disk, struct psi_file *file, struct hole hole,
		     size_t at)
{
	if (file->hole_count == HOLES_MAX ||
	    psi_buffer_extend(&file->holes, disk->allocator, file->hole_count * sizeof hole,
			      (file->hole_count + 1) * sizeof hole))
		return;

	struct hole *const entry = (struct hole *)file->holes.data + at;

	memmove(entry + 1, entry, (file->hole_count++ - at) * sizeof hole);
	*entry = hole;
}

void psi_disk_give(struct psi_disk *disk, uint64_t address, size_t bytes)
{
	struct psi_file *const file = file_of(disk, address);
	struct hole hole = { offset_of(address), offset_of(address) + bytes, bytes };

	pthread_mutex_lock(&disk->lock);
	PSI_ASSERT(bytes <= file->bytes && hole.end <= file->end);
	file->bytes -= bytes;

	size_t at = join_holes(file, &hole);

	/* Punching without the lock is safe: the hole is not listed, so nobody can write there. */
	if (hole.held >= GIVEN_MIN_BYTES || file->hole_count == HOLES_MAX) {
		pthread_mutex_unlock(&disk->lock);
		if (disk->maker == getpid())
			psi_punch_hole(file->fd, hole.start, hole.end - hole.start);
		pthread_mutex_lock(&disk->lock);
		hole.held = 0;
		at = join_holes(file, &hole);
	}
	add_hole(disk, file, hole, at);
	pthread_mutex_unlock(&disk->lock);
}

int psi_disk_damaged(const struct psi_disk *disk, uint64_t address)
{
	return psi_fail(-EIO, "the temporary file in %s is damaged: a checksum is wrong",
			file_of(disk, address)->directory);
}
