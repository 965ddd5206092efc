/* Takes one chunk from scratch to its final place: sorted if it has to be, and if all is well. */
#include "sort/chunk.h"
#include "engine/sort.h"
#include "sort/merge.h"
#include "sort/move.h"

/* Honest input needs three splits only past 10^12 rows, so more than this means an adversary. */
enum { SPLITS_MAX = 5 };

/* Whether the caller would notice if the chunk stayed unsorted. */
static bool order_matters(const struct psi_range *range)
{
	const struct psi_request *const request = range->sort->request;

	if (!request->parts)
		return range->first < range->sort->limit;

	/* As psi_share cuts them, the longer parts come first. */
	const size_t length = request->count / request->parts;
	const size_t long_rows = request->count % request->parts * (length + 1);
	const size_t to_next_part = range->first < long_rows ?
					    length + 1 - range->first % (length + 1) :
					    length - (range->first - long_rows) % length;

	return to_next_part < range->count;
}

static void report(const struct psi_range *range, enum psort_phase phase, uint64_t start_ns)
{
	psi_report(range->sort, (struct psort_event){ .phase = phase,
						      .worker = range->lane,
						      .chunk = range->first,
						      .rows = range->count,
						      .start_ns = start_ns });
}

/* As the slot sort of struct psi_chunk_sorter. */
static int find_order(const struct psi_range *range, const struct psi_chunk *chunk,
		      struct psi_chunk next, struct psi_buffer *words)
{
	struct psi_sort *const sort = range->sort;
	const struct psi_chunk_sorter *const sorter = sort->request->sorter;
	const uint64_t start_ns = psi_event_clock(sort);

	if (chunk->count > PSI_CHUNK_MAX_ROWS)
		return 2;

	const int err = psi_buffer_reserve(words, 2 * chunk->count, sizeof(uint64_t));

	if (err)
		return err;
	if (sorter)
		return sorter->sort(sorter->context, sort, range->lane, chunk, words->data);
	const size_t size = sort->order.row_size;
	const struct psi_read_ahead ahead = { { psi_range_rows(range), next.rows },
					      { chunk->count * size, next.count * size },
					      0 };

	psi_sort_chunk(&sort->order, chunk->rows, chunk->count, words->data, &ahead);
	report(range, PSORT_PHASE_SORT, start_ns);
	return 0;
}

/* The rows are back in the array. */
static void sort_oversized(const struct psi_range *range, size_t pieces, void *scratch)
{
	const struct psi_order *const order = &range->sort->order;
	const uint64_t start_ns = psi_event_clock(range->sort);

	if (psi_look(range))
		return;
	if (range->splits < SPLITS_MAX) {
		psi_split_and_sort(range, pieces);
		return;
	}
	psi_merge_rows(&order->comparer, psi_range_rows(range), range->count, order->row_size,
		       scratch);
	report(range, PSORT_PHASE_SORT, start_ns);
	report(range, PSORT_PHASE_PLACE, psi_event_clock(range->sort));
}

void psi_finish_chunk(const struct psi_range *range, bool in_order, struct psi_chunk next)
{
	struct psi_sort *const sort = range->sort;
	const size_t size = sort->order.row_size;
	unsigned char *const scratch =
		(unsigned char *)sort->workspace->scratch.data + range->first * size;
	struct psi_buffer *const words = &sort->workspace->lane_words[range->lane];
	const struct psi_chunk chunk = { scratch, range->count, range->first };
	const bool wanted =
		!in_order && range->count > 1 && order_matters(range) && !psi_stopped(sort);
	const int outcome = wanted ? find_order(range, &chunk, next, words) : 0;
	const uint64_t start_ns = psi_event_clock(sort);

	if (wanted && !outcome)
		psi_gather(psi_range_rows(range), scratch, words->data, range->count, size);
	else
		memcpy(psi_range_rows(range), scratch, range->count * size);
	if (outcome > 0)
		sort_oversized(range, (size_t)outcome, scratch);
	else if (!psi_stop_on(sort, outcome) && !psi_stopped(sort))
		report(range, PSORT_PHASE_PLACE, start_ns);
}
