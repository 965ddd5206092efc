/*
 * libpsort for C++17: stable, parallel sorts of a contiguous range of any type that can be moved.
 *
 *	libpsort::sort(people, &Person::name, libpsort::descending(&Person::age));
 *	libpsort::sort_with(people, [](const Person &a, const Person &b) { return a.age < b.age; });
 *
 * The C library moves rows as bytes, which would wreck a std::string. So it is given a small row
 * for each element, with the element's keys and its position. The elements are then moved, by their
 * own assignment, to where those rows went. Elements that bytes can copy are sorted where they lie.
 *
 * The namespace is not psort, since Apple's libc has a function of that name.
 */
#ifndef PSORT_PSORT_HPP
#define PSORT_PSORT_HPP

#include <psort/error.h>
#include <psort/sort.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <exception>
#include <functional>
#include <iterator>
#include <memory>
#include <new>
#include <string_view>
#include <system_error>
#include <tuple>
#include <utility>
#include <vector>

namespace libpsort
{
namespace detail
{
template <class T> using bare = std::remove_cv_t<std::remove_reference_t<T>>;

inline void check(int err)
{
	if (err == -ENOMEM)
		throw std::bad_alloc();
	if (err)
		throw std::system_error(-err, std::generic_category(), psort_last_error());
}

/* ---- Keys ---- */

template <class Key> struct reversed {
	Key key;
};

struct itself {
	template <class T> T &operator()(T &element) const
	{
		return element;
	}
};

template <class Key> constexpr unsigned flags_of = 0;
template <class Key> constexpr unsigned flags_of<reversed<Key>> = flags_of<Key> ^ PSORT_DESCENDING;

template <class Key> Key &function_of(Key &key)
{
	return key;
}

template <class Key> auto &function_of(reversed<Key> &key)
{
	return function_of(key.key);
}

template <class Key> using function_type = bare<decltype(function_of(std::declval<Key &>()))>;
template <class Key, class T> using result_type = std::invoke_result_t<function_type<Key> &, T &>;

/* A plain value is one that PSORT_KEY takes, and so one that the library reads by itself. */
template <class V, class = void> constexpr bool is_plain = false;
template <class V>
constexpr bool is_plain<V, std::void_t<decltype(psort_type_of_<V>::value)>> = true;

template <class V> constexpr bool is_tuple = false;
template <class... V> constexpr bool is_tuple<std::tuple<V...>> = true;
template <class A, class B> constexpr bool is_tuple<std::pair<A, B>> = true;

template <class V>
constexpr bool is_text = std::is_class_v<V> &&std::is_convertible_v<const V &, std::string_view>;

template <class V> constexpr bool is_value = is_plain<V> || is_text<V>;
template <class... V> constexpr bool is_value<std::tuple<V...>> = (is_value<bare<V>> && ...);
template <class A, class B> constexpr bool is_value<std::pair<A, B>> = is_value<std::tuple<A, B>>;

template <class Key, class T, class = void> constexpr bool is_key = false;
template <class Key, class T>
constexpr bool is_key<Key, T, std::void_t<result_type<Key, T>>> =
	is_value<bare<result_type<Key, T>>>;

/* As for operator<, a float's two zeros tie. */
template <class V> psort_key plain_key(unsigned flags, size_t offset)
{
	constexpr psort_type type = psort_type_of_<V>::value;

	return { type, type == PSORT_FLOAT ? flags | PSORT_ZEROS_TIE : flags, offset, sizeof(V) };
}

/* Calls visit with each plain value that a value consists of. A text becomes a slice. */
template <class V, class Visit> void each_part(const V &value, const Visit &visit)
{
	if constexpr (is_tuple<V>) {
		std::apply([&](const auto &...parts) { (each_part(parts, visit), ...); }, value);
	} else if constexpr (is_text<V>) {
		const std::string_view text = value;

		visit(psort_slice{ text.data(), text.size() });
	} else {
		visit(value);
	}
}

/* One row for each element: its position, and then the parts of its keys, side by side. */
class key_rows
{
      public:
	explicit key_rows(size_t count) : count_(count)
	{
	}

	/* Takes the keys' values for the next element. Whatever they point to must stay. */
	template <unsigned... Flags, class... Values> void add(const Values &...values)
	{
		if (!rows_) {
			(describe(values, Flags), ...);
			if (row_size_ > SIZE_MAX / count_)
				throw std::bad_alloc();
			rows_.reset(new unsigned char[count_ * row_size_]);
		}

		unsigned char *to = rows_.get() + added_ * row_size_;
		const auto put = [&to](const auto &part) {
			std::memcpy(to, &part, sizeof part);
			to += sizeof part;
		};

		put(size_t{ added_++ });
		(each_part(values, put), ...);
	}

	/* Returns the positions in sorted order, which lie in this object. */
	size_t *sort()
	{
		const psort_order order = { row_size_, keys_.data(), keys_.size(),
					    nullptr,   nullptr,	     0 };

		if (!keys_.empty())
			check(psort_sort(static_cast<void *>(rows_.get()), count_, &order));
		for (size_t i = 0; i < count_; i++)
			std::memmove(rows_.get() + i * sizeof(size_t), rows_.get() + i * row_size_,
				     sizeof(size_t));
		return reinterpret_cast<size_t *>(rows_.get());
	}

      private:
	template <class V> void describe(const V &value, unsigned flags)
	{
		each_part(value, [&](const auto &part) {
			keys_.push_back(plain_key<bare<decltype(part)>>(flags, row_size_));
			row_size_ += sizeof part;
		});
	}

	size_t count_, added_ = 0, row_size_ = sizeof(size_t);
	std::vector<psort_key> keys_;
	std::unique_ptr<unsigned char[]> rows_;
};

template <class V> constexpr bool holds_text = is_text<V> && !std::is_same_v<V, std::string_view>;
template <class... V>
constexpr bool holds_text<std::tuple<V...>> = (holds_text<std::remove_cv_t<V>> || ...);
template <class A, class B>
constexpr bool holds_text<std::pair<A, B>> = holds_text<std::tuple<A, B>>;

/* Calls a key. If that returns a text by value, it is kept here until the sort is over. */
template <class Key, class T> class key_caller
{
      public:
	key_caller(Key &key, size_t count) : function_(function_of(key))
	{
		if constexpr (keeps)
			kept_.reserve(count);
	}

	decltype(auto) operator()(T &element)
	{
		if constexpr (keeps)
			return kept_.emplace_back(std::invoke(function_, element));
		else
			return std::invoke(function_, element);
	}

      private:
	using result = std::remove_cv_t<result_type<Key, T>>;
	static constexpr bool keeps = holds_text<result>;

	function_type<Key> &function_;
	std::vector<std::conditional_t<keeps, result, char>> kept_;
};

/* ---- Moving the elements ---- */

template <class T> void prefetch([[maybe_unused]] const T *address)
{
#ifdef __GNUC__
	__builtin_prefetch(address);
#endif
}

/*
 * Makes element i what element from[i] was, and uses up from. Following one cycle at a time would
 * wait for memory at every step. So one element in STEP is set aside, which cuts the cycles into
 * chains, and several of those are followed at once. Every other element moves once.
 */
template <class T> void permute(T *elements, size_t count, size_t *from)
{
	constexpr size_t STEP = 64, CHAINS = 16;
	const size_t leaders = count / STEP;
	size_t holes[CHAINS], active = 0;
	std::vector<T> aside;

	aside.reserve(leaders);
	for (size_t i = 0; i < leaders; i++)
		aside.push_back(std::move(elements[i * STEP]));
	for (size_t next = 0; active || next < leaders;) {
		while (active < CHAINS && next < leaders)
			holes[active++] = next++ * STEP;
		for (size_t i = 0; i < active; i++) {
			const size_t hole = holes[i], source = std::exchange(from[hole], hole);
			const bool ends = source % STEP == 0 && source / STEP < leaders;

			elements[hole] = std::move(ends ? aside[source / STEP] : elements[source]);
			holes[i] = ends ? holes[--active] : source;
			prefetch(from + from[holes[i]]);
			prefetch(elements + from[holes[i]]);
		}
	}
	for (size_t start = 0, hole; start < count; start++) {
		if (from[start] == start)
			continue;

		T held(std::move(elements[start]));

		for (hole = start; from[hole] != start;
		     hole = std::exchange(from[hole], size_t{ hole }))
			elements[hole] = std::move(elements[from[hole]]);
		elements[hole] = std::move(held);
		from[hole] = hole;
	}
}

/* ---- Sorting ---- */

template <class T, class... Keys> void sort_by_rows(T *elements, size_t count, Keys &...keys)
{
	std::tuple<key_caller<Keys, T>...> callers{ key_caller<Keys, T>(keys, count)... };
	key_rows rows(count);

	for (T *element = elements; element < elements + count; element++)
		std::apply([&](auto &...call) { rows.add<flags_of<Keys>...>(call(*element)...); },
			   callers);
	if constexpr (std::is_trivially_copyable_v<T>)
		check(psort_permute(static_cast<void *>(elements), count, sizeof(T), rows.sort()));
	else
		permute(elements, count, rows.sort());
}

/* Whether a key is a plain value within the element, at the same place in each. */
template <class Function, class T>
constexpr bool lies_in = std::is_same_v<Function, itself> &&is_plain<T>;
template <class V, class Class, class T>
constexpr bool lies_in<V Class::*, T> = std::is_base_of_v<Class, T> &&is_plain<std::remove_cv_t<V>>;

template <class T, class Key> psort_key key_within(T *elements, size_t count, Key &key)
{
	const auto &value = std::invoke(function_of(key), *elements);
	const auto offset =
		reinterpret_cast<const char *>(&value) - reinterpret_cast<const char *>(elements);
	psort_key result =
		plain_key<bare<decltype(value)>>(flags_of<Key>, static_cast<size_t>(offset));

	/* Bare floats sort much faster without that flag, which matters only to a negative zero. */
	if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>)
		if (std::none_of(elements, elements + count, [](T x) {
			    return std::fpclassify(x) == FP_ZERO && std::signbit(x);
		    }))
			result.flags = flags_of<Key>;
	static_cast<void>(count);
	return result;
}

template <class T, class... Keys> void sort_by(T *elements, size_t count, Keys... keys)
{
	constexpr bool are_keys = (is_key<Keys, T> && ...);

	static_assert(are_keys,
		      "a key must give a number, an enum, text, or a pair or tuple of those");
	if (count < 2)
		return;
	if constexpr (are_keys && std::is_trivially_copyable_v<T> &&
		      (lies_in<function_type<Keys>, T> && ...)) {
		const psort_key list[] = { key_within(elements, count, keys)... };
		const psort_order order = { sizeof(T), list, sizeof...(Keys), nullptr, nullptr, 0 };

		check(psort_sort(static_cast<void *>(elements), count, &order));
	} else if constexpr (are_keys) {
		sort_by_rows(elements, count, keys...);
	}
}

/*
 * No exception may pass through the library. After one, all rows tie, so that the sort soon ends.
 */
template <class Row, class Less> void sort_rows_with(Row *rows, size_t count, const Less &less)
{
	struct state {
		const Less &less;
		std::atomic<bool> failed;
		std::exception_ptr failure;
	} shared = { less, { false }, nullptr };
	const auto compare = [](const void *a, const void *b, void *context) -> int {
		state &own = *static_cast<state *>(context);

		try {
			return !own.failed.load(std::memory_order_relaxed) &&
			       own.less(*static_cast<const Row *>(b), *static_cast<const Row *>(a));
		} catch (...) {
			if (!own.failed.exchange(true))
				own.failure = std::current_exception();
			return 0;
		}
	};
	const psort_order order = { sizeof(Row), nullptr, 0, compare, &shared, 0 };
	const int err = psort_sort(static_cast<void *>(rows), count, &order);

	if (shared.failure)
		std::rethrow_exception(shared.failure);
	check(err);
}
} // namespace detail

/* Reverses the order of a key. Elements that tie still keep their order. */
template <class Key> auto descending(Key key)
{
	return detail::reversed<Key>{ std::move(key) };
}

/*
 * Sorts by each key in turn, or without keys by the elements themselves. A key is a pointer to a
 * member or a callable, and gives a number, an enum, text, or a pair or tuple of those. It is
 * called once for each element, on the calling thread. If it throws, or memory runs out, the
 * exception reaches the caller and the range still has all its elements.
 */
template <class Range, class... Keys> void sort(Range &&range, Keys... keys)
{
	const auto count = static_cast<size_t>(std::size(range));

	if constexpr (sizeof...(Keys) > 0)
		detail::sort_by(std::data(range), count, std::move(keys)...);
	else
		detail::sort_by(std::data(range), count, detail::itself());
}

/*
 * As std::stable_sort, but less is called on several threads at once. The first exception that it
 * throws reaches the caller, and the range still has all its elements. Keys are faster.
 */
template <class Range, class Less> void sort_with(Range &&range, Less less)
{
	auto *const elements = std::data(range);
	const auto count = static_cast<size_t>(std::size(range));
	using T = detail::bare<decltype(*elements)>;
	const auto by_value = [&](const T &a, const T &b) {
		return static_cast<bool>(std::invoke(less, a, b));
	};

	/* The library aligns its copies of rows to at most 64 bytes. */
	if constexpr (std::is_trivially_copyable_v<T> && alignof(T) <= 64) {
		detail::sort_rows_with(elements, count, by_value);
	} else {
		std::vector<size_t> from(count);

		for (size_t i = 0; i < count; i++)
			from[i] = i;
		detail::sort_rows_with(from.data(), count, [&](size_t a, size_t b) {
			return by_value(elements[a], elements[b]);
		});
		detail::permute(elements, count, from.data());
	}
}
} // namespace libpsort

#endif
