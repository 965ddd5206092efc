/* Holds the header back. */
#include "formats/header.h"

enum { HELD_MAX_BYTES = 1 << 20 };

struct bytes header_text;

static const struct output *destination;

void header_send_to(const struct output *output)
{
	destination = output;
}

void header_add(struct span text)
{
	if (header_text.used > HELD_MAX_BYTES)
		header_write();
	bytes_add(&header_text, text.at, span_length(text));
}

void header_write(void)
{
	if (destination && header_text.used)
		output_write(destination, header_text.data, header_text.used);
	header_text.used = 0;
}
