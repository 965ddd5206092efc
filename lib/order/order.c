/* Prepares an order for sorting: picks its reader and its comparer. */
#include "order/key.h"
#include "order/readers.h"

static const struct psi_reader *choose_reader(struct psi_order *order)
{
	const struct psort_key *const keys = order->keys;
	size_t numbers = 0, start = 0;

	while (numbers < psi_min(order->key_count, PSI_NUMBER_KEYS_MAX) &&
	       psi_key_is_number(&keys[numbers])) {
		order->numbers[numbers] = psi_number_of(&keys[numbers], start);
		start += keys[numbers++].length;
	}
	if (numbers == order->key_count)
		return &psi_number_reader;
	if (order->key_count > 1 || keys->flags & PSORT_FOLD_CASE)
		return &psi_general_reader;
	if (keys->type == PSORT_RECORD)
		return &psi_record_reader;
	if (keys->type == PSORT_SLICE)
		return &psi_slice_reader;
	return keys->type == PSORT_CHAR_POINTER ? &psi_string_reader : &psi_array_reader;
}

static int compare_keys_then_caller(const void *a, const void *b, void *context)
{
	const struct psi_order *const order = context;
	const int by_keys = order->reader ? order->reader->compare(a, b, context) : 0;

	if (by_keys)
		return by_keys;
	if (order->by_reference)
		return psi_after(&order->caller, psi_load_pointer(a), psi_load_pointer(b));
	return psi_after(&order->caller, a, b);
}

void psi_order_init(struct psi_order *order, const struct psort_order *source,
		    int (*plain)(const void *, const void *), bool by_reference)
{
	const bool pointers = source->flags & PSORT_ROWS_ARE_POINTERS;

	order->row_size = by_reference ? sizeof(void *) : source->row_size;
	order->keys = source->keys;
	order->key_count = source->key_count;
	order->by_reference = by_reference;
	order->hops = (unsigned)by_reference + pointers;
	order->caller = (struct psi_comparer){ plain, source->compare, source->context };
	order->comparer = (struct psi_comparer){ NULL, compare_keys_then_caller, order };
	order->needs_vetting = false;
	order->reader = NULL;
	if (!order->key_count) {
		if (!by_reference)
			order->comparer = order->caller;
		return;
	}
	for (const struct psort_key *key = order->keys; key < order->keys + order->key_count; key++)
		if (pointers || key->type == PSORT_RECORD || key->type == PSORT_SLICE)
			order->needs_vetting = true;
	order->offset = order->keys->offset;
	order->flip = order->keys->flags & PSORT_DESCENDING ? UINT64_MAX : 0;
	order->reader = choose_reader(order);
	if (!source->compare)
		order->comparer = (struct psi_comparer){
			.with_context = psi_order_is_plain(order) ? order->reader->compare_plain :
								    order->reader->compare,
			.context = order,
			.three_way = true
		};
}
