/* The version of the library in use. */
#ifndef PSORT_VERSION_H
#define PSORT_VERSION_H

#include <psort/linkage.h>

PSORT_BEGIN_DECLS

/* Returns "major.minor.patch". */
PSORT_API const char *psort_version(void);

PSORT_END_DECLS

#endif
