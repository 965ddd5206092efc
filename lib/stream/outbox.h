/*
 * The rows that a rank has to send. They are one run, which unlike any other can be read at any
 * position, and from several threads.
 *
 * A parcel is packets, one after another. A packet is a number of rows, the number of bytes of
 * their texts, their length if they are a whole block or else 0, and then the rows as coding.h has
 * them. So most blocks travel as they are stored, and can be stored as they arrive.
 */
#ifndef PSI_STREAM_OUTBOX_H
#define PSI_STREAM_OUTBOX_H

#include "stream/bench.h"

struct psi_listed_segment;

/* Starts zeroed, and always needs freeing. */
struct psi_outbox {
	struct psi_store *store;
	struct psi_listed_segment *segments;
	size_t segment_count;
	struct psi_measures measures;
};

/* Starts zeroed. */
struct psi_parcel {
	struct psi_buffer memory;
	size_t bytes;
};

/* Takes all the run's parts. run may be NULL. */
int psi_outbox_init(struct psi_outbox *outbox, struct psi_store *store, struct psi_run *run);
void psi_outbox_free(struct psi_outbox *outbox);

/* The segment that holds the row at a position. */
size_t psi_outbox_segment_of(const struct psi_outbox *outbox, uint64_t position);
/* Finds one row. It holds until the bench is used again. */
int psi_outbox_row(const struct psi_outbox *outbox, struct psi_bench *bench, uint64_t position,
		   const unsigned char **row);
/*
 * Adds a segment's rows from first up to end to the parcel. If those are all its rows, it gives up
 * the segment's room, and they cannot be read again.
 */
int psi_outbox_pack(const struct psi_outbox *outbox, struct psi_bench *bench, size_t segment,
		    uint64_t first, uint64_t end, struct psi_parcel *parcel);

/* Whether a segment is on disk, and all its rows lie from first up to end. */
bool psi_outbox_can_hand_over(const struct psi_outbox *outbox, size_t segment, uint64_t first,
			      uint64_t end);
/* Gives such a segment to the bench's writer, and reads only its index. */
int psi_outbox_hand_over(const struct psi_outbox *outbox, struct psi_bench *bench, size_t segment);

/* Adds rows to a parcel as one packet. A packet of one row can be decoded without copying its
 * texts. */
int psi_parcel_add(struct psi_parcel *parcel, const struct psi_layout *layout,
		   const struct psi_view *view);

static inline struct psi_coded_rows psi_packet_at(const unsigned char *at)
{
	struct psi_coded_rows packet = { psi_get_number(&at) };

	packet.text_bytes = psi_get_number(&at);
	packet.bytes = psi_get_number(&at);
	packet.data = at;
	return packet;
}

#endif
