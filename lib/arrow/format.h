/* What the format string of an Arrow schema means for a sort. */
#ifndef PSI_ARROW_FORMAT_H
#define PSI_ARROW_FORMAT_H

#include "order/chunked.h"

#include <psort/arrow.h>

enum { PSI_FORMAT_MAX_MEMBERS = 3 };

struct psi_format {
	enum psi_array_layout layout;
	enum psort_type type; /* of a cell */
	size_t stride;
	/* An interval is several numbers, each of which is a key. Any other value has none. */
	unsigned char member_bytes[PSI_FORMAT_MAX_MEMBERS];
};

/* Refuses a schema that is released, has no format, or lacks its children. */
int psi_schema_check(const struct ArrowSchema *schema, const char *what);
/* Takes a checked schema, and reads only its own format. what names it in messages. */
int psi_format_read(struct psi_format *format, const struct ArrowSchema *schema, const char *what);

#endif
