/* Reads one char array or run of bytes. */
#include "order/key.h"
#include "order/readers.h"

PSI_INLINE struct psi_text text_of(struct psi_view view, const unsigned char *holder)
{
	const struct psort_key *const key = view.order->keys;
	const unsigned char *const bytes = holder + view.offset;

	return (struct psi_text){ .bytes = bytes,
				  .length = key->type == PSORT_BYTES ?
						    key->length :
						    strnlen((const char *)bytes, key->length) };
}

PSI_INLINE const void *key_address(struct psi_view view, const unsigned char *holder, size_t depth)
{
	(void)depth;
	return holder + view.offset;
}

#define KEYS_LIE_OUTSIDE false
#include "order/reader_text.h"

#include "order/reader_template.h"

const struct psi_reader psi_array_reader = { compare_rows, compare_plain_rows, count_rising,
					     find_shared,  load_proxies,       write_windows };
