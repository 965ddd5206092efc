/* Holds the header back. */
#include "formats/header.h"

enum { HELD_MAX_BYTES = 1 << 20 };

void header_add(struct held_header *header, struct span text)
{
	if (header->text.used > HELD_MAX_BYTES && !header->is_held_whole)
		header_write(header);
	bytes_add(&header->text, text.at, span_length(text));
}

void header_write(struct held_header *header)
{
	if (header->destination && header->text.used)
		output_write(header->destination, header->text.data, header->text.used);
	header->text.used = 0;
}
