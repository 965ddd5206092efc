/*
 * The worker's loop answers each sound chunk with the model's order, and ends at the first frame
 * that is not sound. Input: io_bytes less 1, then frames in short form. The flag 4 makes a frame
 * state the true number of rows.
 */
#include "worker/worker.h"
#include "fuzz/model.h"

#include <errno.h>

enum { TRUE_COUNT = 4 };

enum due { NOTHING, NEXT, IDS, REFUSAL, GOODBYE };

static struct model model;

static struct {
	struct psort_slice input;
	enum due due; /* from the worker */
	size_t chunk_bytes;
	size_t id_bytes; /* that have come */
} peer;

static uint8_t chunk[INPUT_MAX], right_ids[4 * INPUT_MAX];

static enum due add_to_chunk(struct psi_frame *frame, const uint8_t *payload, uint8_t flags)
{
	const bool string = frame->type == PSI_FRAME_STRING_CHUNK;

	if (frame->first)
		peer.chunk_bytes = 0;
	memcpy(chunk + peer.chunk_bytes, payload, frame->bytes);
	peer.chunk_bytes += frame->bytes;
	if (!frame->last)
		return NEXT;
	model_decode(&model, string, (struct psort_slice){ chunk, peer.chunk_bytes }, SIZE_MAX);
	peer.chunk_bytes = peer.id_bytes = 0;
	if (flags & TRUE_COUNT)
		frame->value = model.count;
	if (model.error || model.met_eot != string || model.unread_bytes ||
	    model.count != frame->value)
		return REFUSAL;
	model_sort(model.items, model.count, right_ids);
	return IDS;
}

static int give_frame(struct psort_link *link, size_t *filled)
{
	struct psi_frame frame = { .type = PSI_FRAME_NEXT };

	if (peer.due != IDS) {
		require(peer.due == NOTHING);
		if (!peer.input.length)
			return psort_link_fail(-EPIPE, "the input ended");

		const uint8_t flags = take_frame(&peer.input, link, &frame);

		if (frame.type == PSI_FRAME_BUFFER_CHUNK || frame.type == PSI_FRAME_STRING_CHUNK)
			peer.due = add_to_chunk(&frame, (uint8_t *)link->buffer + PSI_FRAME_HEADER,
						flags);
		else if (frame.type == PSI_FRAME_PING)
			peer.due = NEXT;
		else
			peer.due = frame.type == PSI_FRAME_GOODBYE ? GOODBYE : REFUSAL;
	}
	*filled = wrap_frame(link, frame);
	return 0;
}

static int check_answer(struct psort_link *link, size_t bytes)
{
	const struct psi_frame frame = peek_frame(link->buffer);

	require(bytes <= link->capacity && bytes == frame.bytes + PSI_FRAME_OVERHEAD);
	if (peer.due == NEXT) {
		require(frame.type == PSI_FRAME_NEXT && !frame.bytes);
		peer.due = NOTHING;
		return 0;
	}
	require(peer.due == IDS && frame.type == PSI_FRAME_IDS && frame.first == !peer.id_bytes);
	require(frame.bytes <= 4 * model.count - peer.id_bytes);
	require(memcmp((uint8_t *)link->buffer + PSI_FRAME_HEADER, right_ids + peer.id_bytes,
		       frame.bytes) == 0);
	peer.id_bytes += frame.bytes;
	require(frame.last == (peer.id_bytes == 4 * model.count));
	peer.due = frame.last ? NOTHING : IDS;
	return 0;
}

void fuzz(struct psort_slice input)
{
	static const struct psort_transport transport = { .send = check_answer,
							  .receive = give_frame };
	struct psi_link link;

	open_link(&link, (size_t)take_byte(&input) + 1, &transport);
	memset(&peer, 0, sizeof peer);
	peer.input = input;

	const int err = psi_worker_serve(&link);

	if (peer.due == REFUSAL)
		require(err == -EPROTO || err == -EBADMSG || err == -EINVAL);
	else
		require(peer.due == GOODBYE ? !err : peer.due == NOTHING && err == -EPIPE);
	free(link.base.buffer);
}
