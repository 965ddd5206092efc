/* Reads one slice. */
#include "order/key.h"
#include "order/readers.h"

PSI_INLINE struct psi_text text_of(struct psi_view view, const unsigned char *holder)
{
	return psi_text_read(&(struct psort_key){ .type = PSORT_SLICE }, holder + view.offset);
}

PSI_INLINE const void *key_address(struct psi_view view, const unsigned char *holder, size_t depth)
{
	return (const void *)((uintptr_t)psi_load_pointer(holder + view.offset) + depth);
}

#define KEYS_LIE_OUTSIDE true
#include "order/reader_text.h"

#include "order/reader_template.h"

const struct psi_reader psi_slice_reader = { compare_rows, compare_plain_rows, count_rising,
					     find_shared,  load_proxies,       write_windows };
