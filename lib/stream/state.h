/* A stream, as its two sides share it. */
#ifndef PSI_STREAM_STATE_H
#define PSI_STREAM_STATE_H

#include "stream/load.h"
#include "stream/merge.h"
#include "stream/work.h"

struct psort_stream {
	struct psi_layout layout;
	struct psi_budget budget;
	uint64_t limit; /* UINT64_MAX if there is none */
	struct psi_buffer arena;
	struct psi_work work;
	struct psi_result failure;

	struct psi_load filling;
	struct psi_load held; /* earlier rows, which are sorted or being sorted */
	uint64_t rows_pushed;
	uint64_t rows_held_from; /* of those, how many came before the held */
	/* Events that wait for a stage to report them, if they have a phase. */
	struct psort_event last_spill;
	struct psort_event spill; /* the running stage's */

	struct psi_file file;
	struct psi_writer writer;
	struct psi_buffer runs; /* of struct psi_stored_run, in the order of their input */
	size_t run_count;

	struct psi_merger merger;
	uint64_t rows_pulled; /* from the current merge */

	bool unique;
	bool held_follows; /* the held rows continue the last run */
	bool writing;	   /* the last run is still open */
	bool pulling;
	bool last_pass;
};

#endif
