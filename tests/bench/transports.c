/* Every transport and codec: as transfer alone, as a whole sort, by io_bytes and by dispatch. */
#include "bench.h"
#include "calls/call.h"
#include "driver/crew.h"
#include "names.h"
#include "order/prepare.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

/* About the size that a driver sends. */
enum { CHUNK_ROWS = 8192 };

struct transfer {
	struct psi_chunk_sorter crew;
	const struct psort_record *rows;
	double ms;
};

/*
 * Stands in for the crew in a sort of three rows, and first has it carry NAMES rows there and back.
 * Their keys are equal, so the worker decodes and answers but has nothing to sort.
 */
static int carry(void *context, struct psi_sort *sort, unsigned lane, const struct psi_chunk *chunk,
		 size_t rank, uint64_t *positions)
{
	static uint64_t order[2 * CHUNK_ROWS];
	struct transfer *const transfer = context;
	const struct psi_chunk_sorter *const crew = &transfer->crew;
	double times[ROUNDS];

	for (size_t round = 0; round < ROUNDS; round++) {
		const double start = now_ms();

		for (size_t at = 0; at < NAMES; at += CHUNK_ROWS) {
			const struct psi_chunk part = { .order = chunk->order,
							.rows = (const void *)(transfer->rows + at),
							.count = psi_min(CHUNK_ROWS, NAMES - at) };

			check(crew->sort(crew->context, sort, lane, &part, at, order));
		}
		times[round] = now_ms() - start;
	}
	transfer->ms = median(times, ROUNDS);
	return crew->sort(crew->context, sort, lane, chunk, rank, positions);
}

static int vet(void *context, const struct psi_order *order, const unsigned char *rows,
	       size_t first, size_t count)
{
	const struct psi_chunk_sorter *const crew = &((const struct transfer *)context)->crew;

	return crew->vet(crew->context, order, rows, first, count);
}

static double time_transfer(struct psort_options options, const struct psort_record *equal)
{
	struct psort_record three[3] = { { 1, { 0 }, "b" }, { 1, { 1 }, "a" }, { 1, { 2 }, "c" } };
	struct psi_config config = { 0 };
	struct psi_crew crew = { 0 };

	options.workers = 1;
	check(psi_config_init(&config, &options, &(struct psort_host){ 0 }));
	check(psi_crew_start(&crew, &config, &(struct psi_context){ .lanes = 1 }));

	struct transfer transfer = { psi_crew_sorter(&crew), equal, 0 };
	const struct psi_chunk_sorter sorter = { vet, carry, &transfer, CHUNK_ROWS };
	struct psi_order order;

	psi_order_init(&order, &record_order, NULL);
	check(psi_call(&(struct psi_call){ .order = &order, .rows = three, .count = COUNT(three) },
		       &(struct psi_setting){ .sorter = &sorter }));
	psi_crew_stop(&crew, &(struct psi_context){ .lanes = 1 });
	psi_config_free(&config);
	return transfer.ms;
}

static void compare_ways(const struct psort_record *names)
{
	static const char *const codecs[] = { "buffer", "string" };
	struct psort_record *const equal = need(calloc(NAMES, sizeof *equal));
	struct psort_options options = options_for(NULL, NULL);

	for (size_t i = 0; i < NAMES; i++)
		check(psort_record_set(&equal[i], 0, "Fourteen Bytes", 14));
	printf("| way | codec | transfer, one lane | whole sort | in series "
	       "|\n|---|---|--:|--:|--:|\n");
	printf("| threads | | | %.1f | |\n", time_driver(&options, names, NAMES));
	for (size_t c = 0; c < COUNT(codecs); c++) {
		for (size_t t = 0; t < COUNT(transport_names); t++) {
			options = options_for(transport_names[t], codecs[c]);
			printf("| %s | %s | %.1f ", transport_names[t], codecs[c],
			       time_transfer(options, equal));
			printf("| %.1f ", time_driver(&options, names, NAMES));
			options.dispatch = PSORT_DISPATCH_SERIES;
			printf("| %.1f |\n", time_driver(&options, names, NAMES));
		}
	}
	free(equal);
}

static void sweep_io_bytes(const struct psort_record *names)
{
	printf("\n| io_bytes | shm | file | socket | pipe |\n|--:|--:|--:|--:|--:|\n");
	for (size_t kib = 16; kib <= 4096; kib *= kib < 256 || kib >= 1024 ? 4 : 2) {
		printf("| %zu KiB ", kib);
		for (size_t t = 0; t < COUNT(transport_names); t++) {
			struct psort_options options = options_for(transport_names[t], "buffer");

			options.io_bytes = kib << 10;
			printf("| %.1f ", time_driver(&options, names, NAMES));
		}
		printf("|\n");
	}
}

int main(void)
{
	struct psort_record *const names = need(make_names(NAMES, 1));

	signal(SIGPIPE, SIG_IGN); /* this thread is a lane while it times a transfer */
	printf("%d names, in ms\n\n", NAMES);
	compare_ways(names);
	sweep_io_bytes(names);
	free(names);
	return 0;
}
