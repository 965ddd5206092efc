/*
 * The input is an order and then its rows. They are sorted on a tiny engine, and by the reference.
 */
#include "calls/call.h"
#include "fuzz/fuzz.h"
#include "order/prepare.h"
#include "support/reference.h"

enum { KEYS_MAX = 4, ROWS_MAX = 200 };

static void *blocks[ROWS_MAX * KEYS_MAX];
static size_t block_count;

static size_t take_key(struct psort_slice *input, struct psort_key *key, size_t offset)
{
	static const size_t sizes[] = { [PSORT_CHAR_POINTER] = sizeof(char *),
					[PSORT_SLICE] = sizeof(struct psort_slice),
					[PSORT_RECORD] = sizeof(struct psort_record) };
	const enum psort_type type =
		(enum psort_type)(PSORT_UINT + take_byte(input) % PSORT_RECORD);
	const uint8_t flags = take_byte(input), length = take_byte(input);

	*key = (struct psort_key){ type, flags & PSORT_DESCENDING, offset + (flags >> 6),
				   sizes[type] };
	if (type == PSORT_FLOAT)
		key->flags |= flags & (PSORT_NULLS_FIRST | PSORT_NAN_GREATEST | PSORT_ZEROS_TIE);
	if (type == PSORT_CHAR_POINTER)
		key->flags |= flags & PSORT_NULLS_FIRST;
	if (type <= PSORT_FLOAT)
		key->length =
			type == PSORT_FLOAT ? (size_t)4 << length % 2 : (size_t)1 << length % 4;
	else
		key->flags |= flags & PSORT_FOLD_CASE;
	if (!key->length)
		key->length = 1 + (size_t)length % 70;
	return key->offset + key->length;
}

/* Each value starts as the one before, so that short input makes long shared prefixes. */
static void take_value(struct psort_slice *input, const struct psort_key *key, unsigned char *text,
		       unsigned char *at)
{
	const uint8_t kept = take_byte(input) % 128;
	const struct psort_slice fresh = take_bytes(input, take_byte(input) % 9);
	struct psort_slice slice = { text, kept + fresh.length };
	char *string = NULL;

	for (size_t i = 0; i < fresh.length; i++)
		text[kept + i] = ((const unsigned char *)fresh.data)[i];
	if (key->type == PSORT_SLICE) {
		slice.data = blocks[block_count++] = exact_copy(slice);
		memcpy(at, &slice, sizeof slice);
	} else if (key->type == PSORT_CHAR_POINTER) {
		if (kept != 127)
			string = blocks[block_count++] = strndup((const char *)text, slice.length);
		memcpy(at, &string, sizeof string);
	} else {
		memcpy(at, text, key->length);
		if (key->type == PSORT_RECORD) {
			*at = (unsigned char)psi_min(slice.length, PSORT_RECORD_KEY_MAX);
			memcpy(at + offsetof(struct psort_record, key), text, PSORT_RECORD_KEY_MAX);
		}
	}
}

static void check(const struct psort_order *source, const unsigned char *input, size_t count,
		  uint8_t sizes)
{
	const struct psi_tuning tuning = { .lane_rows = 8,
					   .task_rows = 64,
					   .chunk_bytes = (size_t)64 << sizes % 8,
					   .buffers_bytes = 1024,
					   .block_bytes = 64,
					   .buckets = 8,
					   .lane_bytes = (size_t)256 << sizes % 8,
					   .scratch_bytes = sizes & 8 ? 1 << 20 : 0 };
	const size_t size = source->row_size;
	struct psi_workspace workspace = { 0 };
	const struct psi_setting setting = { .context.lanes = 1,
					     .workspace = &workspace,
					     .tuning = &tuning };
	size_t *const expected = reference_argsort(input, count, source), indices[ROWS_MAX];
	unsigned char *const rows = copy_rows(input, count, size);
	struct psi_order order;

	psi_order_init(&order, source, NULL);
	require(!psi_call(&(struct psi_call){ &order, rows, count, NULL, indices }, &setting));
	require(!psi_call(&(struct psi_call){ &order, rows, count, NULL, NULL }, &setting));
	for (size_t i = 0; i < count; i++) {
		const int sign = psort_compare(input, input + i * size, source);

		require(indices[i] == expected[i]);
		require(memcmp(rows + i * size, input + expected[i] * size, size) == 0);
		require((sign > 0) - (sign < 0) ==
			reference_compare(input, input + i * size, source));
	}
	psi_workspace_free(&workspace);
	free(rows);
	free(expected);
}

void fuzz(struct psort_slice input)
{
	struct psort_key keys[KEYS_MAX];
	struct psort_order order = { .keys = keys,
				     .key_count = 1 + (size_t)take_byte(&input) % KEYS_MAX };
	const uint8_t sizes = take_byte(&input);
	unsigned char texts[KEYS_MAX][256] = { { 0 } };
	size_t count = 0;

	for (size_t k = 0; k < order.key_count; k++)
		order.row_size = take_key(&input, &keys[k], order.row_size);
	order.row_size += sizes >> 7; /* a byte that shows the order of ties */

	unsigned char *const rows = allocate(ROWS_MAX, order.row_size);

	for (; count < ROWS_MAX && input.length; count++) {
		unsigned char *const row =
			memset(rows + count * order.row_size, (int)count, order.row_size);

		for (size_t k = 0; k < order.key_count; k++)
			take_value(&input, &keys[k], texts[k], row + keys[k].offset);
	}
	check(&order, rows, count, sizes);
	while (block_count)
		free(blocks[--block_count]);
	free(rows);
}
