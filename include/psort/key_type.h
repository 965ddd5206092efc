/* The types that a key can have, and the one that PSORT_KEY gives each type of member. */
#ifndef PSORT_KEY_TYPE_H
#define PSORT_KEY_TYPE_H

#include <psort/record.h>

#include <limits.h>
#include <stddef.h>

struct psort_slice {
	const void *data; /* may be NULL if length is 0 */
	size_t length;
};

/* Text orders as unsigned bytes, a prefix first. What a key points to lies outside the rows. */
enum psort_type {
	PSORT_UINT = 1, /* 1, 2, 4 or 8 bytes, host byte order, any alignment */
	PSORT_INT,
	PSORT_FLOAT,	    /* 4 or 8 bytes; without flags, -0 < +0, and NaNs tie and go last */
	PSORT_BYTES,	    /* length bytes in the row, as memcmp orders them */
	PSORT_CHAR_ARRAY,   /* char[length] in the row, up to its first NUL if it has one */
	PSORT_CHAR_POINTER, /* char * in the row; NULL goes last unless a flag says otherwise */
	PSORT_SLICE,	    /* struct psort_slice in the row */
	PSORT_RECORD,	    /* struct psort_record in the row */
	PSORT_OFFSET_TEXT,  /* only in a struct psort_column */
	PSORT_COMPUTED	    /* only from psort_computed_key */
};

/* The rest serves PSORT_KEY. Names that end in an underscore are not for callers. */

/* clang-format off */
#ifndef __cplusplus

#define PSORT_MEMBER_(row_type, member) (((row_type const *)0)->member)
#define PSORT_TYPE_OF_(row_type, member) _Generic(&PSORT_MEMBER_(row_type, member), \
	const _Bool *: PSORT_UINT, \
	const char *: (CHAR_MIN < 0 ? PSORT_INT : PSORT_UINT), \
	const signed char *: PSORT_INT, const unsigned char *: PSORT_UINT, \
	const short *: PSORT_INT, const unsigned short *: PSORT_UINT, \
	const int *: PSORT_INT, const unsigned *: PSORT_UINT, \
	const long *: PSORT_INT, const unsigned long *: PSORT_UINT, \
	const long long *: PSORT_INT, const unsigned long long *: PSORT_UINT, \
	const float *: PSORT_FLOAT, const double *: PSORT_FLOAT, \
	const unsigned char (*)[]: PSORT_BYTES, \
	const char (*)[]: PSORT_CHAR_ARRAY, \
	char *const *: PSORT_CHAR_POINTER, const char *const *: PSORT_CHAR_POINTER, \
	const struct psort_slice *: PSORT_SLICE, \
	const struct psort_record *: PSORT_RECORD)

#else
extern "C++" {

#include <type_traits>

template <psort_type Type> using psort_is_ = std::integral_constant<psort_type, Type>;

template <class T, class = void> struct psort_type_of_; /* incomplete: no key has this type */
template <class T>
struct psort_type_of_<T, typename std::enable_if<std::is_integral<T>::value && sizeof(T) <= 8>::type>
	: psort_is_<std::is_signed<T>::value ? PSORT_INT : PSORT_UINT> {};
template <class T> struct psort_type_of_<T, typename std::enable_if<std::is_enum<T>::value>::type>
	: psort_type_of_<typename std::underlying_type<T>::type> {};
template <> struct psort_type_of_<float> : psort_is_<PSORT_FLOAT> {};
template <> struct psort_type_of_<double> : psort_is_<PSORT_FLOAT> {};
template <size_t N> struct psort_type_of_<unsigned char[N]> : psort_is_<PSORT_BYTES> {};
template <size_t N> struct psort_type_of_<char[N]> : psort_is_<PSORT_CHAR_ARRAY> {};
template <> struct psort_type_of_<char *> : psort_is_<PSORT_CHAR_POINTER> {};
template <> struct psort_type_of_<const char *> : psort_is_<PSORT_CHAR_POINTER> {};
template <> struct psort_type_of_<psort_slice> : psort_is_<PSORT_SLICE> {};
template <> struct psort_type_of_<psort_record> : psort_is_<PSORT_RECORD> {};

template <class T> using psort_member_type_ =
	psort_type_of_<typename std::remove_cv<typename std::remove_reference<T>::type>::type>;

}

#define PSORT_MEMBER_(row_type, member) (static_cast<row_type const *>(nullptr)->member)
#define PSORT_TYPE_OF_(row_type, member) \
	(psort_member_type_<decltype(PSORT_MEMBER_(row_type, member))>::value)

#endif
/* clang-format on */

#endif
