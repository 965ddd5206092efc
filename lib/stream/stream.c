/* The public calls on streams: a stream's life, and the error that it repeats. */
#include "order/check.h"
#include "order/prepare.h"
#include "os/fd.h"
#include "os/file.h"
#include "os/sized.h"
#include "stream/pull.h"
#include "stream/push.h"

#include <errno.h>
#include <limits.h>

static int check(const struct psort_stream_options *options)
{
	int err = psi_order_check(options->order, NULL, 0);

	if (!err && psi_needs_widening(options->order))
		err = psi_fail(-ENOTSUP, "a stream takes no computed, natural or collated key");
	if (!err && options->flags & ~(unsigned)PSORT_STREAM_UNIQUE)
		err = psi_fail(-EINVAL, "the stream has an unknown flag in %#x", options->flags);
	if (!err && options->directory && !*options->directory)
		err = psi_fail(-EINVAL, "the directory's name is empty");
	return err;
}

static int start(struct psort_stream *stream, const struct psort_stream_options *options)
{
	const struct psi_budget *const budget = &stream->budget;
	int err = psi_layout_init(&stream->layout, options);

	stream->limit = options->limit ? options->limit : UINT64_MAX;
	stream->unique = options->flags & PSORT_STREAM_UNIQUE;
	stream->work.budget = budget;
	stream->merger = (struct psi_merger){ &stream->layout, &stream->file, stream->unique };
	if (!err)
		err = psi_budget_init(&stream->budget, options->memory_bytes,
				      options->order->row_size,
				      !(options->order->flags & PSORT_ONE_THREAD));
	if (err)
		return err;
	stream->file.extent_bytes = budget->extent_bytes;

	const char *const chosen =
		options->directory ? options->directory : psi_temporary_directory(NULL);

	char path[PATH_MAX];

	if (chosen && (err = psi_absolute_path(path, chosen)))
		return err;
	if (chosen && !(stream->file.chosen = psi_copy_text(stream->layout.allocator, path)))
		return -ENOMEM;

	/* Its pages cost nothing until they are touched. */
	err = psi_buffer_reserve(&stream->arena, stream->layout.allocator,
				 budget->merge_bytes + budget->extent_bytes, 1);
	if (err)
		return err;
	stream->filling.rows = stream->arena.data;
	stream->held.rows = stream->filling.rows + budget->load_bytes;
	stream->writer.extent = stream->filling.rows + budget->merge_bytes;
	psi_load_clear(&stream->filling, budget);
	return 0;
}

int psort_stream_new(struct psort_stream **result, const struct psort_stream_options *given)
{
	struct psort_stream_options options;

	if (!result || !given)
		return psi_fail(-EINVAL, "the options or the place for the stream is NULL");
	*result = NULL;

	int cancel_state;
	int err = psi_copy_sized(&options, sizeof options, given, "psort_stream_options");

	struct psi_lease lease;

	if (err || (err = check(&options)) ||
	    (err = psi_lease_begin(&lease, options.driver, options.order)))
		return err;

	struct psort_stream *const stream =
		psi_allocate(lease.context.allocator, 1, sizeof *stream);

	if (!stream) {
		psi_lease_end(&lease);
		return -ENOMEM;
	}
	stream->file.fd = -1;
	stream->work.lease = lease;
	stream->layout.allocator = lease.context.allocator;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	err = start(stream, &options);
	pthread_setcancelstate(cancel_state, NULL);
	if (err)
		psort_stream_free(stream);
	else
		*result = stream;
	return err;
}

static int check_stream(const struct psort_stream *stream)
{
	if (!stream)
		return psi_fail(-EINVAL, "the stream is NULL");
	if (stream->failure.error)
		return psi_result_restore(&stream->failure);
	return stream->work.cancelled ? -ECANCELED : 0;
}

static int fail(struct psort_stream *stream, int err)
{
	if (err == -ECANCELED)
		psi_explain("the stream was cancelled");
	if (stream)
		psi_result_save(&stream->failure, err);
	return err;
}

int psort_stream_push(struct psort_stream *stream, const void *rows, size_t count)
{
	int err = check_stream(stream);

	if (!err && stream->pulling)
		err = psi_fail(-EINVAL, "rows were pushed after a pull had ended the input");
	if (!err)
		err = psi_array_check(rows, count, stream->layout.row_size);
	if (!err)
		err = psi_stream_add(stream, rows, count);
	return err ? fail(stream, err) : 0;
}

int psort_stream_pull(struct psort_stream *stream, const void **rows, size_t *count)
{
	struct psort_run next = { 0 };
	int cancel_state, err = check_stream(stream);

	if (!rows || !count)
		return fail(stream, err ? err : psi_fail(-EINVAL, "rows or count is NULL"));
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	if (!err && !stream->pulling) {
		stream->pulling = true;
		err = psi_stream_end_input(stream);
		if (!err)
			err = psi_stream_start_output(stream);
	}
	if (!err)
		err = psi_stream_next(stream, &next);
	pthread_setcancelstate(cancel_state, NULL);
	*rows = next.rows;
	*count = next.count;
	return err ? fail(stream, err) : 0;
}

void psort_stream_cancel(struct psort_stream *stream)
{
	if (stream)
		psi_work_cancel(&stream->work);
}

void psort_stream_free(struct psort_stream *stream)
{
	int cancel_state;

	if (!stream)
		return;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	psi_work_free(&stream->work);
	psi_merger_free(&stream->merger);
	psi_fd_close(&stream->file.fd);
	psi_release(stream->file.chosen);
	psi_release(stream->file.spent);
	psi_buffer_free(&stream->runs);
	psi_buffer_free(&stream->arena);
	psi_layout_free(&stream->layout);
	psi_release(stream);
	pthread_setcancelstate(cancel_state, NULL);
}
