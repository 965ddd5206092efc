/* Copies a stream's order, and finds the members that point. */
#include "stream/layout.h"

#include "executor/memory.h"
#include "order/check.h"
#include "order/prepare.h"
#include "os/error.h"

#include <psort/error.h>

#include <errno.h>

static bool points(const struct psort_key *key)
{
	return key->type == PSORT_SLICE || key->type == PSORT_CHAR_POINTER;
}

static int check_carried(const struct psort_stream_options *options)
{
	const struct psort_order as_keys = { .row_size = options->order->row_size,
					     .keys = options->carried,
					     .key_count = options->carried_count };
	const int err = as_keys.key_count ? psi_order_check(&as_keys, NULL, 0) : 0;

	if (err)
		return psi_fail(err, "carried: %s", psort_last_error());
	for (size_t i = 0; i < as_keys.key_count; i++)
		if (!points(&as_keys.keys[i]))
			return psi_fail(-EINVAL,
					"carried member %zu is no slice or char pointer; the row "
					"itself is always kept",
					i);
	return 0;
}

/* A pointer changes as its row is stored, so nothing else may read its bytes. */
static int add_member(struct psi_layout *layout, size_t index, size_t key_count)
{
	const struct psort_key *const key = &layout->keys[index];
	bool known = false;

	for (size_t i = 0; i < key_count; i++) {
		const struct psort_key *const other = &layout->keys[i];

		if (other->offset == key->offset && other->type == key->type)
			known |= i < index;
		else if (other->offset < key->offset + sizeof(void *) &&
			 key->offset < other->offset + other->length)
			return psi_fail(-EINVAL, "a key overlaps the pointer at offset %zu",
					key->offset);
	}
	if (!known)
		layout->members[layout->member_count++] =
			(struct psi_member){ key->offset, key->type == PSORT_SLICE };
	return 0;
}

int psi_layout_init(struct psi_layout *layout, const struct psort_stream_options *options)
{
	struct psort_order order = *options->order;
	const size_t count = order.key_count + options->carried_count;
	int err = check_carried(options);

	if (err)
		return err;
	if (order.flags & PSORT_ROWS_ARE_POINTERS)
		return psi_fail(-EINVAL, "a stream copies its rows, so they cannot be pointers");
	layout->keys = psi_allocate(layout->allocator, count, sizeof *layout->keys);
	layout->members = psi_allocate(layout->allocator, count, sizeof *layout->members);
	if (!layout->keys || !layout->members)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++)
		layout->keys[i] =
			i < order.key_count ? order.keys[i] : options->carried[i - order.key_count];
	for (size_t i = 0; i < count && !err; i++)
		err = points(&layout->keys[i]) ? add_member(layout, i, count) : 0;
	for (size_t i = 0; i < order.key_count; i++)
		layout->has_records |= order.keys[i].type == PSORT_RECORD;
	order.keys = layout->keys;
	psi_order_init(&layout->order, &order, NULL);
	layout->row_size = order.row_size;
	return err;
}

void psi_layout_free(struct psi_layout *layout)
{
	psi_release(layout->keys);
	psi_release(layout->members);
}
