/* Turns the options into a driver and a stream. */
#include "modes/job.h"

#include "cli/ranks.h"
#include "cli/report.h"
#include "formats/accord.h"
#include "formats/share.h"
#include "io/compressor.h"
#include "io/machine.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { BUDGET_MIN_BYTES = 1 << 20 };

/* Each temporary file takes a descriptor, so they are few, and only added if there are plenty. */
enum { FILES_MAX = 8, THREADS_PER_FILE = 2, AMPLE_DESCRIPTORS = 1024 };

static void observe(const struct psort_event *event, void *context)
{
	struct job *const job = context;

	if (event->phase == PSORT_PHASE_RETRY)
		report_warning("trying again: %s", event->reason);
	else if (event->phase == PSORT_PHASE_SPILL)
		job->has_spilled = true;
	else if (event->phase != PSORT_PHASE_MERGE || job->output.is_terminal)
		return; /* on a terminal, the bar would get between the lines */
	else if (job->options->merge)
		report_progress("merging", job->inputs.bytes_read, job->inputs.bytes_total);
	else
		report_progress(job->has_spilled ? "merging" : "writing", event->rows_done,
				event->rows_total);
}

static void add_counts(void *kept, const void *later, void *context)
{
	(void)context;
	((struct counted_row *)kept)->count += ((const struct counted_row *)later)->count;
}

void job_need(const struct job *job, int err)
{
	if (!err)
		return;

	char *const message = strdup(psort_last_error());

	/* Workers are told to end, so that none is left to its launcher. */
	if (job->options->driver.transport)
		psort_driver_free(job->driver);
	die("%s", message ? message : "out of memory");
}

/*
 * Most file systems let one thread at a time write to a file, and a stream makes one file for each
 * name of a directory. So with many threads, this names the directories several times, in room.
 */
static const char *const *directories_for(const struct job *job, const char *room[FILES_MAX + 1])
{
	const char *const *const given = job->options->directories, *const usual = getenv("TMPDIR");
	const char *const one = usual && *usual ? usual : "/var/tmp";
	const size_t files = least(psort_driver_workers(job->driver) / THREADS_PER_FILE, FILES_MAX);
	size_t count = 1;
	struct rlimit limit;

	while (given && given[count])
		count++;
	if (files < 2 * count || job->options->merge || (!given && access(one, W_OK)) ||
	    getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur < AMPLE_DESCRIPTORS)
		return given;
	for (size_t i = 0; i < files - files % count; i++)
		room[i] = given ? given[i % count] : one;
	return room;
}

static void start_stream(struct job *job, size_t memory_bytes)
{
	static const struct psort_key carried[] = { PSORT_KEY(struct merged_row, line, 0),
						    PSORT_KEY(struct merged_row, late, 0) };
	const bool is_merged = job->row_kind == MERGED_ROWS;
	const char *directories[FILES_MAX + 1] = { NULL };
	struct psort_order order = job->order;
	struct psort_stream_options wanted = {
		.size = sizeof wanted,
		.order = &order,
		.carried = carried,
		.carried_count = job->inputs.format->print ? 0 : 1 + is_merged,
		.memory_bytes = memory_bytes ? greatest(memory_bytes, BUDGET_MIN_BYTES) : 0,
		.directories = directories_for(job, directories),
		.driver = job->driver,
		.combine = job->row_kind == COUNTED_ROWS ? add_counts : NULL,
		.group = ranks.group,
	};

	/* A late line ties with another in the stream, so there it must not be dropped. */
	if (!is_merged || !job->options->unique) {
		wanted.limit = job->options->limit ? job->options->limit : 1;
		wanted.flags = job->options->unique ? PSORT_STREAM_UNIQUE : 0;
	}
	if (job->options->compressor) {
		wanted.pack = compressor_pack;
		wanted.unpack = compressor_unpack;
		wanted.context = (void *)(uintptr_t)job->options->compressor;
	}
	order.row_size = job->row_size;
	job_need(job, psort_stream_new(&job->stream, &wanted));
}

/* What the options leave open, the ranks of a machine share. */
static void share_machine(const struct job *job, unsigned *workers, size_t *memory_bytes)
{
	struct psort_driver *alone;

	job_need(job, psort_driver_new(&alone, NULL));

	const struct machine_share share = machine_share(psort_driver_workers(alone));

	psort_driver_free(alone);
	*workers = *workers || job->options->driver.hosts ? *workers : share.threads;
	*memory_bytes = *memory_bytes ? *memory_bytes : share.memory_bytes;
	if (job->options->debug && !ranks.own)
		report_warning("ranks: %u; by default rank 0 has %u threads and %s%.0zu%s",
			       ranks.count, share.threads,
			       share.memory_bytes ? "" : "psort's budget", share.memory_bytes >> 20,
			       share.memory_bytes ? " MiB" : "");
}

void job_start(struct job *job, enum row_kind row_kind)
{
	struct psort_options wanted = job->options->driver;
	size_t memory_bytes = job->options->memory_bytes;

	if (ranks.group)
		share_machine(job, &wanted.workers, &memory_bytes);
	wanted.observe = observe;
	wanted.observe_context = job;
	job_need(job, psort_driver_new(&job->driver, &wanted));
	if (ranks.group)
		share_out(&job->inputs);
	else
		inputs_preview(&job->inputs);
	report_mute(ranks.own);
	job->inputs.format->describe(&job->inputs.parser, &job->order);
	report_mute(false);
	job->row_kind = row_kind;
	job->row_size = row_kind == COUNTED_ROWS ? sizeof(struct counted_row) :
			row_kind == MERGED_ROWS	 ? sizeof(struct merged_row) :
						   job->order.row_size;
	start_stream(job, memory_bytes);
}

const char *job_end_input(struct job *job)
{
	if (ranks.group)
		return accord_finish(&job->inputs);
	return job->inputs.format->finish ? job->inputs.format->finish(&job->inputs.parser) : "";
}

void job_free(struct job *job)
{
	psort_stream_free(job->stream);
	psort_driver_free(job->driver);
	inputs_free(&job->inputs);
}
