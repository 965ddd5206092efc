/* The worker's loop. Its memory grows with the bytes that arrive, never with a stated length. */
#include "os/error.h"
#include "protocol/frame.h"
#include "sort/chunk.h"
#include "worker/worker.h"

#include <errno.h>

/* A chunk over the driver's usual limit has two rows, in which every byte may be escaped. */
#define CHUNK_BYTES_MAX (4 * (uint64_t)PSI_KEY_BYTES_MAX + 64)

/* What long keys made larger than this is given back after their chunk. */
enum { KEPT_BYTES_MAX = 6 << 20 };

struct worker {
	struct psi_link *link;
	struct psi_worker_memory memory;
	size_t input_bytes;
};

static int reply(struct psi_link *link, const unsigned char *ids, size_t bytes, uint64_t sort_ns)
{
	struct psi_frame frame = { .type = PSI_FRAME_IDS, .first = true, .value = sort_ns };
	int err = 0;

	for (; !frame.last && !err; frame.first = false) {
		frame.bytes = psi_min(bytes, link->io_bytes);
		frame.last = frame.bytes == bytes;
		memcpy(psi_frame_payload(link), ids, frame.bytes);
		err = psi_frame_send_part(link, frame);
		ids += frame.bytes;
		bytes -= frame.bytes;
	}
	return err;
}

static int sort_and_reply(struct worker *worker, const struct psi_frame *frame,
			  struct psort_slice chunk)
{
	struct psi_worker_memory *const memory = &worker->memory;
	const uint64_t start_ns = psi_now_ns();
	const unsigned char *ids;

	if (frame->value > PSI_CHUNK_MAX_ROWS || frame->value > chunk.length)
		return psi_fail(-EPROTO, "the chunk states more rows than it can have");

	const int err = psi_worker_sort(
		memory,
		frame->type == PSI_FRAME_BUFFER_CHUNK ? psort_codec_buffer() : psort_codec_string(),
		chunk, (size_t)frame->value, &ids);

	worker->input_bytes = 0;
	if (memory->input.size > KEPT_BYTES_MAX)
		psi_buffer_free(&memory->input);
	if (memory->keys.size > KEPT_BYTES_MAX)
		psi_buffer_free(&memory->keys);
	return err ? err :
		     reply(worker->link, ids, 4 * (size_t)frame->value, psi_now_ns() - start_ns);
}

static int take_part(struct worker *worker, const struct psi_frame *frame)
{
	const unsigned char *const payload = psi_frame_payload(worker->link);
	struct psi_buffer *const input = &worker->memory.input;

	if (frame->first && frame->last)
		return sort_and_reply(worker, frame, (struct psort_slice){ payload, frame->bytes });
	if (frame->first) /* a cancelled job may have left a chunk unfinished */
		worker->input_bytes = 0;
	if (frame->bytes > CHUNK_BYTES_MAX - worker->input_bytes)
		return psi_fail(-EPROTO, "the chunk is larger than any driver sends");

	const int err = psi_buffer_extend(input, NULL, worker->input_bytes,
					  worker->input_bytes + frame->bytes);

	if (err)
		return err;
	memcpy((unsigned char *)input->data + worker->input_bytes, payload, frame->bytes);
	worker->input_bytes += frame->bytes;
	if (frame->last)
		return sort_and_reply(worker, frame,
				      (struct psort_slice){ input->data, worker->input_bytes });
	return psi_frame_send(worker->link, (struct psi_frame){ .type = PSI_FRAME_NEXT });
}

int psi_worker_serve(struct psi_link *link)
{
	struct worker worker = { .link = link };
	struct psi_frame frame;
	int err;

	while (!(err = psi_frame_receive(link, &frame)) && frame.type != PSI_FRAME_GOODBYE) {
		if (frame.type == PSI_FRAME_PING)
			err = psi_frame_send(link, (struct psi_frame){ .type = PSI_FRAME_NEXT });
		else if (frame.type == PSI_FRAME_BUFFER_CHUNK ||
			 frame.type == PSI_FRAME_STRING_CHUNK)
			err = take_part(&worker, &frame);
		else
			err = psi_fail(-EPROTO, "the driver sent a frame of type %d",
				       (int)frame.type);
		if (err)
			break;
	}
	psi_buffer_free(&worker.memory.input);
	psi_buffer_free(&worker.memory.items);
	psi_buffer_free(&worker.memory.keys);
	psi_buffer_free(&worker.memory.words);
	return err;
}
