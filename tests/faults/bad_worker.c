/* bad-worker TRANSPORT FAULT TIMES: our worker, on a transport that spoils its replies. */
#include "faults/bad_worker.h"

#include "protocol/frame.h"

#include <psort/psort.h>

#include <errno.h>
#include <poll.h>
#include <signal.h>

enum { TYPE_AT = 4, BYTES_AT = 8, VALUE_AT = 16, ID = 4 };

static const char *fault;
static long times;
static const struct psort_transport *real;

static bool is(const char *name)
{
	return strcmp(fault, name) == 0;
}

static size_t resize(unsigned char *frame, size_t id_bytes)
{
	psi_store32(frame + BYTES_AT, psi_little32((uint32_t)id_bytes));
	frame[PSI_FRAME_HEADER + id_bytes] = '\n';
	return id_bytes + PSI_FRAME_OVERHEAD;
}

/* Returns the new size of the frame. */
static size_t spoil(unsigned char *frame, size_t bytes)
{
	unsigned char *const ids = frame + PSI_FRAME_HEADER;
	const uint32_t first = psi_load32(ids);

	if (is("swap") || is("repeat"))
		memcpy(ids, ids + ID, ID);
	if (is("swap"))
		psi_store32(ids + ID, first);
	if (is("outside"))
		psi_store32(ids, psi_little32((uint32_t)(bytes - PSI_FRAME_OVERHEAD) / ID));
	if (is("oversized"))
		psi_store32(frame + BYTES_AT, UINT32_MAX);
	if (is("garbage"))
		memset(frame, 'x', bytes);
	if (is("type"))
		frame[TYPE_AT] = PSI_FRAME_PING;
	if (is("unended"))
		frame[bytes - 1] = 'x';
	if (is("time"))
		psi_store64(frame + VALUE_AT, UINT64_MAX);
	if (is("short"))
		return resize(frame, bytes - PSI_FRAME_OVERHEAD - ID);
	return is("long") ? resize(frame, bytes - PSI_FRAME_OVERHEAD + ID) : bytes;
}

static void stall_or_end(void)
{
	if (is("kill") || is("stop"))
		raise(is("kill") ? SIGKILL : SIGSTOP);
	while (is("silent"))
		pause();
	while (is("babble"))
		fputs("still here\n", stderr);
	for (int i = 0; is("chatter") && i < 2000; i++)
		fprintf(stderr, "%0200d\n", i);
}

static int send_badly(struct psort_link *link, size_t bytes)
{
	unsigned char *const frame = link->buffer;

	if (frame[TYPE_AT] != PSI_FRAME_IDS || tally_add(REPLIES) > times)
		return real->send(link, bytes);
	stall_or_end();
	if (is("complain"))
		return psort_link_fail(-EIO, "out of \033[1mcheese");
	if (is("half"))
		_exit(real->send(link, bytes / 2));
	if (is("note"))
		return psort_link_notify(link, link->capacity + 1);
	if (is("truncate"))
		return ftruncate(link->fd, 0) ? -errno : psort_link_notify(link, bytes);
	/* On the pipe only: a byte every millisecond. */
	for (size_t i = 0; is("trickle") && i < bytes; i++)
		if (write(link->output_fd, frame + i, 1) != 1 || poll(NULL, 0, 1))
			_exit(1);
	return is("trickle") ? 0 : real->send(link, spoil(frame, bytes));
}

int main(int argc, char **argv)
{
	if (argc < 4)
		return 2;
	fault = argv[2];
	times = strtol(argv[3], NULL, 10);
	real = psort_transport_find(argv[1]);

	struct psort_transport spoilt = *real;

	spoilt.send = send_badly;
	if (psort_worker_run((const struct psort_transport *const[]){ &spoilt, NULL }) == 0)
		return 0;
	fprintf(stderr, "%s\n", psort_last_error());
	return 1;
}
