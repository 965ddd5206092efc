/*
 * Writes the format of run.h.
 *
 * A segment's index follows its blocks, but its size is known only when the last block is done. So
 * the writer builds the two in separate buffers, and stores them together once either is full:
 *
 *	rows of the view:  F r r r F r r F r r r r	F: a fence
 *	index buffer:      | entry F | entry F | entry F |
 *	blocks buffer:     | r r r | r r | r r r r |
 *
 * That takes one allocation or one write for each segment, and the writer's memory does not grow
 * with the run, but for the directory. Between calls, each row so far is in a stored segment or in
 * those two buffers, and each block has its entry. Nobody sees the part until psi_writer_end
 * returns it.
 */
#include "stream/writer.h"

#include "stream/checksum.h"

#include <errno.h>

/* An entry without its fence: four numbers and a checksum. */
enum { ENTRY_MAX_BYTES = (size_t)4 * PSI_NUMBER_MAX_BYTES + sizeof(uint64_t) };

void psi_writer_begin(struct psi_writer *writer, struct psi_store *store, struct psi_sizes sizes,
		      bool on_disk)
{
	writer->store = store;
	writer->sizes = sizes;
	writer->on_disk = on_disk;
	writer->measures = (struct psi_measures){ 0 };
	writer->blocks_used = writer->index_used = writer->segment_rows = writer->segments = 0;
}

static int make_room(const struct psi_writer *writer, struct psi_buffer *buffer, size_t used,
		     size_t more)
{
	return buffer->size - used > more ?
		       0 :
		       psi_buffer_extend(buffer, writer->store->allocator, used, used + more + 1);
}

static bool packs(const struct psi_writer *writer)
{
	return writer->on_disk && writer->store->pack;
}

static void give_up_promise(struct psi_writer *writer, size_t bytes)
{
	bytes = psi_min(bytes, writer->promised_bytes);
	writer->promised_bytes -= bytes;
	writer->store->promised_bytes -= bytes;
}

static int put_in_arena(struct psi_writer *writer, struct psi_segment_entry *entry)
{
	/* The arena is about to count these bytes itself. */
	give_up_promise(writer, writer->blocks_used + writer->index_used);

	unsigned char *const memory = psi_arena_take(
		&writer->store->arena, writer->blocks_used + writer->index_used + PSI_SLACK_BYTES);

	if (!memory)
		return -ENOMEM;
	if (writer->blocks_used)
		memcpy(memory, writer->blocks.data, writer->blocks_used);
	memcpy(memory + writer->blocks_used, writer->index.data, writer->index_used);
	entry->address = (uintptr_t)memory;
	return 0;
}

static int put_on_disk(struct psi_writer *writer, struct psi_segment_entry *entry)
{
	struct psi_store *const store = writer->store;
	/*
	 * The index is appended to the blocks, so that one write does. An index without blocks may
	 * be one long row, and is written from where it lies.
	 */
	const bool joins = writer->blocks_used || packs(writer);
	int err = joins ? make_room(writer, &writer->blocks, writer->blocks_used,
				    psi_page_room(store, writer->index_used)) :
			  0;
	unsigned char *const after =
		joins && !err ? (unsigned char *)writer->blocks.data + writer->blocks_used : NULL;

	if (err || (err = psi_page_seal(store, &entry->index, writer->index.data, after)))
		return err;
	if (joins && !packs(writer))
		memcpy(after, writer->index.data, writer->index_used);
	return psi_disk_write(&store->disk, joins ? writer->blocks.data : writer->index.data,
			      writer->blocks_used + entry->index.stored_bytes, &entry->address);
}

static int extend_directory(struct psi_writer *writer)
{
	const size_t size = sizeof(struct psi_segment_entry);

	return make_room(writer, &writer->directory, writer->segments * size, size);
}

/* Appends a stored segment to the directory, in which the caller has made room. */
static void list_segment(struct psi_writer *writer, const struct psi_segment_entry *entry)
{
	((struct psi_segment_entry *)writer->directory.data)[writer->segments++] = *entry;
	writer->measures.bytes += entry->blocks_bytes + entry->index.stored_bytes;
	writer->measures.index_bytes = psi_max(writer->measures.index_bytes, entry->index.bytes);
	writer->measures.page_bytes += entry->index.bytes;
}

static int end_segment(struct psi_writer *writer)
{
	struct psi_segment_entry entry = { 0,
					   writer->blocks_used,
					   { writer->index_used, writer->index_used },
					   writer->segment_rows };
	int err = extend_directory(writer);

	if (!err && writer->store->stop)
		err = -ECANCELED;
	if (!err)
		err = writer->on_disk ? put_on_disk(writer, &entry) : put_in_arena(writer, &entry);
	if (err)
		return err;
	list_segment(writer, &entry);
	writer->blocks_used = writer->index_used = writer->segment_rows = 0;
	return 0;
}

/*
 * Encodes the rows from first on, for as long as they fit a block beside their fence. It may take
 * none. Fills in the entry, which starts zeroed.
 */
static int add_block(struct psi_writer *writer, const struct psi_view *view, size_t first,
		     size_t fence_weight, struct psi_block_entry *entry)
{
	const struct psi_store *const store = writer->store;
	const struct psi_sizes *const sizes = &writer->sizes;
	const size_t row_weight = psi_row_weight(&store->layout);
	/* Leave room for key bytes, taking texts to be half of the weight. */
	const size_t allowed = sizes->block_weight * 16 / (16 + store->key_sixteenths / 2);

	if (first == view->count || fence_weight >= allowed)
		return 0;

	const size_t most = allowed + sizes->block_rows * PSI_NUMBER_MAX_BYTES *
					      (store->layout.member_count + 1);
	int err =
		make_room(writer, &writer->blocks, writer->blocks_used, psi_page_room(store, most));

	if (err || (packs(writer) && (err = make_room(writer, &writer->plain, 0, most))))
		return err;

	unsigned char *const stored = (unsigned char *)writer->blocks.data + writer->blocks_used;
	unsigned char *const start = packs(writer) ? writer->plain.data : stored;
	struct psi_encoder encoder = { start, writer->on_disk, sizes->block_rows - 1,
				       allowed - fence_weight, row_weight };

	entry->rows = psi_encode_rows(&store->layout, &encoder, view, first);
	entry->text_bytes = allowed - fence_weight - encoder.weight_left - entry->rows * row_weight;
	entry->page.stored_bytes = entry->page.bytes = (size_t)(encoder.at - start);
	PSI_ASSERT(entry->page.bytes <= most && entry->rows < sizes->block_rows);
	return entry->rows && writer->on_disk ? psi_page_seal(store, &entry->page, start, stored) :
						0;
}

/* Makes room in the index for a fence with so many bytes of text. It may end the segment. */
static int begin_entry(struct psi_writer *writer, size_t texts)
{
	const size_t most = ENTRY_MAX_BYTES + psi_coded_max_bytes(&writer->store->layout) + texts;
	int err = 0;

	if (writer->index_used && (writer->index_used + most > writer->sizes.index_bytes ||
				   writer->blocks_used >= writer->sizes.segment_bytes))
		err = end_segment(writer);
	return err ? err : make_room(writer, &writer->index, writer->index_used, most);
}

void psi_writer_measure(struct psi_writer *writer, const struct psi_block_entry *entry,
			size_t fence_text_bytes)
{
	const struct psi_store *const store = writer->store;
	struct psi_measures *const measures = &writer->measures;

	measures->rows += 1 + entry->rows;
	measures->page_bytes += entry->page.bytes;
	measures->text_bytes += fence_text_bytes + entry->text_bytes;
	measures->block_rows = psi_max(measures->block_rows, entry->rows);
	measures->block_weight =
		psi_max(measures->block_weight,
			entry->rows * psi_row_weight(&store->layout) + entry->text_bytes +
				psi_key_weight(store, entry->rows, entry->text_bytes));
}

/* Appends an entry and its fence to the index. Its block has been put after the others. */
static void end_entry(struct psi_writer *writer, const struct psi_block_entry *entry,
		      const struct psi_view *view, size_t fence, size_t texts)
{
	unsigned char *const index = writer->index.data;
	struct psi_encoder encoder = { psi_put_number(index + writer->index_used, entry->rows),
				       false, 1, SIZE_MAX, 1 };

	if (entry->rows)
		encoder.at = psi_put_number(psi_put_number(encoder.at, entry->text_bytes),
					    entry->page.bytes);
	if (entry->rows && writer->on_disk) {
		encoder.at = psi_put_number(encoder.at, entry->page.stored_bytes);
		psi_store64(encoder.at, entry->page.checksum);
		encoder.at += sizeof(uint64_t);
	}
	psi_encode_rows(&writer->store->layout, &encoder, view, fence);
	writer->index_used = (size_t)(encoder.at - index);
	PSI_ASSERT(writer->index_used <= writer->index.size);
	writer->blocks_used += entry->page.stored_bytes;
	writer->segment_rows += 1 + entry->rows;
	psi_writer_measure(writer, entry, texts);
}

int psi_writer_add(struct psi_writer *writer, const struct psi_view *view)
{
	const struct psi_layout *const layout = &writer->store->layout;

	for (size_t fence = 0; fence < view->count;) {
		const size_t texts = psi_text_bytes(layout, psi_view_row(view, fence));
		struct psi_block_entry entry = { 0 };
		int err = begin_entry(writer, texts);

		if (err || (err = add_block(writer, view, fence + 1, psi_row_weight(layout) + texts,
					    &entry)))
			return err;
		end_entry(writer, &entry, view, fence, texts);
		fence += 1 + entry.rows;
	}
	return 0;
}

/* Texts may share prefixes only on disk, and pack does better on blocks of its own size. */
bool psi_writer_takes_coded(const struct psi_writer *writer, const struct psi_coded_rows *block)
{
	return writer->on_disk && !packs(writer) && block->count < writer->sizes.block_rows &&
	       block->count * psi_row_weight(&writer->store->layout) + block->text_bytes <=
		       writer->sizes.block_weight;
}

int psi_writer_add_coded(struct psi_writer *writer, const unsigned char *fence,
			 const struct psi_coded_rows *block)
{
	const struct psi_layout *const layout = &writer->store->layout;
	const size_t texts = psi_text_bytes(layout, fence);
	struct psi_block_entry entry = { block->count, block->text_bytes, { block->bytes } };
	int err = begin_entry(writer, texts);

	PSI_ASSERT(psi_writer_takes_coded(writer, block));
	if (err || (err = make_room(writer, &writer->blocks, writer->blocks_used, block->bytes)) ||
	    (err = psi_page_seal(writer->store, &entry.page, block->data, NULL)))
		return err;
	memcpy((unsigned char *)writer->blocks.data + writer->blocks_used, block->data,
	       block->bytes);
	end_entry(writer, &entry, &(struct psi_view){ fence, layout->row_size, NULL, 1 }, 0, texts);
	return 0;
}

int psi_writer_adopt(struct psi_writer *writer, const struct psi_segment_entry *entry)
{
	const int err = extend_directory(writer);

	PSI_ASSERT(writer->on_disk && !writer->index_used);
	if (!err)
		list_segment(writer, entry);
	return err;
}

static int put_directory(const struct psi_writer *writer, struct psi_part *part)
{
	const size_t bytes = writer->segments * sizeof(struct psi_segment_entry);

	*part = (struct psi_part){ .on_disk = writer->on_disk, .segments = writer->segments };
	if (writer->on_disk) {
		part->checksum = psi_checksum(writer->directory.data, bytes);
		return psi_disk_write(&writer->store->disk, writer->directory.data, bytes,
				      &part->address);
	}

	unsigned char *const memory = psi_arena_take(&writer->store->arena, bytes);

	if (!memory)
		return -ENOMEM;
	part->address = (uintptr_t)memcpy(memory, writer->directory.data, bytes);
	return 0;
}

/* Frees a buffer that a long row has enlarged, or in time every lane would keep one. */
static void shrink(const struct psi_writer *writer, struct psi_buffer *buffer)
{
	if (buffer->size > 4 * (writer->sizes.segment_bytes + writer->sizes.block_weight))
		psi_buffer_free(buffer);
}

int psi_writer_end(struct psi_writer *writer, int err, struct psi_part **part)
{
	struct psi_store *const store = writer->store;
	const struct psi_segment_entry *directory;

	*part = NULL;
	if (!err && writer->index_used)
		err = end_segment(writer);
	if (!err && writer->segments) {
		*part = psi_allocate(store->allocator, 1, sizeof **part);
		err = *part ? put_directory(writer, *part) : -ENOMEM;
	}
	directory = writer->directory.data;
	for (size_t i = 0; err && !writer->on_disk && i < writer->segments; i++)
		psi_arena_give(&store->arena, (const void *)(uintptr_t)directory[i].address);
	if (err) {
		psi_release(*part);
		*part = NULL;
	}
	give_up_promise(writer, SIZE_MAX);
	writer->measures.arena_bytes = writer->on_disk ? 0 : writer->measures.bytes;
	shrink(writer, &writer->index);
	shrink(writer, &writer->blocks);
	return err;
}

void psi_writer_free(struct psi_writer *writer)
{
	struct psi_buffer *const buffers[] = { &writer->blocks, &writer->index, &writer->directory,
					       &writer->plain };

	for (size_t i = 0; i < PSI_COUNT(buffers); i++)
		psi_buffer_free(buffers[i]);
}
