/* --compress-program, as a stream's pack and unpack. The context is the program's name. */
#ifndef COMMAND_COMPRESSOR_H
#define COMMAND_COMPRESSOR_H

#include <stddef.h>

/* A failure ends the process. */
ptrdiff_t compressor_pack(void *out, size_t room, const void *in, size_t bytes, void *name);
ptrdiff_t compressor_unpack(void *out, size_t room, const void *in, size_t bytes, void *name);

#endif
