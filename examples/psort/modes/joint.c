/*
 * With {rank} in its name, each rank has an output of its own. Otherwise the output is rank 0's,
 * and if that is a draft which all the others can open, they write to it themselves: side by side
 * if the size of each range is known beforehand, and else in turn. To any other output, such as a
 * pipe, they send their bytes through rank 0.
 *
 * On rank 0's machine a draft needs no name for that, and so cannot be left behind. For other
 * machines it must get one.
 */
#include "modes/joint.h"

#include "cli/note.h"
#include "cli/ranks.h"
#include "cli/report.h"
#include "io/draft.h"
#include "io/parts.h"
#include "io/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static _Noreturn void fail(const struct output *output)
{
	die("cannot write %s: %s", output->name, strerror(errno));
}

static bool is_input(const void *inputs, int fd)
{
	return inputs_include(inputs, fd);
}

/* Whoever joins all files that match would take in the parts of a run with more ranks. */
static void warn_of_leftover(const char *name)
{
	char *const next = part_of(name, ranks.count);

	if (access(next, F_OK) == 0)
		report_warning("%s is not from this run, which has %u ranks", next, ranks.count);
	free(next);
}

void joint_open(struct job *job)
{
	const struct options *const options = job->options;
	const bool is_part = names_parts(options->output);
	const struct output_options wanted = {
		is_part ? inputs_own(&job->inputs, part_of(options->output, ranks.own)) :
			  options->output,
		options->directories ? *options->directories : NULL, is_input, &job->inputs,
		!options->as_sort
	};

	job->way = is_part || ranks.count == 1 ? OWN_OUTPUT : THROUGH_FIRST;
	if (is_part && !ranks.own)
		warn_of_leftover(options->output);
	if (ranks.group)
		draft_want_guard();
	if (is_part || !ranks.own)
		output_open(&job->output, &wanted);
	else
		output_forward(&job->output, &wanted);
	/* Among ranks, the header waits in memory, since it is passed around. */
	job->inputs.parser.header.destination = &job->output;
	job->inputs.parser.header.is_held_whole = ranks.count > 1;
}

static bool is_true_of_all(bool own)
{
	bool *const all = ranks_gather(&own, sizeof own);

	for (unsigned rank = 0; rank < ranks.count; rank++)
		own &= all[rank];
	free(all);
	return own;
}

/* A way to rank 0's draft. */
struct invitation {
	char path[PATH_MAX]; /* empty if there is none */
	/* On another machine, a path through /proc leads to some other file. A name is random. */
	bool is_name;
	struct stat status;
};

static bool leads_to_draft(const struct invitation *invitation)
{
	struct stat status;

	return invitation->is_name ||
	       (stat(invitation->path, &status) == 0 && S_ISREG(status.st_mode) &&
		!status.st_nlink && status.st_dev == invitation->status.st_dev &&
		status.st_ino == invitation->status.st_ino &&
		status.st_ctime == invitation->status.st_ctime);
}

/* Has the ranks that have not yet opened the draft try it. Returns whether all have now. */
static bool invite(struct output *output, bool by_name)
{
	struct invitation own = { .is_name = by_name };

	if (!ranks.own && output->is_draft && !by_name && fstat(output->fd, &own.status) == 0)
		path_for_others(own.path, sizeof own.path, output->fd);
	if (!ranks.own && output->is_beside && by_name) {
		const char *const name = draft_name(output->fd);

		snprintf(own.path, sizeof own.path, "%s", name ? name : "");
	}

	struct note note = { ranks.own != 0 };

	if (!ranks.own)
		NOTE(&note, own);
	ranks_broadcast(&note.bytes, 0);
	if (ranks.own)
		NOTE(&note, own);
	free(note.bytes.data);
	if (output->fd < 0 && *own.path && leads_to_draft(&own))
		output->fd = open(own.path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	return is_true_of_all(output->fd >= 0);
}

/* The stream knows the bytes of rows that are written as they are. */
static bool has_known_sizes(const struct job *job)
{
	return job->row_kind == PLAIN_ROWS && job->options->format != STRING_RECORDS &&
	       !job->output.compressor.name;
}

static void await_turn(struct job *job, struct bytes *baton)
{
	struct note note = { true };

	ranks_receive(ranks.own - 1, &note.bytes);
	NOTE(&note, job->output_offset);
	if (baton)
		note_text(&note, baton);
	free(note.bytes.data);
}

static void pass_turn(uint64_t offset, const struct bytes *baton)
{
	struct note note = { false };
	struct bytes passed = baton ? *baton : (struct bytes){ 0 };

	NOTE(&note, offset);
	note_text(&note, &passed);
	ranks_send(ranks.own + 1, note.bytes.data, note.bytes.used);
	free(note.bytes.data);
}

void joint_begin(struct job *job, struct bytes *baton)
{
	struct bytes *const header = &job->inputs.parser.header.text;
	uint64_t rows = 0, text_bytes = 0;

	if (job->way == THROUGH_FIRST &&
	    (invite(&job->output, false) || invite(&job->output, true)))
		job->way = has_known_sizes(job) ? SIDE_BY_SIDE : IN_TURN;
	/* No rank may wait for another before the stream has exchanged its rows. */
	if (job->way == SIDE_BY_SIDE || job->way == IN_TURN || (baton && ranks.count > 1))
		job_need(job, psort_stream_exchange(job->stream, &rows, &text_bytes));
	if (!ranks.own)
		return;
	job->output_offset =
		header->used + text_bytes +
		rows * (job->options->format == BUFFER_RECORDS ? sizeof(struct psort_record) : 1);
	header->used = 0;
	if (baton || job->way == IN_TURN)
		await_turn(job, baton);
	if (job->way == SIDE_BY_SIDE || job->way == IN_TURN)
		output_join(&job->output, job->output_offset);
}

static void write_for_others(const struct output *output)
{
	struct bytes bytes = { 0 };

	for (unsigned rank = 1; rank < ranks.count; rank += !bytes.used) {
		ranks_receive(rank, &bytes);
		output_write(output, bytes.data, bytes.used);
	}
	free(bytes.data);
}

/* A rank past the limit has written nothing, wherever it would have started. */
static void check_seams(const struct job *job, uint64_t end)
{
	const uint64_t own[] = { job->output_offset, end };
	uint64_t(*const all)[2] = ranks_gather(own, sizeof own), size = 0;

	for (unsigned rank = 0; rank < ranks.count; rank++) {
		if (all[rank][0] == all[rank][1])
			continue;
		if (all[rank][0] != size)
			die("cannot write %s: the ranges of the ranks do not meet",
			    job->output.name);
		size = all[rank][1];
	}
	free(all);
	/* NFS may not yet have told rank 0 how the file has grown. */
	if (!ranks.own && ftruncate(job->output.fd, (off_t)size))
		fail(&job->output);
}

void joint_end(struct job *job, const struct bytes *baton)
{
	struct output *const output = &job->output;
	const bool shares_draft = job->way == SIDE_BY_SIDE || job->way == IN_TURN;
	off_t end = 0;

	if (shares_draft) {
		output_end_compressor(output);
		if ((end = lseek(output->fd, 0, SEEK_CUR)) < 0)
			fail(output);
	}
	if (job->way == THROUGH_FIRST && ranks.own)
		ranks_send(0, "", 0);
	if ((baton || job->way == IN_TURN) && ranks.own + 1 < ranks.count)
		pass_turn((uint64_t)end, baton);
	if (job->way == THROUGH_FIRST && !ranks.own)
		write_for_others(output);
	/* Only the machine that wrote bytes can put them on disk, and hear that it could not. */
	if (shares_draft && ranks.own && ranks.machine && fsync(output->fd))
		fail(output);
	if (job->way != OWN_OUTPUT && ranks.own && output->fd >= 0 && close(output->fd))
		fail(output);
	if (shares_draft)
		check_seams(job, (uint64_t)end);
}

void joint_commit(struct job *job)
{
	const bool has_output = job->way == OWN_OUTPUT || !ranks.own;

	if (has_output)
		output_finish(&job->output);
	ranks_meet_to_commit();
	if (has_output)
		output_commit(&job->output);
}
