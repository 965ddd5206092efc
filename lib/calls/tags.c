/*
 * The first keys enter a tag as codes, where they have few values (codes.h). The rest of the tag is
 * the window of key bytes that follows. Its top bits are often the same in every row, as in dates
 * of one year, so the window is first scaled to the range of values that a sample shows.
 */
#include "calls/tags.h"

#include "kernel/word.h"

enum { SAMPLES = 64 };

/* Seeking codes pays from this many lanes' worth of rows on. */
enum { CODED_MIN_LANES = 8 };

/* Spends the tag on the range of windows that a sample shows, and some to each side. */
static void fit_tags(struct psi_tags *tags)
{
	const struct psi_range *const table = tags->table;
	uint64_t positions[SAMPLES], windows[SAMPLES];

	for (size_t i = 0; i < SAMPLES; i++)
		positions[i] = psi_sample_position(table->count, SAMPLES, i, 0);
	psi_read_windows(table->order,
			 &(struct psi_batch){ table->rows, SAMPLES, positions, UINT64_MAX },
			 &tags->reading, windows);
	psi_sort_words(&psi_kernel()->words64, windows, SAMPLES);

	const uint64_t low = windows[0], high = windows[SAMPLES - 1], span = high - low;

	if (windows[SAMPLES / 8] == windows[SAMPLES - SAMPLES / 8]) {
		tags->has_windows = false;
		return;
	}
	tags->low = low > span ? low - span : 0;
	tags->high = ~high > span ? high + span : UINT64_MAX;
	tags->shift = (unsigned)__builtin_clzll(tags->high - tags->low);
}

bool psi_tags_init(struct psi_tags *tags, const struct psi_range *table, unsigned room_bits)
{
	const struct psi_order *const order = table->order;
	const bool compares = psi_comparer_is_set(&order->last);

	*tags = (struct psi_tags){ .table = table, .has_windows = true };
	/* A worker gets keys, so there would be nothing to gain. */
	if (!order->key_count || table->sort->setting.sorter || table->count < SAMPLES ||
	    room_bits < 8)
		return false;
	tags->reading = psi_reading_at(order, psi_start_place(order), 8);

	const size_t bytes = psi_key_bytes_bound(order, psi_start_place(order));
	const bool window_is_all = tags->reading.ends && !compares && 8 * bytes <= room_bits;

	if (table->count >= CODED_MIN_LANES * table->sort->tuning->lane_rows &&
	    !(window_is_all && bytes == 1))
		psi_codes_init(&tags->codes, table,
			       window_is_all ? PSI_TALLIED_MAX_BITS : room_bits);
	if (tags->codes.keys == order->key_count) {
		tags->has_windows = false;
		tags->whole_bits = compares ? 0 : tags->codes.bits;
	} else if (window_is_all) {
		psi_codes_free(&tags->codes);
		tags->whole_bits = tags->reading.counted ? room_bits : 8 * (unsigned)bytes;
	} else {
		tags->reading = psi_reading_at(order, (struct psi_place){ tags->codes.keys, 0 }, 8);
		fit_tags(tags);
	}
	return tags->has_windows || tags->codes.keys;
}

void psi_tags_make(struct psi_tags *tags, size_t first, size_t count, uint64_t *restrict out)
{
	const struct psi_batch batch = { .rows = psi_range_row(tags->table, first),
					 .count = count };
	const uint64_t low = tags->low, high = tags->high;
	const unsigned shift = tags->shift;

	if (tags->has_windows)
		psi_read_windows(tags->table->order, &batch, &tags->reading, out);
	else
		memset(out, 0, count * sizeof *out);
	for (size_t i = 0; high && i < count; i++) {
		const uint64_t above = out[i] > low ? out[i] : low;

		out[i] = ((above < high ? above : high) - low) << shift;
	}
	psi_codes_prepend(&tags->codes, &batch, out);
}
