/*
 * Makes wide rows, by taking the steps of a wide order for each of the caller's rows.
 *
 * A step writes at the start of the room that is left in a block, and returns how many bytes it
 * keeps there. A result over the room is the room that it needs, and one under zero is an error.
 * The block advances only once all of a row's steps have fitted, so a row can simply be tried
 * again.
 */
#include "order/computed.h"

#include "kernel/move.h"
#include "order/chunked.h"
#include "order/collate.h"
#include "order/natural.h"
#include "order/steps.h"

/* How far ahead the text behind a pointer is fetched, so that it arrives in time. */
enum { PREFETCH_ROWS = 12 };

struct room {
	unsigned char *at;
	size_t bytes;
};

static inline ptrdiff_t length_of(size_t bytes)
{
	return (ptrdiff_t)psi_min(bytes, PTRDIFF_MAX);
}

PSI_INLINE ptrdiff_t compute(const struct psi_field *from, const void *row, struct room room)
{
	return psi_how_of(from)->write(room.at, room.bytes, row, psi_how_of(from)->context);
}

/* A made key that may be null starts with this byte, which a descending key then inverts. */
static inline unsigned char first_byte(const struct psi_field *from, bool null)
{
	return psi_marker(from, null) == !!(from->flags & PSORT_DESCENDING) ? 1 : 2;
}

static ptrdiff_t write_natural(const struct psi_field *from, const void *row, uintptr_t item,
			       struct room room)
{
	const bool fold = from->flags & PSORT_FOLD_CASE;

	if (from->type == PSORT_COMPUTED) {
		const ptrdiff_t result = compute(from, row, room);

		if (result < 0)
			return result;

		const size_t length = (size_t)result;

		if (length > PTRDIFF_MAX / 4)
			return PTRDIFF_MAX;
		if (length + psi_natural_room(length) > room.bytes)
			return length_of(length + psi_natural_room(length));

		const size_t kept = psi_natural_write(
			room.at + length, (struct psort_slice){ room.at, length }, fold);

		memmove(room.at, room.at + length, kept);
		return length_of(kept);
	}

	const bool null = psi_is_null(from, item);
	const struct psort_slice text =
		null ? (struct psort_slice){ "", 0 } : psi_slice_read(from, item);
	const size_t most = from->marked + psi_natural_room(text.length);

	if (most > room.bytes)
		return length_of(most);
	*room.at = first_byte(from, null);
	return length_of(from->marked + psi_natural_write(room.at + from->marked, text, fold));
}

static ptrdiff_t write_terminated(const struct psi_field *from, const void *row, uintptr_t item,
				  struct room room)
{
	size_t length;

	if (from->type == PSORT_COMPUTED) {
		const ptrdiff_t result = compute(from, row, room);

		if (result < 0)
			return result;
		length = (size_t)result;
	} else {
		const struct psort_slice text = psi_slice_read(from, item);

		length = text.length;
		if (length < room.bytes)
			memcpy(room.at, text.data, length);
	}
	if (length < room.bytes)
		room.at[length] = 0;
	return length_of(length + 1);
}

static ptrdiff_t write_weights(const struct psi_wide *wide, const struct psi_field *from,
			       const unsigned char *wide_row, struct room room)
{
	const struct psort_slice text = psi_collated_text(from, (uintptr_t)wide_row);

	if (!room.bytes)
		return 1;
	*room.at = first_byte(from, !text.data);
	if (!text.data)
		return 1;
	return length_of(from->marked + psi_weigh_roughly(wide->weights, room.at + from->marked,
							  room.bytes - from->marked, text));
}

/* Any step but PSI_COMPUTE. */
static ptrdiff_t take_step(const struct psi_wide *wide, const struct psi_wide_step *step,
			   unsigned char *out, const unsigned char *row, struct room room)
{
	const struct psi_field *from = &step->from;
	uintptr_t item = psi_item_of(&wide->source, row);
	struct psort_slice slice = { NULL, 0 };
	struct psi_two_cells cells;
	struct psi_field fetched;
	ptrdiff_t kept = 0;

	if (from->chunked) {
		fetched = *from;
		psi_fetch_two(&fetched, &item, &item, &cells);
		from = &fetched;
	}
	switch (step->action) {
	case PSI_MARK:
		out[step->to] = psi_marker(from, psi_is_null(from, item));
		return 0;
	case PSI_COPY:
		if (psi_is_null(from, item))
			memset(out + step->to, 0, from->length);
		else
			psi_copy_row(out + step->to, psi_value_at(from, item), from->length);
		return 0;
	case PSI_COPY_SLICE:
		if (!psi_is_null(from, item))
			slice = psi_slice_read(from, item);
		break;
	case PSI_TERMINATE:
		if (psi_is_null(from, item))
			break;
		kept = write_terminated(from, row, item, room);
		slice = (struct psort_slice){ room.at, (size_t)kept - 1 };
		break;
	default:
		kept = step->action == PSI_WEIGH ? write_weights(wide, from, out, room) :
						   write_natural(from, row, item, room);
		slice = (struct psort_slice){ room.at, (size_t)kept };
	}
	memcpy(out + step->to, &slice, sizeof slice);
	return kept;
}

/* Text behind a pointer may lie anywhere. */
static inline void prefetch_text(const struct psi_order *source, const struct psi_field *field,
				 const unsigned char *row)
{
	if (source->pointers)
		__builtin_prefetch(psi_load_pointer(row));
	else if (psi_type_is(field->type, PSI_POINTER) && !field->chunked)
		__builtin_prefetch(psi_load_pointer(psi_value_at(field, (uintptr_t)row)));
}

/* The usual case has a loop of its own: a copy of the row, and one computed key right after it. */
PSI_INLINE void widen_by_one(const struct psi_wide *wide, unsigned char *out,
			     const unsigned char *row, size_t count, struct psi_key_block *block,
			     ptrdiff_t *result, size_t size)
{
	const struct psort_computed how = *psi_how_of(&wide->steps->from);
	const size_t to = wide->steps->to, wide_size = wide->order.row_size, margin = block->margin;
	unsigned char *at = block->at, *const end = at + block->room;
	ptrdiff_t kept = 0;
	size_t i = 0;

	for (; i < count && (size_t)(end - at) >= margin; i++, row += size, out += wide_size) {
		kept = how.write(at, (size_t)(end - at), row, how.context);
		if ((size_t)kept > (size_t)(end - at))
			break;
		psi_copy_row(out, row, size);
		memcpy(out + to, &(struct psort_slice){ at, (size_t)kept },
		       sizeof(struct psort_slice));
		at += kept;
	}
	*block = (struct psi_key_block){ at, (size_t)(end - at), margin,
					 psi_max(margin, (size_t)kept) };
	*result = kept < 0 ? psi_computed_failed(kept) : (ptrdiff_t)i;
}

ptrdiff_t psi_widen(const struct psi_wide *wide, void *wide_rows, const void *rows, size_t count,
		    struct psi_key_block *block)
{
	if (wide->step_count == 1 && wide->steps->action == PSI_COMPUTE && !wide->by_address &&
	    !wide->source.pointers) {
		ptrdiff_t result;

		PSI_FOR_ROW_SIZE(wide->source.row_size, widen_by_one, wide, wide_rows, rows, count,
				 block, &result);
		return result;
	}

	const struct psi_wide_step *const steps = wide->steps, *const end =
								       steps + wide->step_count;
	const size_t size = wide->source.row_size, wide_size = wide->order.row_size;
	const struct psi_field first = psi_field_of(&wide->source, 0);
	const unsigned char *row = rows;
	unsigned char *out = wide_rows;

	for (size_t i = 0; i < count; i++, row += size, out += wide_size) {
		struct room room = { block->at, block->room };

		if (room.bytes < block->margin) {
			block->needed = block->margin;
			return (ptrdiff_t)i;
		}
		if (i + PREFETCH_ROWS < count)
			prefetch_text(&wide->source, &first, row + PREFETCH_ROWS * size);
		if (wide->by_address)
			memcpy(out, (const void *)&row, sizeof row);
		else
			psi_copy_row(out, row, size);
		for (const struct psi_wide_step *step = steps; step < end; step++) {
			ptrdiff_t kept;

			if (step->action == PSI_COMPUTE) {
				kept = compute(&step->from, row, room);
				memcpy(out + step->to,
				       &(struct psort_slice){ room.at, (size_t)kept },
				       sizeof(struct psort_slice));
			} else {
				kept = take_step(wide, step, out, row, room);
			}
			if (kept < 0)
				return psi_computed_failed(kept);
			if ((size_t)kept > room.bytes) {
				block->needed = block->room - room.bytes + (size_t)kept;
				return (ptrdiff_t)i;
			}
			room.at += kept;
			room.bytes -= (size_t)kept;
		}
		block->at = room.at;
		block->room = room.bytes;
	}
	return (ptrdiff_t)count;
}
