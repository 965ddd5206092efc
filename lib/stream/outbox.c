/* Lists a run's segments with the position of each, and reads rows from them. */
#include "stream/outbox.h"

#include <errno.h>

struct psi_listed_segment {
	struct psi_segment_entry entry;
	uint64_t first; /* the position of its first row */
	bool on_disk;
	bool is_given_up;
};

int psi_outbox_init(struct psi_outbox *outbox, struct psi_store *store, struct psi_run *run)
{
	struct psi_buffer directory = { 0 };
	uint64_t position = 0;
	size_t count = 0;
	int err = 0;

	outbox->store = store;
	if (!run)
		return 0;
	for (const struct psi_part *part = run->first_part; part; part = part->next)
		count += part->segments;
	if (!(outbox->segments =
		      psi_allocate(store->allocator, count + 1, sizeof *outbox->segments)))
		return -ENOMEM;
	outbox->measures = run->measures;
	while (run->first_part && !err) {
		struct psi_part *const part = psi_run_take(run);
		const struct psi_segment_entry *entries = (const void *)(uintptr_t)part->address;

		if (part->on_disk && !(err = psi_part_read_directory(store, part, &directory)))
			entries = directory.data;
		for (size_t i = 0; !err && i < part->segments; position += entries[i++].rows)
			outbox->segments[outbox->segment_count++] =
				(struct psi_listed_segment){ entries[i], position, part->on_disk };
		psi_part_free(store, part, part->segments);
	}
	PSI_ASSERT(err || position == outbox->measures.rows);
	psi_buffer_free(&directory);
	return err;
}

static void give_up(struct psi_store *store, struct psi_listed_segment *segment)
{
	if (!segment->is_given_up)
		psi_segment_give(store, &segment->entry, segment->on_disk);
	segment->is_given_up = true;
}

void psi_outbox_free(struct psi_outbox *outbox)
{
	for (size_t i = 0; i < outbox->segment_count; i++)
		give_up(outbox->store, &outbox->segments[i]);
	psi_release(outbox->segments);
}

size_t psi_outbox_segment_of(const struct psi_outbox *outbox, uint64_t position)
{
	size_t low = 0;

	PSI_ASSERT(position < outbox->measures.rows);
	for (size_t left = outbox->segment_count; left > 1; left -= left / 2)
		low += outbox->segments[low + left / 2].first <= position ? left / 2 : 0;
	return low;
}

/* Goes through the entries of one segment's index. */
struct walk {
	struct psi_store *store;
	struct psi_bench *bench;
	const struct psi_listed_segment *segment;
	const unsigned char *next;
	struct psi_block_entry block;
	uint64_t position; /* of the fence */
	size_t offset;	   /* of the block, in the segment */
	/* The blocks from some offset on, once they are in memory. */
	const unsigned char *blocks;
	size_t blocks_offset;
};

/* Reads the next entry, and decodes its fence into the first of the bench's rows. */
static void enter(struct walk *walk)
{
	walk->block = psi_block_entry_at(walk->next, walk->segment->on_disk);
	walk->next = psi_decode_rows(&walk->store->layout, walk->block.fence, 1,
				     walk->bench->rows.data, NULL);
}

static uint64_t end_of(const struct walk *walk)
{
	return walk->position + 1 + walk->block.rows;
}

static void advance(struct walk *walk)
{
	PSI_ASSERT(end_of(walk) < walk->segment->first + walk->segment->entry.rows);
	walk->position = end_of(walk);
	walk->offset += walk->block.page.stored_bytes;
	enter(walk);
}

/* Starts a walk of a segment, at the first entry that ends after the position. */
static int begin(struct walk *walk, const struct psi_outbox *outbox, struct psi_bench *bench,
		 size_t number, uint64_t position)
{
	const struct psi_listed_segment *const segment = &outbox->segments[number];
	struct psi_store *const store = outbox->store;
	int err = psi_buffer_reserve(&bench->rows, store->allocator,
				     outbox->measures.block_rows + 1, store->layout.row_size);

	PSI_ASSERT(!segment->is_given_up);
	*walk = (struct walk){ store, bench, segment, .position = segment->first };
	if (segment->on_disk && !err &&
	    !(err = psi_segment_read_index(store, &segment->entry, &bench->keys)))
		walk->next = bench->keys.data;
	if (!segment->on_disk) {
		walk->blocks = (const unsigned char *)(uintptr_t)segment->entry.address;
		walk->next = walk->blocks + segment->entry.blocks_bytes;
	}
	if (err)
		return err;
	for (enter(walk); end_of(walk) <= position;)
		advance(walk);
	return 0;
}

/* Finds the bytes of the entry's block. With reads_on, the later blocks come with the same read. */
static int open_block(struct walk *walk, bool reads_on, const unsigned char **bytes)
{
	struct psi_store *const store = walk->store;
	struct psi_bench *const bench = walk->bench;
	const struct psi_segment_entry *const entry = &walk->segment->entry;
	const struct psi_page *const page = &walk->block.page;
	int err = 0;

	if (!walk->blocks) {
		const size_t wanted =
			reads_on ? entry->blocks_bytes - walk->offset : page->stored_bytes;

		if ((err = psi_buffer_extend(&bench->stored, store->allocator, 0,
					     wanted + PSI_SLACK_BYTES)) ||
		    (err = psi_disk_read(&store->disk, bench->stored.data, wanted,
					 entry->address + walk->offset)))
			return err;
		walk->blocks = bench->stored.data;
		walk->blocks_offset = walk->offset;
	}
	*bytes = walk->blocks + (walk->offset - walk->blocks_offset);
	return walk->segment->on_disk ?
		       psi_page_open_into(store, page, entry->address, bytes, &bench->page) :
		       0;
}

/* Decodes the block's rows before position `end` into the bench's rows, after the fence. */
static int decode_block(struct walk *walk, const unsigned char *bytes, uint64_t end)
{
	const struct psi_layout *const layout = &walk->store->layout;
	struct psi_bench *const bench = walk->bench;
	const int err = psi_buffer_extend(&bench->texts, layout->allocator, 0,
					  walk->block.text_bytes + PSI_SLACK_BYTES);
	unsigned char *texts = bench->texts.data;

	if (!err)
		psi_decode_rows(layout, bytes, (size_t)(end - walk->position - 1),
				(unsigned char *)bench->rows.data + layout->row_size, &texts);
	return err;
}

int psi_outbox_row(const struct psi_outbox *outbox, struct psi_bench *bench, uint64_t position,
		   const unsigned char **row)
{
	const unsigned char *bytes;
	struct walk walk;
	int err = begin(&walk, outbox, bench, psi_outbox_segment_of(outbox, position), position);

	if (!err && position > walk.position && !(err = open_block(&walk, false, &bytes)))
		err = decode_block(&walk, bytes, position + 1);
	if (!err)
		*row = (unsigned char *)bench->rows.data +
		       (size_t)(position - walk.position) * outbox->store->layout.row_size;
	return err;
}

/* Writes a packet's numbers, and returns the room for so many bytes of rows, or NULL. */
static unsigned char *begin_packet(struct psi_parcel *parcel, const struct psi_layout *layout,
				   struct psi_coded_rows packet, size_t bytes)
{
	if (psi_buffer_extend(&parcel->memory, layout->allocator, parcel->bytes,
			      parcel->bytes + (size_t)3 * PSI_NUMBER_MAX_BYTES + bytes +
				      PSI_SLACK_BYTES))
		return NULL;

	unsigned char *const at = (unsigned char *)parcel->memory.data + parcel->bytes;

	return psi_put_number(psi_put_number(psi_put_number(at, packet.count), packet.text_bytes),
			      packet.bytes);
}

int psi_parcel_add(struct psi_parcel *parcel, const struct psi_layout *layout,
		   const struct psi_view *view)
{
	struct psi_coded_rows packet = { view->count };

	for (size_t i = 0; i < view->count; i++)
		packet.text_bytes += psi_text_bytes(layout, psi_view_row(view, i));

	const size_t most = packet.text_bytes + view->count * psi_coded_max_bytes(layout);
	struct psi_encoder encoder = { begin_packet(parcel, layout, packet, most), view->count > 1,
				       view->count, SIZE_MAX, 1 };

	if (!encoder.at)
		return -ENOMEM;
	psi_encode_rows(layout, &encoder, view, 0);
	parcel->bytes = (size_t)(encoder.at - (unsigned char *)parcel->memory.data);
	return 0;
}

static int copy_block(const struct walk *walk, const unsigned char *bytes,
		      struct psi_parcel *parcel)
{
	const struct psi_block_entry *const block = &walk->block;
	const struct psi_coded_rows packet = { block->rows, block->text_bytes, block->page.bytes };
	unsigned char *const to = begin_packet(parcel, &walk->store->layout, packet, packet.bytes);

	if (!to)
		return -ENOMEM;
	memcpy(to, bytes, block->page.bytes);
	parcel->bytes = (size_t)(to - (unsigned char *)parcel->memory.data) + block->page.bytes;
	return 0;
}

/*
 * Packs the entry's rows from first up to end, of which it has at least one. A block that is wanted
 * whole is copied as it is. Any other is decoded, and the wanted rows are encoded again.
 */
static int pack_entry(struct walk *walk, uint64_t first, uint64_t end, struct psi_parcel *parcel)
{
	const struct psi_layout *const layout = &walk->store->layout;
	const size_t skipped = first > walk->position ? (size_t)(first - walk->position) : 0;
	const uint64_t last = end < end_of(walk) ? end : end_of(walk);
	const bool has_block = last > walk->position + 1,
		   copies = has_block && !skipped && last == end_of(walk);
	const struct psi_view view = { (unsigned char *)walk->bench->rows.data +
					       skipped * layout->row_size,
				       layout->row_size, NULL,
				       copies ? 1 : (size_t)(last - walk->position) - skipped };
	const unsigned char *bytes = NULL;
	int err = has_block ? open_block(walk, true, &bytes) : 0;

	if (!err && has_block && !copies)
		err = decode_block(walk, bytes, last);
	if (!err)
		err = psi_parcel_add(parcel, layout, &view);
	return err || !copies ? err : copy_block(walk, bytes, parcel);
}

int psi_outbox_pack(const struct psi_outbox *outbox, struct psi_bench *bench, size_t number,
		    uint64_t first, uint64_t end, struct psi_parcel *parcel)
{
	struct psi_listed_segment *const segment = &outbox->segments[number];
	const uint64_t segment_end = segment->first + segment->entry.rows;
	struct walk walk;
	int err = begin(&walk, outbox, bench, number, first);

	end = end < segment_end ? end : segment_end;
	while (!err && !(err = pack_entry(&walk, first, end, parcel)) && end_of(&walk) < end)
		advance(&walk);
	if (first <= segment->first && end == segment_end)
		give_up(outbox->store, segment);
	return err;
}

bool psi_outbox_can_hand_over(const struct psi_outbox *outbox, size_t number, uint64_t first,
			      uint64_t end)
{
	const struct psi_listed_segment *const segment = &outbox->segments[number];

	return segment->on_disk && first <= segment->first &&
	       segment->first + segment->entry.rows <= end;
}

int psi_outbox_hand_over(const struct psi_outbox *outbox, struct psi_bench *bench, size_t number)
{
	struct psi_listed_segment *const segment = &outbox->segments[number];
	struct walk walk;
	int err = begin(&walk, outbox, bench, number, segment->first);

	if (err || (err = psi_writer_adopt(&bench->writer, &segment->entry)))
		return err;
	segment->is_given_up = true;
	for (;; advance(&walk)) {
		psi_writer_measure(&bench->writer, &walk.block,
				   psi_text_bytes(&outbox->store->layout, bench->rows.data));
		if (end_of(&walk) == segment->first + segment->entry.rows)
			return 0;
	}
}
