/*
 * Rows move as bytes, which would wreck a C++ object such as std::string. So in C++ each call that
 * moves rows is also a macro, which checks their type. Nothing here is for callers.
 *
 * An overload would make &psort_sort ambiguous. A macro cannot tell where an argument ends, since a
 * template's arguments have commas too. So it only puts the check in front, joined by an operator
 * that binds less tightly than anything but the comma.
 */
#ifndef PSORT_ROW_TYPE_H
#define PSORT_ROW_TYPE_H

/* clang-format off */
#ifdef __cplusplus
extern "C++" {

#include <type_traits>

template <class Void> struct psort_row_check_ {
	/* Also takes NULL, and rows of an incomplete type. */
	Void *operator<<=(Void *rows) const { return rows; }

	template <class Row, class = typename std::enable_if<!std::is_void<Row>::value>::type,
		  class = decltype(sizeof(Row))>
	Row *operator<<=(Row *rows) const
	{
		using T = typename std::remove_cv<typename std::remove_all_extents<Row>::type>::type;

		/* The second case is std::pair<int, int>, which has an assignment of its own. */
		static_assert(std::is_trivially_copyable<T>::value ||
			      (std::is_trivially_move_constructible<T>::value &&
			       std::is_trivially_destructible<T>::value),
			      "libpsort moves rows as bytes, which cannot copy this type: use "
			      "libpsort::sort, from <psort/psort.hpp>");
		return rows;
	}
};

}

#define PSORT_ROWS_ psort_row_check_<void>() <<=
#define PSORT_CONST_ROWS_ psort_row_check_<const void>() <<=
#endif
/* clang-format on */

#endif
