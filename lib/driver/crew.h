/* The crew: a driver's worker processes, one for each lane, and how chunks get to them and back. */
#ifndef PSI_DRIVER_CREW_H
#define PSI_DRIVER_CREW_H

#include "driver/config.h"
#include "driver/keys.h"
#include "engine/state.h"
#include "os/machine.h"
#include "os/process.h"
#include "protocol/link.h"

#include <psort/codec.h>

/* Only the thread that has its lane touches a worker. */
struct psi_worker {
	struct psi_crew *crew;
	unsigned lane;
	size_t host;
	struct psi_process process;
	struct psi_link link;
	struct psi_keys keys;
	struct psi_buffer spill; /* a record that no longer fits the message */
};

struct psi_crew {
	const struct psi_config *config;
	bool opened;
	void *shared; /* the transport's */
	struct psi_worker *workers;
	const atomic_bool *cancelled; /* the current job's */
	pthread_mutex_t series_lock;
	pthread_mutex_t start_lock;
	pthread_cond_t start_ended;
	unsigned starting[PSI_LANES_MAX]; /* on each machine, by the first host that names it */
};

/*
 * Unless the host lends its threads, this runs on one of the library's, and so does every job: each
 * worker lives only as long as the thread that started it. crew starts zeroed, and needs stopping
 * even after a failure.
 */
int psi_crew_start(struct psi_crew *crew, const struct psi_config *config,
		   const struct psi_context *context);
void psi_crew_stop(struct psi_crew *crew, const struct psi_context *context);

/* Starts the worker on its host. */
int psi_worker_start(struct psi_worker *worker);
/* Kills a worker after an error, and adds who it was and its last words to the message. */
int psi_worker_discard(struct psi_worker *worker, int err);

/* Has the engine sort its chunks on the crew. */
struct psi_chunk_sorter psi_crew_sorter(struct psi_crew *crew);

/* One attempt to have a worker sort one chunk. */
struct psi_exchange {
	struct psi_worker *worker;
	struct psi_sort *sort;
	const struct psi_chunk *chunk; /* its keys are in the worker's */
	size_t rank;
	const struct psort_codec *codec;
};

enum { PSI_SEND_STOPPED = 1 }; /* the job stopped between two messages, and the link is sound */

/* Encodes the chunk's ids and key bytes, and sends them. Returns 0, -errno or PSI_SEND_STOPPED. */
int psi_send_chunk(const struct psi_exchange *exchange);
/* Receives the reply. positions has room for twice the rows. */
int psi_receive_order(const struct psi_exchange *exchange, uint64_t *positions);
/* Accepts ids, 4 little-endian bytes for each row, only if they are the chunk's stable order. */
int psi_check_order(const struct psi_chunk *chunk, const struct psi_keys *keys,
		    const unsigned char *ids, uint64_t *positions);

static inline struct psort_event psi_exchange_event(const struct psi_exchange *exchange,
						    enum psort_phase phase, size_t bytes,
						    uint64_t start_ns)
{
	return (struct psort_event){ .phase = phase,
				     .worker = exchange->worker->lane,
				     .chunk = exchange->rank,
				     .rows = exchange->chunk->count,
				     .bytes = bytes,
				     .start_ns = start_ns };
}

#endif
