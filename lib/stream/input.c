/*
 * The public calls that give rows to a stream.
 *
 * Many threads may push at once, so a push must not copy under the lock. It reserves room in the
 * tray (state.h) for a "handful" of its rows, drops the lock, and copies them. A tray that is full
 * is closed at once, but is queued for sorting only when its last copier is done. If every tray is
 * in use, the pusher sorts one itself.
 */
#include "order/check.h"
#include "os/sized.h"
#include "sort/chunk.h"
#include "stream/load.h"
#include "stream/steps.h"
#include "stream/work.h"

#include <errno.h>

/*
 * A handful is small beside a tray, so trays end nearly full. One of up to TINY_BYTES is copied
 * under the lock, which costs less than taking the lock twice.
 */
enum { HANDFUL_WEIGHT = 64 << 10, TINY_BYTES = 512 };

/* The first trays and claims are small, so that a small input takes little memory. */
enum { FIRST_TRAY_BYTES = 16 << 10, TRAY_GROWTH = 8, FIRST_CLAIM_BYTES = 128 << 10 };

struct handful {
	const unsigned char *rows;
	size_t count;
	size_t text_bytes;
};

static int check_open(const struct psort_stream *stream)
{
	return stream->phase == PSI_INPUT ?
		       0 :
		       psi_fail(-EINVAL,
				"rows were added after a pull or a take had ended the input");
}

/* Chooses the next handful from count rows, and checks its rows. */
static int measure(const struct psi_store *store, struct handful *handful, size_t count)
{
	const struct psi_layout *const layout = &store->layout;
	const size_t most = psi_min(count, 1 + HANDFUL_WEIGHT / psi_row_weight(layout));

	handful->text_bytes = 0;
	handful->count = layout->member_count ? 0 : most;
	while (handful->count < most && handful->text_bytes < HANDFUL_WEIGHT) {
		const size_t bytes =
			psi_text_bytes(layout, handful->rows + handful->count++ * layout->row_size);

		if (layout->row_size + bytes > store->budget.row_max_bytes)
			return psi_refuse_row(&store->budget, layout->row_size + bytes);
		handful->text_bytes += bytes;
	}
	return psi_layout_vet(layout, handful->rows, handful->count);
}

/* What a row weighs beside its texts and keys: itself in the tray, and its room on a bench. */
static size_t pushed_row_weight(const struct psi_layout *layout)
{
	return layout->row_size + layout->wide_size + layout->work_bytes;
}

/* An empty tray takes a handful of any weight, so that a long row gets through. */
static bool fits(const struct psort_stream *stream, const struct handful *handful)
{
	const struct psi_tray *const tray = stream->filling;
	const struct psi_layout *const layout = &stream->store.layout;

	if (!tray)
		return false;

	const size_t count = tray->count + handful->count;
	const size_t text_bytes = tray->text_bytes + handful->text_bytes;

	/* One byte stays free, so that an empty text points into the tray. */
	return count * layout->row_size + text_bytes < tray->memory.size &&
	       (!tray->count ||
		(count <= PSI_CHUNK_MAX_ROWS &&
		 count * pushed_row_weight(layout) + text_bytes +
				 psi_key_weight(&stream->store, count, text_bytes) <=
			 tray->weight_max));
}

static int open_tray(struct psort_stream *stream, const struct handful *handful)
{
	const struct psi_allocator *const allocator = stream->store.allocator;
	const struct psi_layout *const layout = &stream->store.layout;
	const size_t weight = psi_load_weight(stream);
	const size_t row_weight = pushed_row_weight(layout);
	const size_t most =
		layout->member_count ? weight / 2 : (weight / row_weight + 1) * layout->row_size;

	if (!stream->spare_trays) {
		if (!(stream->spare_trays = psi_allocate(allocator, 1, sizeof(struct psi_tray))))
			return -ENOMEM;
		stream->trays++;
	}
	stream->tray_bytes =
		psi_min(most, psi_max(FIRST_TRAY_BYTES, TRAY_GROWTH * stream->tray_bytes));

	struct psi_tray *const tray = stream->spare_trays;
	const size_t needed = handful->count * layout->row_size + handful->text_bytes + 1;
	const int err = psi_buffer_reserve(&tray->memory, allocator,
					   psi_max(needed, stream->tray_bytes), 1);

	if (err ||
	    !(tray->placeholder = psi_stream_insert_run(stream, &stream->runs, PSI_RUN_AWAITED)))
		return -ENOMEM;
	stream->spare_trays = tray->next;
	*tray = (struct psi_tray){ .placeholder = tray->placeholder,
				   .memory = tray->memory,
				   .weight_max = weight };
	stream->filling = tray;
	return 0;
}

/*
 * With the lock: works until the handful fits the tray that is being filled, or the stream stops.
 */
static int make_room(struct psort_stream *stream, const struct handful *handful)
{
	int err = 0;

	while (!stream->store.stop && !err && !(err = check_open(stream)) &&
	       !fits(stream, handful)) {
		if (stream->filling) {
			const bool is_worth_a_thread =
				stream->filling->memory.size > HANDFUL_WEIGHT;

			psi_close_tray(stream);
			if (is_worth_a_thread)
				psi_stream_offer(stream);
		} else if (stream->spare_trays || stream->trays < stream->store.budget.benches) {
			err = open_tray(stream, handful);
		} else {
			psi_work_or_wait(stream, NULL);
		}
	}
	return err;
}

/* Is called with the lock, and returns without it. */
static void copy_in(struct psort_stream *stream, const struct handful *handful)
{
	const struct psi_layout *const layout = &stream->store.layout;
	struct psi_tray *const tray = stream->filling;
	const size_t bytes = handful->count * layout->row_size;
	const bool is_tiny = bytes + handful->text_bytes <= TINY_BYTES;
	unsigned char *row = (unsigned char *)tray->memory.data + tray->count * layout->row_size;

	tray->count += handful->count;
	tray->text_bytes += handful->text_bytes;

	unsigned char *texts =
		(unsigned char *)tray->memory.data + tray->memory.size - 1 - tray->text_bytes;

	PSI_ASSERT(row + bytes <= texts);
	if (!is_tiny) {
		tray->copiers++;
		pthread_mutex_unlock(&stream->lock);
	}
	memcpy(row, handful->rows, bytes);
	for (size_t i = 0; layout->member_count && i < handful->count; i++, row += layout->row_size)
		texts = psi_move_texts(layout, row, texts);
	if (!is_tiny) {
		pthread_mutex_lock(&stream->lock);
		if (!--tray->copiers && tray != stream->filling)
			psi_queue_tray(stream, tray);
	}
	pthread_mutex_unlock(&stream->lock);
}

/* Most handfuls fit the tray. They need no visit (work.h), which would cost a system call. */
static int push_handful(struct psort_stream *stream, const struct handful *handful)
{
	for (int err = 0; !err;) {
		struct psi_visit visit;

		if (pthread_mutex_trylock(&stream->lock)) {
			/*
			 * In a forked child, the lock's holder does not exist, and never lets go.
			 */
			if ((err = psi_lease_check(&stream->lease)))
				return err;
			pthread_mutex_lock(&stream->lock);
		}
		if (!stream->store.stop && fits(stream, handful)) {
			copy_in(stream, handful);
			return 0;
		}
		pthread_mutex_unlock(&stream->lock);
		if ((err = psi_visit_begin(stream, &visit)) ||
		    (err = psi_visit_end(stream, &visit, make_room(stream, handful))))
			return err;
	}
	return 0;
}

int psort_stream_push(struct psort_stream *stream, const void *rows, size_t count)
{
	struct handful handful = { rows };
	struct psi_visit visit;
	int err = stream ? psi_array_check(rows, count, stream->store.layout.row_size) : -EINVAL;

	for (size_t left = count; left && !err; left -= handful.count) {
		if (!(err = measure(&stream->store, &handful, left)))
			err = push_handful(stream, &handful);
		handful.rows += handful.count * stream->store.layout.row_size;
	}
	if (count && !err)
		return 0;

	/* An error must fail the stream, and a push of no rows must repeat an earlier error. */
	const int refusal = psi_visit_begin(stream, &visit);

	return refusal ? refusal : psi_visit_end(stream, &visit, err ? err : check_open(stream));
}

static int fill(struct psort_stream *stream, struct psort_feed *feed,
		const struct psort_feed *given)
{
	int err = given ? psi_copy_sized(feed, sizeof *feed, given, "psort_feed") :
			  psi_fail(-EINVAL, "the feed is NULL");

	if (err || (err = check_open(stream)))
		return err;
	if (!feed->claim || !feed->next)
		return psi_fail(-EINVAL, "a feed needs both claim and next");
	if (stream->feed || stream->feeders)
		return psi_fail(-EINVAL, "the stream is already being filled");
	stream->feed = feed;
	stream->feed_bytes = psi_min(FIRST_CLAIM_BYTES, psi_stream_sizes(stream)->share / 8);
	while (stream->feeders || (stream->feed && !stream->store.stop))
		psi_work_or_wait(stream, NULL);
	stream->feed = NULL;
	return 0;
}

int psort_stream_fill(struct psort_stream *stream, const struct psort_feed *given)
{
	struct psort_feed feed;
	struct psi_visit visit;
	const int err = psi_visit_begin(stream, &visit);

	return err ? err : psi_visit_end(stream, &visit, fill(stream, &feed, given));
}

int psort_stream_add_source(struct psort_stream *stream,
			    int (*next)(const void **rows, size_t *count, void *context),
			    void *context)
{
	struct psi_visit visit;
	int err = psi_visit_begin(stream, &visit);

	if (err)
		return err;
	err = next ? check_open(stream) : psi_fail(-EINVAL, "the source's function is NULL");
	psi_close_tray(stream);

	struct psi_run *const run =
		err ? NULL : psi_stream_insert_run(stream, &stream->runs, PSI_RUN_READY);

	if (run) {
		run->source.next = next;
		run->source.context = context;
		stream->sources++;
	}
	return psi_visit_end(stream, &visit, err || run ? err : -ENOMEM);
}
