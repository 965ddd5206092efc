/*
 * Every rank has its rows in order, and rank i is to get the i-th equal share of them all.
 *
 * The plain method gathers a sample from every rank and takes its quantiles. But even shares need
 * many samples for each pair of ranks, and rows may be long. So each cut is found by a search
 * instead. Rank i leads the search for the cut that ends its own range. All searches go on at once,
 * and a rank needs memory for only one row of each.
 *
 * A cut is a position in each rank's rows, and its size is the sum of those positions. A search
 * keeps two cuts, low and high, and closes the gap between them:
 *
 *	rank 0	|-------L=====c======H------|		L, H: low and high
 *	rank 1	|---L========P=H------|			P: the probe
 *	rank 2	|----------L=c===H------------|		c: counted, just after the probe
 *
 * In each step:
 *
 * 1. The leader chooses a row between the two cuts, the probe. The rank that has it sends it to
 *    all.
 * 2. Each rank counts its rows up to the probe. Rows that tie with the probe count if their rank is
 *    earlier, so even equal keys are shared out evenly. But rows that fold must end on one rank, so
 *    then all ties count.
 * 3. The leader adds up the counts. They become the low cut if the sum is under the target, and
 *    else the high cut.
 *
 * While a search goes on, the size of low is under the target, and the size of high is not. The
 * search ends when either is near enough. Each rank counts only between its own low and high, so
 * those never cross. The final cuts are made to rise. So a comparator that contradicts itself
 * spoils the order, but every row still goes to exactly one rank.
 */
#include "stream/cuts.h"

#include <errno.h>

/* A cut may miss its target by a share divided by this. A smaller miss would cost more steps. */
enum { TOLERANCE_PARTS = 32 };

/*
 * Random probes need about 1.4 steps for each bit of the row count, and every third probe is
 * random. So this is enough for 64 bits. It only ends a search that a bad comparator keeps from
 * converging.
 */
enum { STEPS_MAX = 400 };

/*
 * A leader's verdict is a note with these three values: how the last count moved the cuts, and
 * which row is the next probe. Once the search is over, PROBE_RANK is ENDS_LOW or ENDS_HIGH.
 */
enum { LAST_MOVE, PROBE_RANK, PROBE_POSITION };
enum move { NO_MOVE, LOW_MOVES, HIGH_MOVES };
#define ENDS_LOW UINT64_MAX
#define ENDS_HIGH (UINT64_MAX - 1)

struct bounds {
	uint64_t low, high;
	uint64_t counted; /* up to the last probe */
};

struct search {
	struct psi_channel *channel;
	const struct psi_outbox *outbox;
	struct psi_bench *bench;
	/* For each cut: this rank's positions, and its leader's last verdict. */
	struct bounds *own;
	struct psi_note *verdicts;
	/* Of the cut that this rank leads: each rank's positions, and their sums. */
	struct bounds *led;
	struct bounds sums;
	uint64_t target, tolerance;
	bool is_last;
	struct psi_parcel probes;
	/* Room for three rows: a probe, the probe widened, and an own row widened. */
	struct psi_buffer rows;
};

static void move(struct bounds *bounds, enum move move)
{
	bounds->low = move == LOW_MOVES ? bounds->counted : bounds->low;
	bounds->high = move == HIGH_MOVES ? bounds->counted : bounds->high;
}

/* ---- The leader's part ---- */

/*
 * Sets the target from the ranks' counts of rows, which were just heard. With a limit, only that
 * many rows are shared out. If rows fold, nobody knows yet how many make up the limit, so all are.
 */
static void aim(struct search *search, uint64_t limit)
{
	const struct psort_group *const group = &search->channel->group;

	for (unsigned i = 0; i < group->ranks; i++)
		search->sums.high += search->led[i].high = search->channel->heard[i].values[0];
	PSI_ASSERT(group->ranks);

	const uint64_t rows = limit < search->sums.high && !search->outbox->store->layout.folds ?
				      limit :
				      search->sums.high;
	const uint64_t shares = group->rank + 1, longer = rows % group->ranks;

	search->target = rows / group->ranks * shares + (shares < longer ? shares : longer);
	search->tolerance = rows / group->ranks / TOLERANCE_PARTS;
	search->is_last = shares == group->ranks;
}

/*
 * Three kinds of probe take turns. The first is right at once if all ranks have similar rows, and
 * the second if the input is in order across the ranks. The third is random, and so makes progress
 * on any input.
 */
static void choose_probe(const struct search *search, unsigned step, uint64_t *note)
{
	const uint64_t between = search->sums.high - search->sums.low,
		       wanted = search->target - 1 - search->sums.low;
	uint64_t skipped =
		step % 3 == 1 ?
			wanted :
			psi_scramble((uint64_t)step << 32 | search->channel->group.rank) % between;
	const struct bounds *bounds = search->led;

	PSI_ASSERT(search->sums.low < search->target && search->target <= search->sums.high);

	for (; skipped >= bounds->high - bounds->low; bounds++)
		skipped -= bounds->high - bounds->low;
	if (step % 3 == 0) {
		const uint64_t own = bounds->high - bounds->low;
		const uint64_t alike = (uint64_t)((double)own * ((double)wanted / (double)between));

		skipped = alike < own ? alike : own - 1;
	}
	note[PROBE_RANK] = (uint64_t)(bounds - search->led);
	note[PROBE_POSITION] = bounds->low + skipped;
}

/*
 * Ends the search, or chooses its next probe. The last cut must not fall short of its target, since
 * rows after it are dropped. If rows fold, one key may have a row on every rank and cannot be
 * split, so a gap that small is final.
 */
static void decide(const struct search *search, unsigned step, uint64_t *note)
{
	const struct bounds *const sums = &search->sums;
	const bool folds = search->outbox->store->layout.folds;
	const bool high_is_near = sums->high - search->target <= search->tolerance;
	const bool low_is_near =
		search->target - sums->low <= (search->is_last ? 0 : search->tolerance);
	const bool may_go_on = step < STEPS_MAX &&
			       (!folds || sums->high - sums->low > search->channel->group.ranks);

	if (high_is_near || (!low_is_near && !may_go_on))
		note[PROBE_RANK] = ENDS_HIGH;
	else if (low_is_near)
		note[PROBE_RANK] = ENDS_LOW;
	else
		choose_probe(search, step, note);
}

/* Sums the counts that were just heard, and makes them the new low or high cut. */
static enum move add_up(struct search *search)
{
	const unsigned ranks = search->channel->group.ranks;

	search->sums.counted = 0;
	for (unsigned i = 0; i < ranks; i++)
		search->sums.counted += search->led[i].counted =
			search->channel->heard[i].values[0];

	const enum move made = search->sums.counted < search->target ? LOW_MOVES : HIGH_MOVES;

	for (unsigned i = 0; i < ranks; i++)
		move(&search->led[i], made);
	move(&search->sums, made);
	return made;
}

/* ---- Every rank's part ---- */

static bool is_open(const struct psi_note *verdict)
{
	return verdict->values[PROBE_RANK] < ENDS_HIGH;
}

/* Applies every leader's verdict. Returns whether any search goes on. */
static bool take_verdicts(struct search *search)
{
	bool goes_on = false;

	for (unsigned cut = 0; cut < search->channel->group.ranks; cut++) {
		search->verdicts[cut] = search->channel->heard[cut];
		move(&search->own[cut], (enum move)search->verdicts[cut].values[LAST_MOVE]);
		goes_on |= is_open(&search->verdicts[cut]);
	}
	return goes_on;
}

static int pack_probes(struct search *search)
{
	const struct psi_layout *const layout = &search->outbox->store->layout;
	struct psi_channel *const channel = search->channel;
	struct psi_view view = { .stride = layout->row_size, .count = 1 };
	int err = 0;

	search->probes.bytes = 0;
	for (const struct psi_note *verdict = search->verdicts;
	     verdict < search->verdicts + channel->group.ranks && !err; verdict++)
		if (verdict->values[PROBE_RANK] == channel->group.rank &&
		    !(err = psi_outbox_row(search->outbox, search->bench,
					   verdict->values[PROBE_POSITION], &view.rows)))
			err = psi_parcel_add(&search->probes, layout, &view);
	for (unsigned i = 0; i < channel->group.ranks; i++)
		channel->parcels[i] =
			(struct iovec){ search->probes.memory.data, search->probes.bytes };
	return err;
}

/* Counts this rank's rows before a probe, and with `ties` also those that tie with it. */
static int count_rows(struct search *search, struct bounds *bounds, const unsigned char *probe,
		      bool ties)
{
	const struct psi_layout *const layout = &search->outbox->store->layout;
	struct psi_bench *const bench = search->bench;
	unsigned char *const wide_probe = (unsigned char *)search->rows.data + layout->wide_size,
			     *const wide = wide_probe + layout->wide_size;
	ptrdiff_t result = psi_layout_widen(layout, wide_probe, probe, 1, &bench->cut_keys);

	bounds->counted = bounds->low;
	for (uint64_t end = bounds->high; bounds->counted < end && result >= 0;) {
		const uint64_t middle = bounds->counted + (end - bounds->counted) / 2;
		const unsigned char *row;

		if ((result = psi_outbox_row(search->outbox, bench, middle, &row)) ||
		    (result = psi_layout_widen(layout, wide, row, 1, &bench->probe_keys)) < 0)
			break;
		if (ties ? !psi_after(&layout->order->comparer, wide, wide_probe) :
			   psi_after(&layout->order->comparer, wide_probe, wide))
			bounds->counted = middle + 1;
		else
			end = middle;
	}
	PSI_ASSERT(bounds->low <= bounds->counted && bounds->counted <= bounds->high);
	return result < 0 ? (int)result : 0;
}

/*
 * Counts for one cut. Each rank's probes arrive in the order of their cuts, so this takes the next.
 */
static int count_for(struct search *search, unsigned cut)
{
	const struct psi_layout *const layout = &search->outbox->store->layout;
	struct psi_channel *const channel = search->channel;
	const uint64_t *const verdict = search->verdicts[cut].values;
	struct iovec *const arrival = &channel->arrivals[verdict[PROBE_RANK]];
	const unsigned char *probe = psi_packet_at(arrival->iov_base).data;
	int err = 0;

	arrival->iov_base =
		(void *)(uintptr_t)psi_decode_rows(layout, probe, 1, search->rows.data, NULL);
	if (verdict[PROBE_RANK] == channel->group.rank)
		search->own[cut].counted = verdict[PROBE_POSITION] + 1;
	else
		err = count_rows(search, &search->own[cut], search->rows.data,
				 layout->folds || channel->group.rank < verdict[PROBE_RANK]);
	channel->told[cut].values[0] = search->own[cut].counted;
	return err;
}

static bool run_searches(struct search *search)
{
	struct psi_channel *const channel = search->channel;
	struct psi_store *const store = channel->store;
	enum move made = NO_MOVE;

	for (unsigned step = 0;; step++) {
		uint64_t note[3] = { made };
		int err;

		decide(search, step, note);
		if (!psi_channel_tell_all(channel, note[0], note[1], note[2]))
			return false;
		if (!take_verdicts(search))
			return true;
		if ((err = pack_probes(search)))
			psi_store_fail(store, err);
		if (!psi_channel_ship(channel))
			return false;
		for (unsigned cut = 0; cut < channel->group.ranks && !store->stop; cut++)
			if (is_open(&search->verdicts[cut]) && (err = count_for(search, cut)))
				psi_store_fail(store, err);
		if (!psi_channel_tell(channel))
			return false;
		made = is_open(&search->verdicts[channel->group.rank]) ? add_up(search) : NO_MOVE;
	}
}

bool psi_agree_on_cuts(struct psi_channel *channel, const struct psi_outbox *outbox,
		       struct psi_bench *bench, uint64_t limit, uint64_t *ends)
{
	struct psi_store *const store = channel->store;
	const size_t ranks = channel->group.ranks;
	struct search search = { channel,
				 outbox,
				 bench,
				 psi_allocate(store->allocator, ranks, sizeof *search.own),
				 psi_allocate(store->allocator, ranks, sizeof *search.verdicts),
				 psi_allocate(store->allocator, ranks, sizeof *search.led) };
	const bool has_memory =
		search.own && search.verdicts && search.led &&
		!psi_buffer_reserve(&search.rows, store->allocator, 3, store->layout.wide_size);

	if (!has_memory)
		psi_store_fail(store, -ENOMEM);

	bool is_well = psi_channel_tell_all(channel, outbox->measures.rows, 0, 0) && has_memory;

	if (is_well) {
		for (size_t cut = 0; cut < ranks; cut++)
			search.own[cut].high = outbox->measures.rows;
		aim(&search, limit);
		is_well = run_searches(&search);
	}
	/*
	 * Cuts are only near their targets, so two may be out of order. No stretch may be negative.
	 */
	for (size_t cut = 0; is_well && cut < ranks; cut++) {
		ends[cut] = search.verdicts[cut].values[PROBE_RANK] == ENDS_LOW ?
				    search.own[cut].low :
				    search.own[cut].high;
		ends[cut] = cut && ends[cut - 1] > ends[cut] ? ends[cut - 1] : ends[cut];
		PSI_ASSERT(ends[cut] <= outbox->measures.rows);
	}
	psi_buffer_free(&search.rows);
	psi_buffer_free(&search.probes.memory);
	psi_release(search.led);
	psi_release(search.verdicts);
	psi_release(search.own);
	return is_well;
}
