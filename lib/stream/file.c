/* Writes and reads runs of bytes, and lets no damaged frame through. */
#include "stream/file.h"

#include "os/error.h"
#include "os/file.h"
#include "os/system.h"

#include <errno.h>
#include <unistd.h>

enum { HEAD_BYTES = sizeof(struct psi_extent_head), SUM_LANES = 8 };

/* One to one in either argument. */
static inline uint64_t mix(uint64_t sum, uint64_t word)
{
	sum = (sum ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return sum << 29 | sum >> 35;
}

/* In a sum, one flipped bit can undo another, but only at another place, which parity shows. */
static uint64_t checksum(uint64_t seed, const unsigned char *data, size_t bytes)
{
	uint64_t sums[SUM_LANES] = { 1, 2, 3, 4, 5, 6, 7, 8 }, parity = 0, last = 0;
	size_t at = 0;

	for (; at + sizeof sums <= bytes; at += sizeof sums) {
#pragma GCC unroll 8
		for (size_t i = 0; i < SUM_LANES; i++) {
			sums[i] = mix(sums[i], psi_load64(data + at + 8 * i));
			parity ^= psi_load64(data + at + 8 * i);
		}
	}
	for (size_t i = 0; i < SUM_LANES; i++)
		seed = psi_scramble(seed ^ sums[i]);
	for (; at + 8 <= bytes; at += 8)
		seed = psi_scramble(seed ^ psi_load64(data + at));
	memcpy(&last, data + at, bytes - at);
	return psi_scramble(seed ^ last) ^ parity;
}

static uint64_t head_sum(uint64_t seed, const struct psi_extent_head *head)
{
	return checksum(seed, (const unsigned char *)head,
			offsetof(struct psi_extent_head, own_sum));
}

/* Where a frame starts in its extent. The head takes part of the first. */
static size_t frame_start(const struct psi_file *file, size_t frame)
{
	return frame ? frame * (file->extent_bytes / PSI_FRAMES) : HEAD_BYTES;
}

/* Of a frame in an extent that ends after so many bytes. */
static size_t frame_bytes(const struct psi_file *file, size_t frame, size_t end)
{
	return psi_min(end, frame_start(file, frame + 1)) - frame_start(file, frame);
}

/* /var/tmp comes first, since /tmp is often held in memory. */
static int make_file(struct psi_file *file)
{
	file->maker = getpid();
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

static uint64_t take_extent(struct psi_file *file)
{
	const size_t spent = psi_min(file->spent_count, file->spent_room);

	if (!spent)
		return file->extents++;
	file->spent_count = spent - 1;
	return file->spent[spent - 1];
}

struct psi_chain psi_write_begin(struct psi_file *file, struct psi_writer *writer)
{
	writer->chain = (struct psi_chain){ take_extent(file), psi_scramble(file->runs++) };
	writer->at = writer->extent + HEAD_BYTES;
	writer->end = writer->extent + file->extent_bytes;
	return writer->chain;
}

static int in_child(void)
{
	return psi_fail(-ECHILD, "the stream belongs to the parent of this process");
}

static int write_extent(struct psi_file *file, struct psi_writer *writer, uint64_t next)
{
	const size_t bytes = (size_t)(writer->at - writer->extent);
	const struct psi_chain chain = writer->chain;
	struct psi_extent_head head = { .next = next };
	const int err = file->fd < 0 ? make_file(file) : 0;

	if (err)
		return err;
	if (file->maker != getpid())
		return in_child();
	for (size_t i = 0; i < PSI_FRAMES && frame_start(file, i) < bytes; i++)
		head.sums[i] = checksum(chain.seed, writer->extent + frame_start(file, i),
					frame_bytes(file, i, bytes));
	head.own_sum = head_sum(chain.seed, &head);
	memcpy(writer->extent, &head, sizeof head);
	if (psi_write_at(file->fd, writer->extent, bytes, chain.extent * file->extent_bytes) < 0)
		return psi_fail_errno("cannot write the temporary file in %s", file->directory);
	writer->chain = (struct psi_chain){ next, chain.seed + 1 };
	writer->at = writer->extent + HEAD_BYTES;
	return 0;
}

int psi_write(struct psi_file *file, struct psi_writer *writer, const void *data, size_t bytes)
{
	for (size_t done = 0, part; done < bytes; done += part) {
		const int err = writer->at == writer->end ?
					write_extent(file, writer, take_extent(file)) :
					0;

		if (err)
			return err;
		part = psi_min(bytes - done, (size_t)(writer->end - writer->at));
		memcpy(writer->at, (const unsigned char *)data + done, part);
		writer->at += part;
	}
	return 0;
}

int psi_write_end(struct psi_file *file, struct psi_writer *writer)
{
	return write_extent(file, writer, 0);
}

static int damaged(const struct psi_file *file)
{
	return psi_fail(-EIO, "the temporary file in %s is damaged: a checksum is wrong",
			file->directory);
}

static int read_part(const struct psi_file *file, const struct psi_reader *reader, void *to,
		     size_t start, size_t bytes)
{
	if (psi_read_at(file->fd, to, bytes, reader->chain.extent * file->extent_bytes + start) ==
	    0)
		return 0;
	if (errno == PSI_FILE_ENDED)
		errno = EIO;
	return psi_fail_errno("cannot read the temporary file in %s", file->directory);
}

static int read_head(const struct psi_file *file, struct psi_reader *reader)
{
	const int err = file->maker == getpid() ?
				read_part(file, reader, &reader->head, 0, HEAD_BYTES) :
				in_child();

	if (err)
		return err;
	if (reader->head.own_sum != head_sum(reader->chain.seed, &reader->head))
		return damaged(file);
	if (reader->bytes_left > file->extent_bytes)
		psi_read_ahead(file->fd, reader->head.next * file->extent_bytes,
			       file->extent_bytes);
	return 0;
}

static void leave_extent(struct psi_file *file, struct psi_reader *reader)
{
	const size_t place = file->spent_count++;

	if (place < file->spent_room)
		file->spent[place] = reader->chain.extent;
	reader->chain = (struct psi_chain){ reader->head.next, reader->chain.seed + 1 };
	reader->frame = 0;
}

int psi_read(struct psi_file *file, struct psi_reader *reader, unsigned char *to, size_t room,
	     size_t *filled)
{
	const size_t frame = file->extent_bytes / PSI_FRAMES;

	while (reader->bytes_left && (room >= frame || room >= reader->bytes_left)) {
		const size_t start = frame_start(file, reader->frame);
		const size_t reach = room >= reader->bytes_left ?
					     start + (size_t)reader->bytes_left :
					     (start + room) / frame * frame;
		const size_t end = psi_min(reach, file->extent_bytes), bytes = end - start;
		int err = reader->frame ? 0 : read_head(file, reader);

		if (!err)
			err = read_part(file, reader, to, start, bytes);
		if (err)
			return err;
		for (size_t *const i = &reader->frame; frame_start(file, *i) < end; ++*i)
			if (reader->head.sums[*i] != checksum(reader->chain.seed,
							      to + frame_start(file, *i) - start,
							      frame_bytes(file, *i, end)))
				return damaged(file);
		to += bytes;
		room -= bytes;
		*filled += bytes;
		reader->bytes_left -= bytes;
		if (reader->frame == PSI_FRAMES || !reader->bytes_left)
			leave_extent(file, reader);
	}
	return 0;
}
