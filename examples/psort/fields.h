/* Finds a key in a line, as sort does. */
#ifndef COMMAND_FIELDS_H
#define COMMAND_FIELDS_H

#include "bytes.h"
#include "keydef.h"

/* A separator of -1 means that a field is some blanks and what follows up to the next. */
struct span key_in_line(struct span line, const struct keydef *key, int separator);

#endif
