/* Writes and checks frames. The peer may still write to the buffer, so a header is read once. */
#include "protocol/frame.h"

#include "os/error.h"

#include <errno.h>

enum { TYPE_AT = 4, FLAGS_AT = 5, BYTES_AT = 8, VALUE_AT = 16 };
enum { FIRST = 1, LAST = 2 };

static const unsigned char magic[4] = { 'P', 'S', 'R', 'T' };

int psi_frame_send(struct psi_link *link, struct psi_frame frame)
{
	unsigned char *const header = link->base.buffer;

	memset(header, 0, PSI_FRAME_HEADER);
	memcpy(header, magic, sizeof magic);
	header[TYPE_AT] = (unsigned char)frame.type;
	header[FLAGS_AT] = (frame.first ? FIRST : 0) | (frame.last ? LAST : 0);
	psi_store32(header + BYTES_AT, psi_little32((uint32_t)frame.bytes));
	psi_store64(header + VALUE_AT, psi_little64(frame.value));
	psi_frame_payload(link)[frame.bytes] = '\n';
	psi_link_restart_timeout(link);
	return link->transport->send(&link->base, frame.bytes + PSI_FRAME_OVERHEAD);
}

static int fill_to(struct psi_link *link, size_t *filled, size_t wanted)
{
	int err = 0;

	while (*filled < wanted && !err) {
		psi_link_restart_timeout(link);
		err = link->transport->receive(&link->base, filled);
	}
	return err;
}

int psi_frame_receive(struct psi_link *link, struct psi_frame *frame)
{
	unsigned char header[PSI_FRAME_HEADER];
	size_t filled = 0;
	int err = fill_to(link, &filled, PSI_FRAME_HEADER);

	if (err)
		return err;
	memcpy(header, link->base.buffer, sizeof header);
	*frame = (struct psi_frame){ .type = (enum psi_frame_type)header[TYPE_AT],
				     .first = header[FLAGS_AT] & FIRST,
				     .last = header[FLAGS_AT] & LAST,
				     .bytes = psi_little32(psi_load32(header + BYTES_AT)),
				     .value = psi_little64(psi_load64(header + VALUE_AT)) };
	if (memcmp(header, magic, sizeof magic) != 0)
		return psi_fail(-EPROTO, "the peer sent something that is no frame");
	if (frame->bytes > link->io_bytes)
		return psi_fail(-EPROTO,
				"the peer sent a frame of %zu bytes, over the limit of %zu",
				frame->bytes, link->io_bytes);
	err = fill_to(link, &filled, frame->bytes + PSI_FRAME_OVERHEAD);
	if (!err && (filled != frame->bytes + PSI_FRAME_OVERHEAD ||
		     psi_frame_payload(link)[frame->bytes] != '\n'))
		return psi_fail(-EPROTO, "the peer sent a frame that does not end where it says");
	return err;
}

int psi_frame_expect(struct psi_link *link, enum psi_frame_type type, struct psi_frame *frame)
{
	const int err = psi_frame_receive(link, frame);

	if (!err && frame->type != type)
		return psi_fail(-EPROTO, "the peer sent a frame of type %d in place of %d",
				(int)frame->type, (int)type);
	return err;
}

int psi_frame_send_part(struct psi_link *link, struct psi_frame frame)
{
	const int err = psi_frame_send(link, frame);

	return err || frame.last ? err : psi_frame_expect(link, PSI_FRAME_NEXT, &frame);
}
