/* How the other headers declare the library's functions. Nothing here is for callers. */
#ifndef PSORT_LINKAGE_H
#define PSORT_LINKAGE_H

/* clang-format off */
#ifdef __cplusplus
#define PSORT_BEGIN_DECLS extern "C" {
#define PSORT_END_DECLS }
#else
#define PSORT_BEGIN_DECLS
#define PSORT_END_DECLS
#endif
/* clang-format on */

#define PSORT_API __attribute__((visibility("default")))

#endif
