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
	PSORT_UINT = 1, /* 1, 2, 4, 8 or 16 bytes, host byte order, any alignment */
	PSORT_INT,
	PSORT_FLOAT,	    /* 2, 4 or 8 bytes; without flags, -0 < +0, and NaNs tie and go last */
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
#ifdef __SIZEOF_INT128__
__extension__ typedef __int128 psort_int128_;
__extension__ typedef unsigned __int128 psort_uint128_;
#define PSORT_INT128_CASES_ const psort_int128_ *: PSORT_INT, const psort_uint128_ *: PSORT_UINT,
#else
#define PSORT_INT128_CASES_
#endif

/* Before version 13, g++ describes the type on every CPU that has it, but knows it only on x86. */
#if defined(__FLT16_MANT_DIG__) && \
	(!defined(__cplusplus) || defined(__clang__) || __GNUC__ >= 13 || defined(__x86_64__))
__extension__ typedef _Float16 psort_half_;
#define PSORT_HAS_HALF_
#define PSORT_HALF_CASE_ const psort_half_ *: PSORT_FLOAT,
#else
#define PSORT_HALF_CASE_
#endif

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
	PSORT_INT128_CASES_ PSORT_HALF_CASE_ \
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
#ifdef __SIZEOF_INT128__
template <> struct psort_type_of_<psort_int128_> : psort_is_<PSORT_INT> {};
template <> struct psort_type_of_<psort_uint128_> : psort_is_<PSORT_UINT> {};
#endif
#ifdef PSORT_HAS_HALF_
template <> struct psort_type_of_<psort_half_> : psort_is_<PSORT_FLOAT> {};
#endif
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
