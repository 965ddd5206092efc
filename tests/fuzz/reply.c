/*
 * The driver accepts a reply if it is the chunk's stable order, and no other.
 * Input: the kind of key, the number of rows, two bytes for each, then frames in short form. Their
 * payload is XORed with the right reply, so zeros are right and a mutation is nearly right.
 */
#include "driver/crew.h"
#include "fuzz/model.h"
#include "order/prepare.h"

#include <errno.h>

enum { ROWS_MAX = 255, IO_BYTES = 255 };

static const struct psort_key keys[] = {
	{ PSORT_BYTES, 0, 0, 2 },
	{ PSORT_UINT, 0, 0, 1 },
	{ PSORT_BYTES, PSORT_DESCENDING, 0, 2 },
	{ PSORT_INT, 0, 0, 1 },
};

/* For each key, what makes its bytes sort as unsigned bytes. */
static const uint8_t flips[] = { 0, 0, 0xff, 0x80 };

static struct {
	struct psort_slice input;
	size_t right_bytes;
	size_t sent_bytes;
	bool wrong;
	bool ended;
} peer;

static uint8_t right_ids[4 * ROWS_MAX];

static int give_frame(struct psort_link *link, size_t *filled)
{
	uint8_t *const payload = (uint8_t *)link->buffer + PSI_FRAME_HEADER;
	struct psi_frame frame;

	require(!peer.ended && peer.sent_bytes <= peer.right_bytes);
	take_frame(&peer.input, link, &frame);
	peer.wrong |= frame.type != PSI_FRAME_IDS || !frame.bytes;
	peer.ended = frame.last;
	for (size_t i = 0; i < frame.bytes && peer.sent_bytes + i < peer.right_bytes; i++) {
		peer.wrong |= payload[i] != 0;
		payload[i] ^= right_ids[peer.sent_bytes + i];
	}
	peer.sent_bytes += frame.bytes;
	*filled = wrap_frame(link, frame);
	return 0;
}

static int check_next(struct psort_link *link, size_t bytes)
{
	require(bytes == PSI_FRAME_OVERHEAD && peek_frame(link->buffer).type == PSI_FRAME_NEXT);
	return 0;
}

static void find_right_ids(const uint8_t *rows, size_t count, size_t kind)
{
	static struct psort_item items[ROWS_MAX];
	static uint8_t flipped[2 * ROWS_MAX];

	for (size_t i = 0; i < 2 * count; i++)
		flipped[i] = rows[i] ^ flips[kind];
	for (size_t i = 0; i < count; i++)
		items[i] =
			(struct psort_item){ (int32_t)i, { flipped + 2 * i, keys[kind].length } };
	model_sort(items, count, right_ids);
}

static int receive(const struct psort_key *key, const unsigned char *rows, size_t count,
		   uint64_t *positions)
{
	static const struct psort_transport transport = { .send = check_next,
							  .receive = give_frame };
	static struct psi_sort sort;
	static struct psi_worker worker;
	struct psi_order order;
	const struct psi_chunk chunk = { .order = &order, .rows = rows, .count = count };

	psi_order_init(&order, &(struct psort_order){ .row_size = 2, .keys = key, .key_count = 1 },
		       NULL);
	require(!psi_keys_read(&worker.keys, NULL, &chunk, SIZE_MAX));
	open_link(&worker.link, IO_BYTES, &transport);

	const int err = psi_receive_order(
		&(struct psi_exchange){ .worker = &worker, .sort = &sort, .chunk = &chunk },
		positions);

	psi_keys_free(&worker.keys);
	free(worker.link.base.buffer);
	return err;
}

void fuzz(struct psort_slice input)
{
	const size_t kind = take_byte(&input) % PSI_COUNT(keys), wanted = take_byte(&input);
	const struct psort_slice bytes = take_bytes(&input, 2 * wanted);
	const size_t count = bytes.length / 2;

	if (!count)
		return;

	uint8_t *const rows = exact_copy(bytes);
	uint64_t *const positions = malloc(2 * count * sizeof *positions);

	require(positions);
	find_right_ids(rows, count, kind);
	memset(&peer, 0, sizeof peer);
	peer.input = input;
	peer.right_bytes = 4 * count;

	const int err = receive(&keys[kind], rows, count, positions);

	require(!err == (peer.ended && !peer.wrong && peer.sent_bytes == peer.right_bytes));
	require(!err || err == -EPROTO || err == -EBADMSG);
	for (size_t i = 0; i < count && !err; i++)
		require(positions[i] == right_ids[4 * i]);
	free(positions);
	free(rows);
}
