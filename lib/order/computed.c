/*
 * Plans a wide order: what its rows hold, and how they compare. The plan is a list of steps, each
 * of which fills one part of a wide row (steps.h). A plain key needs none if it lies in the copy of
 * the row.
 */
#include "order/computed.h"

#include "order/collate.h"
#include "order/compare.h"
#include "order/steps.h"
#include "os/error.h"

#include <errno.h>

/* Learning a locale's table costs as much as weighing about so many words without it. */
enum { TABLE_MIN_ROWS = 2048 };

/* A key of the caller's takes at most so many steps, and becomes at most so many keys. */
enum { PARTS_MAX = 2 };

/* ---- Comparing what the keys leave open ---- */

static int compare_collated(const struct psi_weights *weights, const struct psi_field *field,
			    uintptr_t a, uintptr_t b)
{
	const struct psort_slice x = psi_collated_text(field, a), y = psi_collated_text(field, b);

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
static struct psort_key add_step(struct plan *plan, enum psi_action action, struct psi_field from,
				 enum psort_type type, unsigned flags, size_t length)
{
	struct psi_wide *const wide = plan->wide;
	const size_t to = plan->row_size;

	wide->steps[wide->step_count++] = (struct psi_wide_step){ action, from, to };
	plan->row_size = psi_min(to + psi_round_up(length, 8), (size_t)PTRDIFF_MAX + 1);
	return (struct psort_key){ type, flags, to, length };
}

static struct psort_key add_slice(struct plan *plan, enum psi_action action, struct psi_field from,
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
		return add_slice(plan, PSI_COPY_SLICE, field, field.flags);
	return add_step(plan, PSI_COPY, field, field.type, field.flags, field.length);
}

static void plan_collated(struct plan *plan, struct psi_field field)
{
	const struct psort_key text = field.type == PSORT_CHAR_POINTER ?
					      keep_value(plan, field) :
					      add_slice(plan, PSI_TERMINATE, field, field.flags);

	if (!plan->exact_keys) {
		struct psi_field from = psi_field_of_key(&text, false);

		from.marked = field.marked;
		add_key(plan, add_slice(plan, PSI_WEIGH, from, field.flags & PSORT_DESCENDING));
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
		add_key(plan, add_slice(plan, PSI_NATURAL, field, field.flags & PSORT_DESCENDING));
	} else if (field.type == PSORT_COMPUTED) {
		add_key(plan, add_slice(plan, PSI_COMPUTE, field, field.flags));
	} else {
		if (field.valid || (field.chunked && field.marked))
			add_key(plan, add_step(plan, PSI_MARK, field, PSORT_UINT, 0, 1));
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
