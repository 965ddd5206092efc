/* What precedes the first row of the output. */
#ifndef COMMAND_HEADER_H
#define COMMAND_HEADER_H

#include "cli/bytes.h"
#include "io/output.h"

/* What has not yet been written of it. */
extern struct bytes header_text;

/* Without an output, the header is dropped. */
void header_send_to(const struct output *output);
/* It waits for the rows, so that an error leaves no output, unless it grows too large for that. */
void header_add(struct span text);
void header_write(void);

#endif
