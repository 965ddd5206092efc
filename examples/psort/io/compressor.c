/*
 * Runs the program once for each page, with -d to undo its work. A page that is short, or that it
 * does not shrink, is stored as it is. The page's first byte says which.
 */
#include "io/compressor.h"

#include "cli/bytes.h"
#include "cli/report.h"
#include "io/program.h"
#include "io/system.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

enum { AS_IT_IS, COMPRESSED };

/* Starting a program for less would cost more than the disk that it saves. */
enum { COMPRESSED_MIN_BYTES = 4 << 10 };

static _Noreturn void fail(const struct program *program)
{
	die("cannot pass a temporary file through %s: %s", program->name, strerror(errno));
}

/* Returns how many bytes the program gave, but stops once they are more than the room. */
static size_t exchange(struct program *program, int from_program, struct span in,
		       unsigned char *out, size_t room)
{
	struct pollfd ends[] = { { from_program, POLLIN, 0 }, { program->pipe_fd, POLLOUT, 0 } };
	size_t used = 0;

	for (ssize_t moved = 1; moved && used <= room;) {
		unsigned char extra;

		if (poll(ends, COUNT(ends), -1) < 0 && errno != EINTR)
			fail(program);
		if (ends[1].revents) {
			const ssize_t put = write(ends[1].fd, in.at, span_length(in));

			in.at += put > 0 ? put : 0;
			if (in.at == in.end || (put < 0 && errno != EAGAIN && errno != EINTR)) {
				close(ends[1].fd);
				program->pipe_fd = ends[1].fd = -1;
			}
		}
		if (!ends[0].revents)
			continue;
		moved = used < room ? read(from_program, out + used, room - used) :
				      read(from_program, &extra, 1);
		if (moved < 0 && errno != EINTR)
			fail(program);
		used += moved > 0 ? (size_t)moved : 0;
	}
	return used;
}

static size_t filter(const char *name, const char *option, struct span in, unsigned char *out,
		     size_t room)
{
	struct program program = { name, "a temporary file", true };
	int ends[2];

	if (open_pipe(ends))
		fail(&program);
	program_start(&program, option, ends[1]);
	close(ends[1]);
	if (fcntl(program.pipe_fd, F_SETFL, O_NONBLOCK))
		fail(&program);

	const size_t used = exchange(&program, ends[0], in, out, room);

	close(ends[0]);
	if (used > room)
		program_stop(&program);
	else
		program_finish(&program);
	return used;
}

ptrdiff_t compressor_pack(void *out, size_t room, const void *in, size_t bytes, void *name)
{
	const struct span page = { in, (const unsigned char *)in + bytes };
	unsigned char *const to = out;
	const size_t used =
		bytes < COMPRESSED_MIN_BYTES ? bytes : filter(name, NULL, page, to + 1, bytes);

	(void)room;
	*to = used < bytes ? COMPRESSED : AS_IT_IS;
	if (*to == AS_IT_IS)
		memcpy(to + 1, in, bytes);
	return (ptrdiff_t)(1 + least(used, bytes));
}

ptrdiff_t compressor_unpack(void *out, size_t room, const void *in, size_t bytes, void *name)
{
	const unsigned char *const from = in;

	if (*from == AS_IT_IS) {
		memcpy(out, from + 1, room);
		return (ptrdiff_t)room;
	}

	const size_t used = filter(name, "-d", (struct span){ from + 1, from + bytes }, out, room);

	if (used != room)
		die("%s -d gave back %s bytes than %s was given", (const char *)name,
		    used < room ? "fewer" : "more", (const char *)name);
	return (ptrdiff_t)used;
}
