/* Copies a stream's order, finds the members that point to text, and makes wide rows. */
#include "stream/layout.h"

#include "order/check.h"
#include "order/prepare.h"
#include "order/type.h"
#include "os/error.h"
#include "sort/chunk.h"
#include "stream/options.h"

#include <errno.h>

/* Several keys may name one member. options.c has checked that they then have the same type. */
static void add_member(struct psi_layout *layout, const struct psort_key *key)
{
	for (size_t m = 0; m < layout->member_count; m++)
		if (layout->members[m].offset == key->offset)
			return;
	layout->members[layout->member_count++] =
		(struct psi_member){ key->offset, key->type == PSORT_SLICE };
}

static size_t member_end(struct psi_member member)
{
	return member.offset + (member.is_slice ? sizeof(struct psort_slice) : sizeof(void *));
}

/* Lists the stretches of a row that lie between its members, in order of their offsets. */
static void find_gaps(struct psi_layout *layout)
{
	for (size_t at = 0; at < layout->row_size;) {
		size_t next = layout->row_size, after = next;

		for (size_t m = 0; m < layout->member_count; m++)
			if (member_end(layout->members[m]) > at &&
			    layout->members[m].offset < next) {
				next = layout->members[m].offset;
				after = member_end(layout->members[m]);
			}
		if (next > at) {
			layout->gaps[layout->gap_count++] = (struct psi_gap){ at, next - at };
			layout->gap_bytes += next - at;
		}
		at = after;
	}
}

static int prepare_order(struct psi_layout *layout, struct psort_order order)
{
	order.keys = layout->keys;
	psi_order_init(&layout->plain, &order, NULL);
	layout->widens = psi_needs_widening(&order);

	const int err =
		layout->widens ? psi_wide_init(&layout->wide, layout->allocator, &order) : 0;

	if (err)
		return err;
	layout->order = layout->widens ? &layout->wide.order : &layout->plain;
	layout->wide_size = layout->order->row_size;
	/*
	 * Each row needs a word for its position, and room that has three uses in turn: the
	 * sorter's other words, the two copies of a merge by comparator, and the rows of a batch.
	 */
	layout->work_bytes =
		sizeof(uint64_t) +
		psi_max(sizeof(uint64_t) * (psi_chunk_words(layout->order) - 1),
			layout->order->key_count ? layout->row_size : 2 * layout->wide_size);
	return 0;
}

int psi_layout_init(struct psi_layout *layout, const struct psort_stream_options *options,
		    const struct psi_allocator *allocator)
{
	const struct psort_order *const order = options->order;
	const size_t count = order->key_count + options->carried_count;
	const size_t sizes[] = { count * sizeof *layout->keys, count * sizeof *layout->members,
				 (count + 1) * sizeof *layout->gaps };
	void *parts[PSI_COUNT(sizes)];
	const int err =
		psi_buffer_divide(&layout->memory, allocator, sizes, parts, PSI_COUNT(sizes));

	if (err)
		return err;
	layout->allocator = allocator;
	layout->keys = parts[0];
	layout->members = parts[1];
	layout->gaps = parts[2];
	layout->row_size = order->row_size;
	layout->folds = options->combine || options->flags & PSORT_STREAM_UNIQUE;
	layout->combine = options->combine;
	layout->context = options->context;
	for (size_t i = 0; i < count; i++) {
		layout->keys[i] = *psi_key_or_carried(options, i);
		if (psi_type_is(layout->keys[i].type, PSI_POINTER))
			add_member(layout, &layout->keys[i]);
	}
	for (size_t i = 0; i < order->key_count; i++)
		layout->vets_rows |= psi_type_is(order->keys[i].type, PSI_VETTED) &&
				     !psi_type_is(order->keys[i].type, PSI_OUTSIDE);
	find_gaps(layout);
	return prepare_order(layout, *order);
}

void psi_layout_free(struct psi_layout *layout)
{
	psi_wide_free(&layout->wide);
	psi_buffer_free(&layout->memory);
}

int psi_layout_vet(const struct psi_layout *layout, const unsigned char *rows, size_t count)
{
	for (size_t m = 0; m < layout->member_count; m++) {
		const struct psi_member member = layout->members[m];

		for (size_t i = 0; member.is_slice && i < count; i++) {
			const struct psort_slice text =
				psi_member_text(member, rows + i * layout->row_size);

			if (!text.data && text.length)
				return psi_fail(-EINVAL, "a row has a NULL slice of length %zu",
						text.length);
		}
	}
	return layout->vets_rows ? psi_order_vet(&layout->plain, rows, 0, count) : 0;
}

unsigned char *psi_move_texts(const struct psi_layout *layout, unsigned char *row,
			      unsigned char *to)
{
	for (size_t m = 0; m < layout->member_count; m++) {
		const struct psort_slice text = psi_member_text(layout->members[m], row);

		if (text.data)
			psi_member_set(layout->members[m], row, memcpy(to, text.data, text.length),
				       text.length);
		to += text.length;
	}
	return to;
}

ptrdiff_t psi_layout_widen(const struct psi_layout *layout, unsigned char *wide,
			   const unsigned char *rows, size_t count, struct psi_buffer *keys)
{
	if (!layout->widens) {
		memcpy(wide, rows, count * layout->row_size);
		return 0;
	}
	for (size_t wanted = 1;;) {
		const int err = psi_buffer_reserve(keys, layout->allocator, wanted, 1);
		struct psi_key_block block = { keys->data, keys->size };
		const ptrdiff_t done =
			err ? err : psi_widen(&layout->wide, wide, rows, count, &block);
		const size_t used = keys->size - block.room;

		if (done < 0 || (size_t)done == count)
			return done < 0 ? done : (ptrdiff_t)used;

		/*
		 * Growing the buffer moves the keys, so all rows are widened again. Guess that the
		 * remaining rows have keys like those so far, and grow by at least a quarter.
		 */
		const size_t rest = count - (size_t)done - 1;

		wanted = used + block.needed + (done ? used / (size_t)done + 1 : 16) * rest;
		wanted = psi_max(wanted + psi_min(wanted, used) / 8, keys->size + keys->size / 4);
	}
}

int psi_row_keep(const struct psi_layout *layout, struct psi_kept_row *kept,
		 const unsigned char *row)
{
	const size_t sizes[] = { layout->wide_size, layout->row_size, psi_text_bytes(layout, row) };
	void *parts[PSI_COUNT(sizes)];
	const int err =
		psi_buffer_divide(&kept->memory, layout->allocator, sizes, parts, PSI_COUNT(sizes));

	kept->wide = NULL;
	if (err)
		return err;
	psi_move_texts(layout, memcpy(parts[1], row, layout->row_size), parts[2]);

	const ptrdiff_t key_bytes = psi_layout_widen(layout, parts[0], parts[1], 1, &kept->keys);

	kept->wide = key_bytes < 0 ? NULL : parts[0];
	return key_bytes < 0 ? (int)key_bytes : 0;
}

void psi_kept_row_free(struct psi_kept_row *kept)
{
	kept->wide = NULL;
	psi_buffer_free(&kept->memory);
	psi_buffer_free(&kept->keys);
}
