/* Reads one rank's part of a text file into rows, and writes rows out as text. */
#include "lines.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LENGTH_BYTES = 2 };

struct part {
	const char *path;
	uint64_t file_bytes;
	uint64_t start, end; /* it has the lines that start in [start, end) */
	char *text;	     /* those lines, each with a newline */
	size_t text_bytes;
	uint64_t count, longest;
	bool too_long; /* the line after them is past the limit */
};

static void fail_errno(struct verdict *verdict, const char *verb, const char *path)
{
	verdict_fail(verdict, -errno, "cannot %s %s: %s", verb, path, strerror(errno));
}

static int find_part(struct part *part, MPI_Comm comm, struct verdict *verdict)
{
	struct stat status = { 0 };
	int rank, ranks;

	MPI_Comm_rank(comm, &rank);
	MPI_Comm_size(comm, &ranks);
	if (stat(part->path, &status) < 0)
		fail_errno(verdict, "read", part->path);
	else if (!S_ISREG(status.st_mode))
		verdict_fail(verdict, -EINVAL, "%s is not a regular file, so ranks cannot share it",
			     part->path);
	part->file_bytes = (uint64_t)status.st_size;
	MPI_Bcast(&part->file_bytes, 1, MPI_UINT64_T, 0, comm);
	if (part->file_bytes != (uint64_t)status.st_size)
		verdict_fail(verdict, -EINVAL, "%s is not the same file on every rank", part->path);

	const uint64_t share = part->file_bytes / (uint64_t)ranks;

	part->start = share * (uint64_t)rank;
	part->end = rank + 1 < ranks ? part->start + share : part->file_bytes;
	return verdict_agree(verdict, comm);
}

/* Returns the line's length, but stops one byte past the limit. */
static size_t read_line(FILE *file, char *line)
{
	size_t length = 0;

	for (int c; length <= LINE_BYTES_MAX && (c = getc_unlocked(file)) != EOF && c != '\n';)
		line[length++] = (char)c;
	return length;
}

/* Returns whether the file ended where its size said, if this part reaches that far. */
static bool scan(struct part *part, FILE *file)
{
	uint64_t at = part->start;

	/* The line that holds the byte before the start is a lower rank's to keep or to refuse. */
	if (at) {
		const size_t length = read_line(file, part->text);

		if (length > LINE_BYTES_MAX)
			return true;
		at += length;
	}
	while (at < part->end && !feof(file) && !ferror(file)) {
		const size_t length = read_line(file, part->text + part->text_bytes);

		part->too_long = length > LINE_BYTES_MAX;
		if (part->too_long)
			return true;
		part->text_bytes += length;
		part->text[part->text_bytes++] = '\n';
		part->count++;
		if (length > part->longest)
			part->longest = length;
		at += length + 1;
	}
	if (at >= part->file_bytes && getc(file) != EOF)
		return false;
	return !feof(file) || (uint64_t)ftello(file) == part->file_bytes;
}

static void read_part(struct part *part, struct verdict *verdict)
{
	part->text = verdict_allocate(verdict, part->end - part->start + LINE_BYTES_MAX + 1, 1);
	if (!part->text)
		return;

	FILE *const file = fopen(part->path, "r");
	const bool placed =
		file && fseeko(file, part->start ? (off_t)part->start - 1 : 0, SEEK_SET) == 0;
	const bool whole = placed && scan(part, file);

	if (!placed || ferror(file))
		fail_errno(verdict, "read", part->path);
	else if (!whole)
		verdict_fail(verdict, -EIO, "%s does not end where its size says: is it changing?",
			     part->path);
	if (file)
		fclose(file);
}

static void fill_rows(const struct lines *lines, const struct part *part)
{
	const char *line = part->text;

	for (size_t i = 0; i < lines->count; i++) {
		const char *const end =
			memchr(line, '\n', (size_t)(part->text + part->text_bytes - line));
		const size_t length = (size_t)(end - line);
		unsigned char *const row = lines->rows + i * lines->row_size;

		memcpy(row, line, length);
		row[lines->row_size - 2] = (unsigned char)(length >> CHAR_BIT);
		row[lines->row_size - 1] = (unsigned char)length;
		line = end + 1;
	}
}

int lines_read(struct lines *lines, const char *path, MPI_Comm comm, struct verdict *verdict)
{
	struct part part = { .path = path };
	uint64_t lines_so_far, longest;

	*lines = (struct lines){ 0 };
	if (find_part(&part, comm, verdict))
		return verdict->error;
	read_part(&part, verdict);
	MPI_Scan(&part.count, &lines_so_far, 1, MPI_UINT64_T, MPI_SUM, comm);
	MPI_Allreduce(&part.longest, &longest, 1, MPI_UINT64_T, MPI_MAX, comm);
	if (part.too_long)
		verdict_fail(verdict, -EMSGSIZE,
			     "%s: line %" PRIu64 " is longer than the limit of %d bytes", path,
			     lines_so_far + 1, LINE_BYTES_MAX);
	if (!verdict_agree(verdict, comm)) {
		lines->count = part.count;
		lines->row_size = longest + LENGTH_BYTES;
		lines->rows = verdict_allocate(verdict, lines->count, lines->row_size);
	}
	if (lines->rows && part.text)
		fill_rows(lines, &part);
	free(part.text);
	return verdict_agree(verdict, comm);
}

/* Returns whether it made the file, which it may have failed to fill. */
static bool write_draft(const struct lines *lines, const char *path, struct verdict *verdict)
{
	FILE *const file = fopen(path, "wx");
	bool good = file;

	for (size_t i = 0; i < lines->count && good; i++) {
		const unsigned char *const row = lines->rows + i * lines->row_size;
		const size_t length =
			(size_t)row[lines->row_size - 2] << CHAR_BIT | row[lines->row_size - 1];

		good = fwrite(row, 1, length, file) == length && putc_unlocked('\n', file) != EOF;
	}
	if (!good)
		fail_errno(verdict, "write", path);
	if (file && fclose(file) != 0)
		fail_errno(verdict, "write", path);
	return file;
}

/* PREFIX.* would take in what a run with more ranks has left, but that is not ours to delete. */
static void warn_of_leftover(const char *prefix, int ranks)
{
	char path[PATH_MAX];

	snprintf(path, sizeof path, "%s.%04d", prefix, ranks);
	if (access(path, F_OK) == 0)
		fprintf(stderr, "psort-mpi: warning: %s and any after it are not from this run\n",
			path);
}

int lines_write(const struct lines *lines, const char *prefix, MPI_Comm comm,
		struct verdict *verdict)
{
	char path[PATH_MAX], draft[PATH_MAX];
	bool has_draft = false;
	int rank, ranks;

	MPI_Comm_rank(comm, &rank);
	MPI_Comm_size(comm, &ranks);
	snprintf(path, sizeof path, "%s.%04d", prefix, rank);
	if (snprintf(draft, sizeof draft, "%s-draft%ld", path, (long)getpid()) >= PATH_MAX)
		verdict_fail(verdict, -ENAMETOOLONG, "the prefix is too long for a path");
	else
		has_draft = write_draft(lines, draft, verdict);
	if (!verdict_agree(verdict, comm) && rename(draft, path) < 0)
		fail_errno(verdict, "write", path);
	if (verdict->error && has_draft)
		unlink(draft);
	if (!verdict_agree(verdict, comm) && rank == 0)
		warn_of_leftover(prefix, ranks);
	return verdict->error;
}
