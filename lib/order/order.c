/* Prepares an order for sorting: picks the reader for its leading keys, and its comparer. */
#include "order/key.h"
#include "order/readers.h"

static const struct psi_reader *text_reader(const struct psort_key *key)
{
	if (key->flags & PSORT_FOLD_CASE)
		return &psi_folded_reader;
	if (key->type == PSORT_RECORD)
		return &psi_record_reader;
	if (key->type == PSORT_SLICE)
		return &psi_slice_reader;
	return key->type == PSORT_CHAR_POINTER ? &psi_string_reader : &psi_array_reader;
}

static void choose_reader(struct psi_order *order)
{
	const struct psort_key *const keys = order->keys;
	size_t numbers = 0, start = 0;

	while (numbers < psi_min(order->key_count, PSI_NUMBER_KEYS_MAX) &&
	       psi_key_is_number(&keys[numbers])) {
		order->numbers[numbers] = psi_number_of(&keys[numbers], start);
		start += keys[numbers++].length;
	}
	order->reader = numbers ? &psi_number_reader : text_reader(keys);
	order->lead_count = psi_max(numbers, 1);
	order->offset = keys->offset;
	order->flip = keys->flags & PSORT_DESCENDING ? UINT64_MAX : 0;
}

static int compare_whole(const void *a, const void *b, void *context)
{
	const struct psi_order *const order = context;
	int sign = order->reader ? order->reader->compare(a, b, context) : 0;

	if (!sign && order->lead_count < order->key_count)
		sign = psi_compare_keys(order->keys + order->lead_count,
					order->key_count - order->lead_count,
					psi_key_holder(order, a), psi_key_holder(order, b));
	if (sign || !psi_comparer_is_set(&order->caller))
		return sign;
	return psi_after(&order->caller, psi_follow(a, order->by_reference),
			 psi_follow(b, order->by_reference));
}

/* Fills in what follows from the keys. */
static void take_keys(struct psi_order *order, const struct psort_key *keys, size_t key_count)
{
	const bool keys_only = !psi_comparer_is_set(&order->caller);

	order->keys = keys;
	order->key_count = key_count;
	order->lead_count = 0;
	order->reader = NULL;
	order->comparer = (struct psi_comparer){ NULL, compare_whole, order, keys_only };
	if (key_count)
		choose_reader(order);
	if (!key_count && !order->by_reference)
		order->comparer = order->caller;
	else if (key_count && keys_only && order->lead_count == key_count)
		order->comparer.with_context = psi_order_is_plain(order) ?
						       order->reader->compare_plain :
						       order->reader->compare;
}

void psi_order_init(struct psi_order *order, const struct psort_order *source,
		    int (*plain)(const void *, const void *), bool by_reference)
{
	const bool pointers = source->flags & PSORT_ROWS_ARE_POINTERS;

	order->row_size = by_reference ? sizeof(void *) : source->row_size;
	order->by_reference = by_reference;
	order->hops = (unsigned)by_reference + pointers;
	order->caller = (struct psi_comparer){ plain, source->compare, source->context, false };
	order->needs_vetting = false;
	for (size_t i = 0; i < source->key_count; i++)
		if (pointers || source->keys[i].type == PSORT_RECORD ||
		    source->keys[i].type == PSORT_SLICE)
			order->needs_vetting = true;
	take_keys(order, source->keys, source->key_count);
}

bool psi_order_rest(const struct psi_order *order, struct psi_order *rest)
{
	const struct psort_key *const keys = order->keys + order->lead_count;
	const size_t key_count = order->key_count - order->lead_count;

	if (!key_count && !psi_comparer_is_set(&order->caller))
		return false;
	if (rest != order)
		memcpy(rest, order, offsetof(struct psi_order, numbers));
	take_keys(rest, keys, key_count);
	return true;
}

size_t psi_count_rising(const struct psi_order *order, const unsigned char *rows, size_t count)
{
	const struct psi_comparer comparer = order->comparer;
	const size_t size = order->row_size;
	size_t i = 1;

	if (order->reader && comparer.with_context != compare_whole)
		return order->reader->rising(order, rows, count);
	for (; i < count && !psi_after(&comparer, rows, rows + size); i++, rows += size)
		psi_prefetch_beyond(rows, PSI_SCAN_PREFETCH_BYTES);
	return i;
}
