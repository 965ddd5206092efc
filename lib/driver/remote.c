/* Sorts a chunk on the lane's worker, replacing the worker when it fails. */
#include "driver/crew.h"
#include "os/thread.h"
#include "protocol/frame.h"

#include <psort/error.h>

#include <errno.h>

enum { ATTEMPTS = 3 };

/* Larger than a lane's own chunks, since each costs two wake-ups. */
enum { CHUNK_ROWS = 12 << 10 };

/* More key bytes than this are split first, which keeps a worker within 16 MiB. */
enum { CHUNK_KEY_BYTES = 2 << 20 };

static int vet_rows(void *context, const struct psi_order *order, const unsigned char *rows,
		    size_t first, size_t count)
{
	const struct psi_crew *const crew = context;
	const bool buffer = crew->config->codec == psort_codec_buffer();
	const size_t most = buffer ? PSORT_RECORD_KEY_MAX : PSI_KEY_BYTES_MAX;

	if (psi_key_bytes_bound(order, psi_start_place(order)) <= most)
		return 0;
	for (size_t i = first; i < first + count; i++) {
		const unsigned char *const row = rows + i * order->row_size;
		const size_t length = psi_key_bytes_length(order, row, true) > most ?
					      psi_key_bytes_length(order, row, false) :
					      0;

		if (length > most)
			return psi_fail(-EMSGSIZE,
					"row %zu has %zu key bytes, but %s carries %zu; %s", i,
					length, buffer ? "the buffer codec" : "a transport", most,
					buffer ? "use the string codec, or leave codec unset" :
						 "sort on threads");
	}
	return 0;
}

/* Whether another worker would fare no better. */
static bool is_local(int err)
{
	return err == -ENOMEM || err == -ENOSPC || err == -EDQUOT || err == -EFBIG ||
	       err == -EMFILE || err == -ENFILE || err == -ECANCELED;
}

/* Tries each host once, beginning with the worker's own or else with the next. */
static int restart(struct psi_worker *worker, bool elsewhere)
{
	const size_t hosts = psi_max(1, worker->crew->config->host_count);
	const size_t home = worker->host + elsewhere;
	int err = 0;

	for (size_t i = 0; i < hosts; i++) {
		worker->host = (home + i) % hosts;
		err = psi_worker_start(worker);
		if (!err || is_local(err))
			break;
	}
	return err;
}

static int attempt(const struct psi_exchange *exchange, uint64_t *positions, bool elsewhere)
{
	struct psi_worker *const worker = exchange->worker;
	struct psi_crew *const crew = worker->crew;
	int err = worker->process.pid ? 0 : restart(worker, elsewhere);

	if (err)
		return err;
	worker->link.cancelled = crew->cancelled;
	if (crew->config->series)
		pthread_mutex_lock(&crew->series_lock);
	err = psi_send_chunk(exchange);
	if (crew->config->series)
		pthread_mutex_unlock(&crew->series_lock);
	if (err == PSI_SEND_STOPPED)
		return psi_fail(-ECANCELED, "the job was cancelled");
	if (!err)
		err = psi_receive_order(exchange, positions);
	return err ? psi_worker_discard(worker, err) : 0;
}

static int sort_chunk(void *context, struct psi_sort *sort, unsigned lane,
		      const struct psi_chunk *chunk, size_t rank, uint64_t *positions)
{
	struct psi_crew *const crew = context;
	struct psi_exchange exchange = { .worker = &crew->workers[lane],
					 .sort = sort,
					 .chunk = chunk,
					 .rank = rank,
					 .codec = crew->config->codec };
	const int excess = psi_keys_read(&exchange.worker->keys, crew->config->allocator, chunk,
					 CHUNK_KEY_BYTES);
	bool elsewhere = false;

	if (excess)
		return excess < 0 ? excess : 4 * excess;
	if (!exchange.codec)
		exchange.codec = exchange.worker->keys.longest <= PSORT_RECORD_KEY_MAX ?
					 psort_codec_buffer() :
					 psort_codec_string();
	for (int tries = 1;; tries++) {
		const uint64_t start_ns = psi_event_clock(sort);
		struct psi_shield shield;

		psi_shield_raise(&shield);

		const int err = attempt(&exchange, positions, elsewhere);

		psi_shield_lower(&shield);
		if (err && psi_is_raised(crew->cancelled))
			return psi_fail(-ECANCELED, "the job was cancelled");
		if (!err || is_local(err) || psi_stopped(sort))
			return err;
		if (tries == ATTEMPTS)
			return psi_fail(err, "a chunk failed %d times, at last so: %s", ATTEMPTS,
					psort_last_error());

		struct psort_event event =
			psi_exchange_event(&exchange, PSORT_PHASE_RETRY, 0, start_ns);
		struct psi_result failure; /* the observer may cause another message */

		psi_result_save(&failure, err);
		event.reason = failure.message;
		psi_report(sort, event);
		/* The host may be what fails, and a silent one would cost a second timeout. */
		elsewhere = err == -ETIMEDOUT || tries + 1 == ATTEMPTS;
	}
}

struct psi_chunk_sorter psi_crew_sorter(struct psi_crew *crew)
{
	return (struct psi_chunk_sorter){ vet_rows, sort_chunk, crew, CHUNK_ROWS };
}
