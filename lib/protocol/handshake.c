/* Both sides of the handshake. Lines are read a byte at a time, since frames may follow them. */
#include "protocol/handshake.h"

#include "os/error.h"
#include "protocol/frame.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define VERSION "1"
#define WORKER_WORD "psort-worker "
#define DRIVER_WORD "psort-driver "

enum { LINE_SIZE = PSORT_TICKET_SIZE + 128, QUOTE_SIZE = 120, EMPTY_LINES_MAX = 8 };

/* Leaves in line what there was, even on failure. A line that does not fit is cut. */
static int read_line(struct psi_link *link, char *line, size_t size)
{
	size_t length = 0;
	int err = 0;

	while (length < size - 1 && !(err = psi_link_read_exactly(link, line + length, 1)) &&
	       line[length] != '\n')
		length++;
	line[length] = '\0';
	return err;
}

static int read_greeting(struct psi_link *link)
{
	char line[QUOTE_SIZE];
	const int err = read_line(link, line, sizeof line);

	if (err && (err == -ECANCELED || strncmp(WORKER_WORD VERSION, line, strlen(line)) == 0))
		return err == -EPIPE ?
			       psi_fail(err, "it ended without greeting as a psort worker") :
			       err;
	if (strcmp(line, WORKER_WORD VERSION) == 0)
		return 0;
	if (strcmp(line, WORKER_WORD VERSION "\r") == 0)
		return psi_fail(-EPROTO, "a terminal alters its output; give ssh the option -T");
	if (strncmp(line, WORKER_WORD, strlen(WORKER_WORD)) == 0)
		return psi_fail(-EPROTO, "it speaks protocol version %s, and this library " VERSION,
				line + strlen(WORKER_WORD));
	/* A program that echoes must not put the ticket into a message. */
	if (strncmp(line, DRIVER_WORD, strlen(DRIVER_WORD)) == 0)
		return psi_fail(-EPROTO, "it echoes its input, and is no psort worker");
	/* A banner often opens with empty lines, which would show nothing. */
	for (int i = 0; i < EMPTY_LINES_MAX && !line[0] && !read_line(link, line, sizeof line); i++)
		continue;
	return psi_fail(
		-EPROTO,
		"it printed \"%s\" in place of a greeting: it is no psort worker, or a login "
		"script or banner writes to stdout",
		line);
}

int psi_handshake_lead(struct psi_link *link, bool gives_fd)
{
	struct psort_link *const base = &link->base;
	char line[LINE_SIZE];

	base->ticket[sizeof base->ticket - 1] = '\0';
	if (strchr(base->ticket, '\n'))
		return psi_fail(-EINVAL, "the %s transport's ticket is not one line",
				link->transport->name);
	snprintf(line, sizeof line, DRIVER_WORD VERSION " %s %zu %ld %d %d %s\n",
		 link->transport->name, link->io_bytes, link->outlives_thread ? 0 : (long)getpid(),
		 base->is_remote, gives_fd, base->ticket);
	psi_link_restart_timeout(link);

	int err = psort_link_write(base, base->output_fd, line, strlen(line));

	/* If it has ended already, what it printed says more. */
	if (!err || err == -EPIPE)
		err = read_greeting(link);
	if (!err)
		err = psi_link_connect(link);
	return err ? err : psi_frame_send_part(link, (struct psi_frame){ .type = PSI_FRAME_PING });
}

static bool next_number(char **rest, unsigned long most, unsigned long *number)
{
	const char *const word = strsep(rest, " ");
	char *end;

	if (!word)
		return false;
	*number = strtoul(word, &end, 10);
	return end > word && !*end && *number <= most;
}

int psi_handshake_follow(struct psi_link *link, int input_fd, int output_fd,
			 struct psi_hello *hello)
{
	static const char greeting[] = WORKER_WORD VERSION "\n",
			  opening[] = DRIVER_WORD VERSION " ";
	unsigned long io_bytes, pid, remote, gives_fd;
	char line[LINE_SIZE];

	psi_link_init(link, 0, PSI_TIMEOUT_DEFAULT_MS);
	link->base.is_worker = true;
	link->base.input_fd = input_fd;
	link->base.output_fd = output_fd;

	int err = psort_link_write(&link->base, output_fd, greeting, strlen(greeting));

	if (!err)
		err = read_line(link, line, sizeof line);
	if (err)
		return err;
	if (strncmp(line, opening, strlen(opening)) != 0)
		return psi_fail(-EPROTO,
				"stdin is no libpsort driver of protocol version " VERSION);

	char *rest = line + strlen(opening);
	const char *const name = strsep(&rest, " ");

	if (strlen(name) >= sizeof hello->transport ||
	    !next_number(&rest, PSI_IO_BYTES_MAX, &io_bytes) || !io_bytes ||
	    !next_number(&rest, INT_MAX, &pid) || !next_number(&rest, 1, &remote) ||
	    !next_number(&rest, 1, &gives_fd) || !rest || strlen(rest) >= sizeof link->base.ticket)
		return psi_fail(-EPROTO, "the driver's first line is malformed");
	memcpy(hello->transport, name, strlen(name) + 1);
	hello->driver_pid = (pid_t)pid;
	hello->gives_fd = gives_fd;
	memcpy(link->base.ticket, rest, strlen(rest) + 1);
	link->base.is_remote = remote;
	link->base.capacity = io_bytes + PSI_FRAME_OVERHEAD;
	link->io_bytes = io_bytes;
	link->timeout_ms = PSI_NEVER;
	return 0;
}
