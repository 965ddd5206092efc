/*
 * A wide order is a list of steps, each of which fills one part of a wide row. A plain key needs
 * none if it lies in the copy of the row.
 */
#include "order/computed.h"

#include "kernel/move.h"
#include "order/chunked.h"
#include "order/collate.h"
#include "order/compare.h"
#include "order/made.h"
#include "order/natural.h"
#include "os/error.h"

#include <errno.h>

/* Learning a locale's table costs as much as weighing about so many words without it. */
enum { TABLE_MIN_ROWS = 2048 };

/* A key of the caller's takes at most so many steps, and becomes at most so many keys. */
enum { PARTS_MAX = 2 };

enum { PREFETCH_ROWS = 12 };

enum action {
	COMPUTE,    /* a slice of what the caller's function writes */
	NATURAL,    /* a slice of a text's natural form */
	TERMINATE,  /* a slice of a copy of a text, followed by a NUL; NULL for a null */
	WEIGH,	    /* a slice of the rough weights of a text that is in the wide row already */
	COPY,	    /* a plain value; zeros for a null */
	COPY_SLICE, /* a plain text, as a slice */
	MARK	    /* the byte that says whether a plain value is null */
};

struct psi_wide_step {
	enum action action;
	struct psi_field from;
	size_t to;
};

/* ---- Comparing what the keys leave open ---- */

/* A collated text in a wide row is a char pointer, or else a slice that TERMINATE made. */
static inline struct psort_slice collated_text(const struct psi_field *field, uintptr_t row)
{
	struct psort_slice text = { NULL, 0 };

	if (field->type == PSORT_SLICE)
		memcpy(&text, psi_value_at(field, row), sizeof text);
	else if (!psi_is_null(field, row))
		text = psi_slice_read(field, row);
	return text;
}

static int compare_collated(const struct psi_weights *weights, const struct psi_field *field,
			    uintptr_t a, uintptr_t b)
{
	const struct psort_slice x = collated_text(field, a), y = collated_text(field, b);

	if (!x.data || !y.data)
		return psi_marker(field, !x.data) - psi_marker(field, !y.data);
	return field->flags & PSORT_DESCENDING ? psi_collate(weights, y, x) :
						 psi_collate(weights, x, y);
}

static int compare_rest(const void *a, const void *b, void *context)
{
	const struct psi_wide *const wide = context;

	for (size_t k = wide->order.key_count; k < wide->key_count; k++) {
		const struct psi_field field = psi_field_of_key(&wide->keys[k], false);
		const int sign = field.flags & PSORT_COLLATE ?
					 compare_collated(wide->weights, &field, (uintptr_t)a,
							  (uintptr_t)b) :
					 psi_compare_field(&field, (uintptr_t)a, (uintptr_t)b);

		if (sign)
			return sign;
	}
	if (!psi_comparer_is_set(&wide->source.caller))
		return 0;
	return wide->by_address ?
		       psi_after(&wide->source.caller, psi_load_pointer(a), psi_load_pointer(b)) :
		       psi_after(&wide->source.caller, a, b);
}

/* ---- Planning ---- */

struct plan {
	struct psi_wide *wide;
	size_t row_size;
	size_t exact_keys; /* how many come before the comparator; 0 until that is known */
};

/* Adds a step that fills length more bytes of the row, and returns the key that reads them. */
static struct psort_key add_step(struct plan *plan, enum action action, struct psi_field from,
				 enum psort_type type, unsigned flags, size_t length)
{
	struct psi_wide *const wide = plan->wide;
	const size_t to = plan->row_size;

	wide->steps[wide->step_count++] = (struct psi_wide_step){ action, from, to };
	plan->row_size = psi_min(to + psi_round_up(length, 8), (size_t)PTRDIFF_MAX + 1);
	return (struct psort_key){ type, flags, to, length };
}

static struct psort_key add_slice(struct plan *plan, enum action action, struct psi_field from,
				  unsigned flags)
{
	return add_step(plan, action, from, PSORT_SLICE, flags, sizeof(struct psort_slice));
}

static void add_key(struct plan *plan, struct psort_key key)
{
	plan->wide->keys[plan->wide->key_count++] = key;
}

/* The key that reads a value as it is: in the copy of the row, or else in a copy of its own. */
static struct psort_key keep_value(struct plan *plan, struct psi_field field)
{
	if (!plan->wide->by_address && !plan->wide->source.pointers)
		return (struct psort_key){ field.type, field.flags, field.base, field.length };
	if (field.type == PSORT_OFFSET_TEXT ||
	    (field.type == PSORT_CHAR_ARRAY && field.length > sizeof(struct psort_slice) &&
	     plan->wide->by_address))
		return add_slice(plan, COPY_SLICE, field, field.flags);
	return add_step(plan, COPY, field, field.type, field.flags, field.length);
}

static void plan_collated(struct plan *plan, struct psi_field field)
{
	const struct psort_key text = field.type == PSORT_CHAR_POINTER ?
					      keep_value(plan, field) :
					      add_slice(plan, TERMINATE, field, field.flags);

	if (!plan->exact_keys) {
		struct psi_field from = psi_field_of_key(&text, false);

		from.marked = field.marked;
		add_key(plan, add_slice(plan, WEIGH, from, field.flags & PSORT_DESCENDING));
		plan->exact_keys = plan->wide->key_count;
	}
	add_key(plan, text);
}

static void plan_key(struct plan *plan, struct psi_field field)
{
	if (field.flags & PSORT_COLLATE && psi_collates_as_bytes())
		field.flags &= ~(unsigned)PSORT_COLLATE;
	if (field.flags & PSORT_COLLATE) {
		plan_collated(plan, field);
	} else if (field.flags & PSORT_NATURAL) {
		add_key(plan, add_slice(plan, NATURAL, field, field.flags & PSORT_DESCENDING));
	} else if (field.type == PSORT_COMPUTED) {
		add_key(plan, add_slice(plan, COMPUTE, field, field.flags));
	} else {
		if (field.valid || (field.chunked && field.marked))
			add_key(plan, add_step(plan, MARK, field, PSORT_UINT, 0, 1));
		add_key(plan, keep_value(plan, field));
	}
}

/* Also gives the source a copy of its keys. */
static int allocate(struct psi_wide *wide, const struct psi_allocator *allocator)
{
	struct psi_order *const source = &wide->source;
	const size_t count = source->key_count;
	bool collated = false;
	void *parts[4];

	for (size_t k = 0; k < count; k++)
		collated |= !!(psi_field_of(source, k).flags & PSORT_COLLATE);

	const size_t sizes[] = { PARTS_MAX * count * sizeof *wide->steps,
				 PARTS_MAX * count * sizeof *wide->keys,
				 count * sizeof *source->keys,
				 collated ? sizeof *wide->weights : 0 };
	const int err = psi_buffer_divide(&wide->memory, allocator, sizes, parts, PSI_COUNT(parts));

	if (err)
		return err;
	wide->steps = parts[0];
	wide->keys = parts[1];
	if (source->keys)
		source->keys = memcpy(parts[2], source->keys, sizes[2]);
	if (collated)
		wide->weights = memset(parts[3], 0, sizes[3]);
	return 0;
}

int psi_wide_init_array(struct psi_wide *wide, const struct psi_allocator *allocator,
			const struct psi_order *source, size_t count, bool by_address)
{
	const size_t head = by_address ? sizeof(void *) : source->row_size;
	struct plan plan = { wide, psi_round_up(head, 8), 0 };

	PSI_ASSERT(source->key_count && !source->index_mask && !source->caller.plain);
	PSI_ASSERT(by_address || !source->columns);
	*wide = (struct psi_wide){ .source = *source, .by_address = by_address };

	const int err = allocate(wide, allocator);

	if (err)
		return err;
	for (size_t k = 0; k < source->key_count; k++)
		plan_key(&plan, psi_field_of(source, k));
	if (plan.row_size > PTRDIFF_MAX / 2) {
		psi_wide_free(wide);
		return psi_fail(-ENOMEM, "a row and its keys are too large for memory");
	}
	if (plan.exact_keys && count >= TABLE_MIN_ROWS)
		psi_weights_learn(wide->weights);

	/* A comparator may rely on the alignment of the row's type, which divides its size. */
	const size_t alignment = psi_min(head & -head, 64);
	struct psort_order order = { .row_size = psi_round_up(plan.row_size, alignment),
				     .keys = wide->keys,
				     .key_count =
					     plan.exact_keys ? plan.exact_keys : wide->key_count,
				     .compare = source->caller.with_context,
				     .context = source->caller.context };

	if (plan.exact_keys || (by_address && order.compare)) {
		order.compare = compare_rest;
		order.context = wide;
	}
	psi_order_init(&wide->order, &order, NULL);
	return 0;
}

int psi_wide_init(struct psi_wide *wide, const struct psi_allocator *allocator,
		  const struct psort_order *source)
{
	struct psi_order order;

	psi_order_init(&order, source, NULL);
	return psi_wide_init_array(wide, allocator, &order, SIZE_MAX, false);
}

void psi_wide_free(struct psi_wide *wide)
{
	psi_buffer_free(&wide->memory);
}

/*
 * ---- Widening ----
 *
 * Each of these writes at the start of some room, and returns how many bytes it keeps there. More
 * than the room is what it needs, and less than zero an error.
 */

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
	const struct psort_slice text = collated_text(from, (uintptr_t)wide_row);

	if (!room.bytes)
		return 1;
	*room.at = first_byte(from, !text.data);
	if (!text.data)
		return 1;
	return length_of(from->marked + psi_weigh_roughly(wide->weights, room.at + from->marked,
							  room.bytes - from->marked, text));
}

/* Any step but COMPUTE. */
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
	case MARK:
		out[step->to] = psi_marker(from, psi_is_null(from, item));
		return 0;
	case COPY:
		if (psi_is_null(from, item))
			memset(out + step->to, 0, from->length);
		else
			psi_copy_row(out + step->to, psi_value_at(from, item), from->length);
		return 0;
	case COPY_SLICE:
		if (!psi_is_null(from, item))
			slice = psi_slice_read(from, item);
		break;
	case TERMINATE:
		if (psi_is_null(from, item))
			break;
		kept = write_terminated(from, row, item, room);
		slice = (struct psort_slice){ room.at, (size_t)kept - 1 };
		break;
	default:
		kept = step->action == WEIGH ? write_weights(wide, from, out, room) :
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
	if (wide->step_count == 1 && wide->steps->action == COMPUTE && !wide->by_address &&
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

			if (step->action == COMPUTE) {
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
