/*
 * Frames. Each message is one: a header of 32 bytes, up to io_bytes of payload, and a newline,
 * without which srun would hold it back. docs/protocol.md gives the bytes.
 */
#ifndef PSI_PROTOCOL_FRAME_H
#define PSI_PROTOCOL_FRAME_H

#include "protocol/link.h"

/* The most key bytes of one row that can travel. */
enum { PSI_KEY_BYTES_MAX = 1 << 30 };

enum psi_frame_type {
	PSI_FRAME_PING = 1,	/* driver: answer PSI_FRAME_NEXT */
	PSI_FRAME_BUFFER_CHUNK, /* driver: part of a chunk; value is its number of rows */
	PSI_FRAME_STRING_CHUNK,
	PSI_FRAME_IDS,	/* worker: part of the reply; value is the sort's time in ns */
	PSI_FRAME_NEXT, /* either: go on */
	PSI_FRAME_GOODBYE
};

struct psi_frame {
	enum psi_frame_type type;
	bool first; /* of its chunk or reply */
	bool last;
	size_t bytes; /* of payload */
	uint64_t value;
};

static inline unsigned char *psi_frame_payload(const struct psi_link *link)
{
	return (unsigned char *)link->base.buffer + PSI_FRAME_HEADER;
}

/* Sends the payload that is in place. */
int psi_frame_send(struct psi_link *link, struct psi_frame frame);
int psi_frame_receive(struct psi_link *link, struct psi_frame *frame);
/* The same, refusing any other type. */
int psi_frame_expect(struct psi_link *link, enum psi_frame_type type, struct psi_frame *frame);
/* Sends a frame and, unless it is a last one, waits for the peer's PSI_FRAME_NEXT. */
int psi_frame_send_part(struct psi_link *link, struct psi_frame frame);

#endif
