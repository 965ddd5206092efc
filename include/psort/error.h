/* Explaining a failure. */
#ifndef PSORT_ERROR_H
#define PSORT_ERROR_H

#include <psort/linkage.h>

PSORT_BEGIN_DECLS

/*
 * Why this thread's last call failed: one line that names the cause and, if it can, the cure.
 * Never NULL. The text is the thread's own, and holds until its next call into the library.
 */
PSORT_API const char *psort_last_error(void);

PSORT_END_DECLS

#endif
