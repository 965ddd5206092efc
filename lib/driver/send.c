/* Encodes a chunk's ids and key bytes straight into the link's messages. */
#include "codec/codec.h"
#include "driver/crew.h"
#include "protocol/frame.h"

#include <errno.h>

struct sender {
	const struct psi_exchange *exchange;
	struct psi_link *link;
	struct psi_frame frame; /* the one being filled */
	uint64_t start_ns;
};

static unsigned char *free_space(const struct sender *sender, size_t *room)
{
	*room = sender->link->io_bytes - sender->frame.bytes;
	return psi_frame_payload(sender->link) + sender->frame.bytes;
}

static void report(struct sender *sender, enum psort_phase phase)
{
	struct psi_sort *const sort = sender->exchange->sort;

	psi_report(sort, psi_exchange_event(sender->exchange, phase, sender->frame.bytes,
					    sender->start_ns));
	sender->start_ns = psi_event_clock(sort);
}

static int flush(struct sender *sender, bool last)
{
	if (psi_stopped(sender->exchange->sort))
		return PSI_SEND_STOPPED;
	report(sender, PSORT_PHASE_ENCODE);
	sender->frame.last = last;

	const int err = psi_frame_send_part(sender->link, sender->frame);

	if (!err)
		report(sender, PSORT_PHASE_SEND);
	sender->frame.first = false;
	sender->frame.bytes = 0;
	return err;
}

/* Appends bytes, which may run over into further messages. */
static int append(struct sender *sender, const unsigned char *bytes, size_t count)
{
	for (;;) {
		size_t room;
		unsigned char *const to = free_space(sender, &room);
		const size_t part = psi_min(room, count);

		memcpy(to, bytes, part);
		sender->frame.bytes += part;
		if (part == count)
			return 0;
		bytes += part;
		count -= part;

		const int err = flush(sender, false);

		if (err)
			return err;
	}
}

static int encode_short_keys(struct sender *sender)
{
	const struct psi_exchange *const exchange = sender->exchange;
	const struct psort_codec *const codec = exchange->codec;
	const size_t most = codec->bound(PSORT_RECORD_KEY_MAX);
	int err = 0;

	for (size_t i = 0, count, room; i < exchange->chunk->count && !err; i += count) {
		const unsigned char *const slots = psi_key_slot(&exchange->worker->keys, i);
		unsigned char *const to = free_space(sender, &room);
		unsigned char spill[PSI_ENCODED_RECORD_MAX];

		count = psi_max(1, psi_min(room / most, exchange->chunk->count - i));
		if (room >= most)
			sender->frame.bytes += codec->encode_slots(slots, count, (int32_t)i, to);
		else
			err = append(sender, spill,
				     codec->encode_slots(slots, 1, (int32_t)i, spill));
	}
	return err;
}

static int encode_item(struct sender *sender, const struct psort_item *item)
{
	const struct psort_codec *const codec = sender->exchange->codec;
	struct psi_buffer *const spill = &sender->exchange->worker->spill;
	size_t room;
	unsigned char *const to = free_space(sender, &room);
	ptrdiff_t size = codec->encode(item, to, room);

	if (size > 0) {
		sender->frame.bytes += (size_t)size;
		return 0;
	}

	const int err = psi_buffer_reserve(spill, sender->link->allocator,
					   codec->bound(item->key.length), 1);

	if (err)
		return err;
	size = codec->encode(item, spill->data, spill->size);
	return size < 0 ? (int)size : append(sender, spill->data, (size_t)size);
}

static int encode_any_keys(struct sender *sender)
{
	const struct psi_exchange *const exchange = sender->exchange;
	int err = 0;

	for (size_t i = 0, cursor = 0; i < exchange->chunk->count && !err; i++)
		err = encode_item(sender, &(struct psort_item){
						  (int32_t)i, psi_next_key(&exchange->worker->keys,
									   i, &cursor) });
	return err;
}

int psi_send_chunk(const struct psi_exchange *exchange)
{
	static const unsigned char eot = PSORT_EOT;
	const bool text = exchange->codec == psort_codec_string();
	struct sender sender = {
		.exchange = exchange,
		.link = &exchange->worker->link,
		.frame = { .type = text ? PSI_FRAME_STRING_CHUNK : PSI_FRAME_BUFFER_CHUNK,
			   .first = true,
			   .value = exchange->chunk->count },
		.start_ns = psi_event_clock(exchange->sort),
	};
	int err = exchange->worker->keys.longest <= PSORT_RECORD_KEY_MAX ?
			  encode_short_keys(&sender) :
			  encode_any_keys(&sender);

	if (!err && text)
		err = append(&sender, &eot, 1);
	return err ? err : flush(&sender, true);
}
