/*
 * Receives a worker's reply into private memory, and proves it right before any row is placed. A
 * worker knows only the keys, so the order's comparator then settles their ties here.
 */
#include "driver/crew.h"
#include "kernel/bytes.h"
#include "order/prepare.h"
#include "protocol/frame.h"

#include <errno.h>

enum { PREFETCH_ROWS = 16 };

static inline int compare(const struct psi_chunk *chunk, const struct psi_keys *keys,
			  uint64_t first, uint64_t second)
{
	const size_t a = (size_t)first, b = (size_t)second;
	const unsigned char *const x = psi_key_slot(keys, a), *const y = psi_key_slot(keys, b);
	const size_t at = psi_deciding_byte(x, y, PSI_KEY_SLOT_BYTES),
		     size = chunk->order->row_size;

	if (keys->longest == PSI_KEY_SLOT_BYTES && x[at] == PSI_KEY_SLOT_BYTES && y[at] == x[at])
		return psi_compare_keys(chunk->order, chunk->rows + a * size,
					chunk->rows + b * size);
	return x[at] - y[at];
}

int psi_check_order(const struct psi_chunk *chunk, const struct psi_keys *keys,
		    const unsigned char *ids, uint64_t *positions)
{
	const struct psi_keys known = *keys;
	const size_t count = chunk->count;
	size_t greatest = 0;

	for (size_t i = 0; i < count; i++) {
		positions[i] = psi_little32(psi_load32(ids + 4 * i));
		greatest = psi_max(greatest, (size_t)positions[i]);
	}
	if (greatest >= count)
		return psi_fail(-EBADMSG, "its reply names a row outside the chunk");
	/* Strictly increasing by key and then id: so no id repeats, and only one order passes. */
	for (size_t i = 1; i < count; i++) {
		__builtin_prefetch(psi_key_slot(
			&known, (size_t)positions[psi_min(i + PREFETCH_ROWS, count - 1)]));
		if (compare(chunk, &known, positions[i - 1], positions[i]) >=
		    (positions[i - 1] < positions[i]))
			return psi_fail(-EBADMSG,
					"its reply is out of order at row %zu of the chunk", i);
	}
	return 0;
}

/* The positions have passed the check, so those of each group of ties ascend. */
static void settle_ties(const struct psi_chunk *chunk, const struct psi_keys *keys,
			uint64_t *positions)
{
	for (size_t first = 0, end = 1; first < chunk->count; first = end++) {
		while (end < chunk->count &&
		       !compare(chunk, keys, positions[first], positions[end]))
			end++;
		if (end - first > 1)
			psi_sort_positions(chunk->order, chunk->rows, psi_end_place(chunk->order),
					   positions + first, end - first, true,
					   positions + chunk->count);
	}
}

static int receive_ids(struct psi_link *link, unsigned char *ids, size_t bytes, uint64_t *sort_ns)
{
	for (size_t done = 0;;) {
		struct psi_frame frame;
		int err = psi_frame_expect(link, PSI_FRAME_IDS, &frame);

		if (err)
			return err;
		if (frame.bytes > bytes - done)
			return psi_fail(-EBADMSG, "its reply has more ids than the chunk has rows");
		if (!frame.bytes || (frame.last && frame.bytes < bytes - done))
			return psi_fail(-EBADMSG,
					"its reply has fewer ids than the chunk has rows");
		memcpy(ids + done, psi_frame_payload(link), frame.bytes);
		done += frame.bytes;
		*sort_ns = frame.value;
		if (frame.last)
			return 0;
		err = psi_frame_send(link, (struct psi_frame){ .type = PSI_FRAME_NEXT });
		if (err)
			return err;
	}
}

int psi_receive_order(const struct psi_exchange *exchange, uint64_t *positions)
{
	const size_t count = exchange->chunk->count;
	unsigned char *const ids = (unsigned char *)(positions + count);
	const uint64_t start_ns = psi_event_clock(exchange->sort);
	uint64_t sort_ns = 0;
	int err = receive_ids(&exchange->worker->link, ids, 4 * count, &sort_ns);

	if (err)
		return err;

	const uint64_t arrival_ns = psi_event_clock(exchange->sort);
	struct psort_event sorted =
		psi_exchange_event(exchange, PSORT_PHASE_WORKER_SORT, 0,
				   sort_ns < arrival_ns ? arrival_ns - sort_ns : 0);

	err = psi_check_order(exchange->chunk, &exchange->worker->keys, ids, positions);
	if (!err && psi_comparer_is_set(&exchange->chunk->order->last))
		settle_ties(exchange->chunk, &exchange->worker->keys, positions);
	if (!err) {
		sorted.end_ns = arrival_ns;
		psi_report(exchange->sort, sorted);
		psi_report(exchange->sort,
			   psi_exchange_event(exchange, PSORT_PHASE_RECEIVE, 4 * count, start_ns));
	}
	return err;
}
