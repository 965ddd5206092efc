/* Sorts one encoded chunk by unsigned bytes, with the sorter that lanes use. */
#include "order/check.h"
#include "order/prepare.h"
#include "os/error.h"
#include "protocol/frame.h"
#include "sort/chunk.h"
#include "worker/worker.h"

#include <errno.h>

/* Leaves the rows' positions at the start of words, and then room for their ids. */
static int sort_by(struct psort_key key, const void *rows, size_t count, size_t row_size,
		   struct psi_buffer *words)
{
	struct psi_order order;

	psi_order_init(&order,
		       &(struct psort_order){ .row_size = row_size, .keys = &key, .key_count = 1 },
		       NULL);

	int err = psi_order_vet(&order, rows, 0, count);

	if (!err)
		err = psi_buffer_reserve(words, NULL, count * psi_chunk_words(&order),
					 sizeof(uint64_t));
	if (!err)
		psi_order_chunk(
			&(struct psi_chunk){ .order = &order, .rows = rows, .count = count },
			words->data);
	return err;
}

static unsigned char *ids_in(const struct psi_buffer *words, size_t rows)
{
	return (unsigned char *)words->data + rows * sizeof(uint64_t);
}

static int wrong_count(size_t rows, size_t whole_rows)
{
	return psi_fail(-EBADMSG,
			"record %zu: the chunk does not hold the %zu records that it states",
			psi_min(whole_rows, rows) + 1, rows);
}

/* Buffer records are sorted where they arrived. */
static int sort_records(struct psort_slice chunk, size_t rows, struct psi_buffer *words)
{
	const struct psort_record *const records = chunk.data;
	const struct psort_key key = { PSORT_RECORD, 0, 0, sizeof *records };

	if (chunk.length != rows * sizeof *records)
		return wrong_count(rows, chunk.length / sizeof *records);

	const int err = sort_by(key, records, rows, sizeof *records, words);
	const uint64_t *const positions = words->data;

	for (size_t i = 0; i < rows && !err; i++)
		memcpy(ids_in(words, rows) + 4 * i, records[positions[i]].id, 4);
	return err;
}

/* Only the last key of a call can lie in the decoder, which will overwrite it. */
static int keep_key(struct psi_worker_memory *memory, struct psort_slice chunk, size_t *kept_bytes,
		    struct psort_slice *key)
{
	if ((uintptr_t)key->data - (uintptr_t)chunk.data <= chunk.length)
		return 0;

	const int err = psi_buffer_reserve(&memory->keys, NULL, chunk.length, 1);

	if (err)
		return err;
	key->data =
		memcpy((unsigned char *)memory->keys.data + *kept_bytes, key->data, key->length);
	*kept_bytes += key->length;
	return 0;
}

static int decode_items(struct psi_worker_memory *memory, const struct psort_codec *codec,
			struct psort_slice chunk, size_t rows)
{
	struct psort_decoder *decoder = NULL;
	struct psort_slice input = chunk;
	size_t count = 0, kept_bytes = 0;
	int err = psi_buffer_reserve(&memory->items, NULL, rows + 1, sizeof(struct psort_item));
	struct psort_item *const items = memory->items.data;

	if (!err)
		err = psort_decoder_new(&decoder, codec, PSI_KEY_BYTES_MAX);
	while (!err && input.length && count <= rows && !psort_decoder_met_eot(decoder)) {
		size_t got;

		err = psort_decode(decoder, &input, items + count, rows + 1 - count, &got);
		count += got;
		if (!err && got)
			err = keep_key(memory, chunk, &kept_bytes, &items[count - 1].key);
	}
	if (!err && (count != rows || input.length || !psort_decoder_met_eot(decoder)))
		err = wrong_count(rows, count);
	psort_decoder_free(decoder);
	return err;
}

static int sort_items(const struct psort_item *items, size_t rows, struct psi_buffer *words)
{
	const struct psort_key key = PSORT_KEY(struct psort_item, key, 0);
	const int err = sort_by(key, items, rows, sizeof *items, words);
	const uint64_t *const positions = words->data;

	for (size_t i = 0; i < rows && !err; i++)
		psi_store32(ids_in(words, rows) + 4 * i,
			    psi_little32((uint32_t)items[positions[i]].id));
	return err;
}

int psi_worker_sort(struct psi_worker_memory *memory, const struct psort_codec *codec,
		    struct psort_slice chunk, size_t rows, const unsigned char **ids)
{
	const bool records = codec == psort_codec_buffer();
	int err = records ? sort_records(chunk, rows, &memory->words) :
			    decode_items(memory, codec, chunk, rows);

	if (!err && !records)
		err = sort_items(memory->items.data, rows, &memory->words);
	if (!err)
		*ids = ids_in(&memory->words, rows);
	return err;
}
