/* Turns rows into the bytes of a run, and back. */
#include "stream/run.h"

#include "kernel/move.h"

#include <errno.h>

_Static_assert(sizeof(size_t) == sizeof(void *), "a length is stored in a pointer's place");

enum { PREFETCH_ROWS = 16, STEP_BYTES = 1 << 20 };

static size_t stored_pointer(struct psort_slice text)
{
	return text.data ? text.length + 1 : 0;
}

/* Returns its size, or 0 if it does not fit the writer's extent. */
PSI_INLINE size_t store_quickly(struct psi_writer *writer, const struct psi_layout *restrict layout,
				const unsigned char *row)
{
	unsigned char *const to = writer->at;
	const size_t room = (size_t)(writer->end - to);
	size_t bytes = layout->row_size;

	if (bytes > room)
		return 0;
	psi_copy_row(to, row, bytes);
	for (size_t m = 0; m < layout->member_count; m++) {
		const struct psort_slice text = psi_member_text(layout->members[m], row);
		const size_t stored = stored_pointer(text);

		if (text.length > room - bytes)
			return 0;
		memcpy(to + layout->members[m].offset, &stored, sizeof stored);
		if (text.length)
			memcpy(to + bytes, text.data, text.length);
		bytes += text.length;
	}
	writer->at += bytes;
	return bytes;
}

/* The member with the least offset from a place on, or NULL. */
static const struct psi_member *next_member(const struct psi_layout *layout, size_t offset)
{
	const struct psi_member *next = NULL;

	for (const struct psi_member *member = layout->members;
	     member < layout->members + layout->member_count; member++)
		if (member->offset >= offset && (!next || member->offset < next->offset))
			next = member;
	return next;
}

static int store_in_pieces(struct psi_file *file, struct psi_writer *writer,
			   const struct psi_layout *layout, const unsigned char *row)
{
	size_t at = 0;
	int err = 0;

	for (const struct psi_member *member; !err && (member = next_member(layout, at));
	     at = member->offset + sizeof(size_t)) {
		const size_t stored = stored_pointer(psi_member_text(*member, row));

		err = psi_write(file, writer, row + at, member->offset - at);
		if (!err)
			err = psi_write(file, writer, &stored, sizeof stored);
	}
	if (!err)
		err = psi_write(file, writer, row + at, layout->row_size - at);
	for (size_t m = 0; m < layout->member_count && !err; m++) {
		const struct psort_slice text = psi_member_text(layout->members[m], row);

		err = psi_write(file, writer, text.data, text.length);
	}
	return err;
}

PSI_INLINE void prefetch_texts(const struct psi_layout *layout, const unsigned char *row)
{
	for (size_t m = 0; m < layout->member_count; m++) {
		const unsigned char *const text = psi_load_pointer(row + layout->members[m].offset);

		__builtin_prefetch(text);
		psi_prefetch_beyond(text, 40);
	}
}

int psi_store_rows(struct psi_file *file, struct psi_writer *writer,
		   const struct psi_layout *layout, struct psort_run rows,
		   struct psi_stored_run *run, const atomic_bool *stop)
{
	const size_t size = layout->row_size;
	const size_t step = layout->member_count ? 1 : psi_divide_up(STEP_BYTES, size);
	size_t total = 0, largest = psi_max(run->largest, size);
	int err = 0;

	for (size_t i = 0, bytes; i < rows.count && !err; i += step, total += bytes) {
		const unsigned char *const row = (const unsigned char *)rows.rows + i * size;

		if (i + PREFETCH_ROWS < rows.count)
			prefetch_texts(layout, row + PREFETCH_ROWS * size);
		if (!layout->member_count) {
			bytes = psi_min(step, rows.count - i) * size;
			err = psi_write(file, writer, row, bytes);
		} else if ((bytes = store_quickly(writer, layout, row))) {
			largest = psi_max(largest, bytes);
			continue;
		} else {
			bytes = psi_row_bytes(layout, row);
			largest = psi_max(largest, bytes);
			err = store_in_pieces(file, writer, layout, row);
		}
		if (!err && *stop)
			err = -ECANCELED;
	}
	run->bytes += total;
	run->rows += rows.count;
	run->largest = largest;
	return err;
}

/* Decoded rows take a third of a window, and room for one at least. */
static size_t decoded_share(const struct psi_layout *layout, size_t bytes)
{
	return layout->member_count ? psi_max(layout->row_size, bytes / 3) : 0;
}

size_t psi_window_need(const struct psi_file *file, const struct psi_layout *layout,
		       const struct psi_stored_run *run)
{
	const size_t raw = run->largest + 2 * (file->extent_bytes / PSI_FRAMES);

	return psi_round_up(raw + decoded_share(layout, raw + raw / 2), 64);
}

struct psi_window psi_window_on(const struct psi_layout *layout, const struct psi_stored_run *run,
				unsigned char *memory, size_t bytes)
{
	const size_t decoded = decoded_share(layout, bytes);

	return (struct psi_window){ .left = { memory, 0 },
				    .rows_beyond = run->rows,
				    .reader = { .chain = run->start, .bytes_left = run->bytes },
				    .bytes = memory + decoded,
				    .room = bytes - decoded,
				    .rows = memory,
				    .row_room = (layout->member_count ? decoded : bytes) /
						layout->row_size };
}

/* Returns how many whole rows it found. */
static size_t decode(struct psi_window *window, const struct psi_layout *restrict layout)
{
	const size_t size = layout->row_size, filled = window->filled, most = window->row_room;
	const unsigned char *const bytes = window->bytes;
	unsigned char *to = window->rows;
	size_t count = 0, at = 0;

	for (size_t end; count < most && at + size <= filled; count++, to += size, at = end) {
		psi_copy_row(to, bytes + at, size);
		end = at + size;
		for (size_t m = 0; m < layout->member_count && end <= filled; m++) {
			const size_t stored = psi_load_size(bytes + at + layout->members[m].offset);

			psi_member_point(layout->members[m], to, stored ? bytes + end : NULL);
			end += stored - (stored > 0);
		}
		if (end > filled)
			break;
	}
	window->decoded = at;
	return count;
}

int psi_window_refill(struct psi_window *window, struct psi_file *file,
		      const struct psi_layout *layout)
{
	const size_t size = layout->row_size;
	size_t kept_from = window->decoded - window->left.count * size;

	for (size_t i = 0; layout->member_count && i < window->left.count; i++)
		kept_from -=
			psi_row_bytes(layout, (const unsigned char *)window->left.rows + i * size) -
			size;
	window->rows_beyond += window->left.count;
	window->filled -= kept_from;
	memmove(window->bytes, window->bytes + kept_from, window->filled);

	const int err = psi_read(file, &window->reader, window->bytes + window->filled,
				 window->room - window->filled, &window->filled);

	window->decoded = window->filled / size * size;
	window->rows_loaded = layout->member_count ? decode(window, layout) : window->filled / size;
	window->rows_beyond -= window->rows_loaded;
	window->left = (struct psort_run){ window->rows, window->rows_loaded };
	return err;
}
