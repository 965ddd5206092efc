/* Finds a key in a line, as sort does. */
#ifndef COMMAND_FIELDS_H
#define COMMAND_FIELDS_H

#include "cli/bytes.h"
#include "cli/keydef.h"

/* So many bytes after a line must be readable, though they play no part. */
enum { LINE_SLACK_BYTES = 16 };

/* A separator of -1 means that a field is some blanks and what follows up to the next. */
struct span key_in_line(struct span line, const struct keydef *key, int separator);

#endif
