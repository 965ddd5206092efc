/*
 * The outbox holds the rows that a rank has to send. They are one run. A merge reads a run once
 * from its start, but the search for cuts needs single rows at any position, and the rounds read
 * several stretches at once. So the outbox lists all the run's segments in memory, with the
 * position of each one's first row. Finding a row then takes one index and one block.
 *
 * What one rank sends another in a round is a parcel:
 *
 *	parcel:  | packet | packet | ...
 *	packet:  | rows | text bytes | block bytes | the rows, as coding.h encodes them |
 *
 * The first three are numbers of coding.h. Encoding rows again would be wasted work, so a whole
 * block travels as it is, after a packet with its fence. "Block bytes" is then its length, and the
 * receiver may store it without decoding. In any other packet that number is 0.
 *
 * Threads may use the outbox at once, each with its own bench. A segment that spans a cut may be
 * read by several of them, so it is freed only with the outbox.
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
/* Points *row at the row at a position. It is valid until the bench is used again. */
int psi_outbox_row(const struct psi_outbox *outbox, struct psi_bench *bench, uint64_t position,
		   const unsigned char **row);
/*
 * Adds those of a segment's rows whose positions are from first up to end to the parcel. If that is
 * all of them, the segment is freed, and cannot be read again.
 */
int psi_outbox_pack(const struct psi_outbox *outbox, struct psi_bench *bench, size_t segment,
		    uint64_t first, uint64_t end, struct psi_parcel *parcel);

/* Whether a segment is on disk, and all its rows lie from first up to end. */
bool psi_outbox_can_hand_over(const struct psi_outbox *outbox, size_t segment, uint64_t first,
			      uint64_t end);
/* Gives such a segment to the bench's writer, and reads only its index. */
int psi_outbox_hand_over(const struct psi_outbox *outbox, struct psi_bench *bench, size_t segment);

/*
 * Adds rows to a parcel as one packet. A packet of one row shares no prefix, so it can be decoded
 * without copying its texts.
 */
int psi_parcel_add(struct psi_parcel *parcel, const struct psi_layout *layout,
		   const struct psi_view *view);

/* Reads the numbers at the start of a packet. */
static inline struct psi_coded_rows psi_packet_at(const unsigned char *at)
{
	struct psi_coded_rows packet = { psi_get_number(&at) };

	packet.text_bytes = psi_get_number(&at);
	packet.bytes = psi_get_number(&at);
	packet.data = at;
	return packet;
}

#endif
