// How a race is run and checked.
#ifndef BENCH_RACE_HPP
#define BENCH_RACE_HPP

extern "C" {
#include "bench.h"
}

#include <boost/sort/block_indirect_sort/block_indirect_sort.hpp>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <hwy/contrib/sort/vqsort.h>
#include <ips4o.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <vector>

#include <unistd.h>

template <class T> using Sorter = std::function<void(T *, T *)>;
template <class T> using Field = std::map<std::string, Sorter<T>>;
using Keys = std::vector<std::string>;

// NOLINTNEXTLINE(cert-msc32-c,cert-msc51-cpp,cert-err58-cpp): runs must be repeatable
inline std::mt19937_64 dice(7);

template <class T> double run(const Sorter<T> &sorter, std::vector<T> &rows, size_t batch)
{
	const double start = now_ms();

	for (T *at = rows.data(), *const end = at + rows.size(); at < end;) {
		T *const stop = at + std::min(batch, size_t(end - at));

		sorter(at, stop);
		at = stop;
	}
	return now_ms() - start;
}

// The rows that must be right, if not all.
struct Ranks {
	size_t first = 0;
	size_t count = SIZE_MAX;
};

// Contestants take turns, so a change in the machine's speed touches them all.
template <class T>
void contest_for(const char *title, const std::vector<T> &input, const std::vector<T> &expected,
		 const Sorter<T> &ours, Field<T> field, size_t batch = SIZE_MAX, Ranks ranks = {})
{
	std::map<std::string, std::vector<double>> times;
	std::vector<T> rows;
	std::pair<double, std::string> best = { INFINITY, "" };

	field["psort"] = ours;
	for (int round = 0; round < 7; round++) {
		for (const auto &[name, sorter] : field) {
			usleep(20000); // OpenMP's threads spin for a while after their work
			rows = input;
			times[name].push_back(run(sorter, rows, batch));
			// NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-*): bit for bit
			if (name == "psort" &&
			    memcmp(&rows[ranks.first], &expected[ranks.first],
				   std::min(ranks.count, rows.size()) * sizeof(T)) != 0)
				throw std::runtime_error(std::string("wrong result for ") + title);
		}
	}
	for (auto &[name, ms] : times)
		if (name != "psort")
			best = std::min(best, { median(ms.data(), ms.size()), name });

	const double own = median(times["psort"].data(), times["psort"].size());

	printf("| %s | %.1f | %s | %.1f | %.2f |\n", title, own, best.second.c_str(), best.first,
	       best.first / own);
	fflush(stdout);
}

// The same, where a stable sort of each batch gives what is expected.
template <class T, class Less>
void contest(const char *title, const std::vector<T> &input, Less less, const Sorter<T> &ours,
	     const Field<T> &field, size_t batch = SIZE_MAX, Ranks ranks = {})
{
	std::vector<T> expected = input;

	run<T>([&](T *a, T *b) { std::stable_sort(a, b, less); }, expected, batch);
	contest_for(title, input, expected, ours, field, batch, ranks);
}

template <class T, class Less> Field<T> peers(Less less)
{
	return { { "ips4o", [=](T *a, T *b) { ips4o::parallel::sort(a, b, less); } },
		 { "Boost", [=](T *a, T *b) { boost::sort::block_indirect_sort(a, b, less); } },
		 { "pdqsort", [=](T *a, T *b) { boost::sort::pdqsort_branchless(a, b, less); } } };
}

template <class T, class Make> std::vector<T> made_by(size_t count, Make make)
{
	std::vector<T> rows(count);

	std::generate(rows.begin(), rows.end(), make);
	return rows;
}

using Word = uint64_t;
using Words = std::vector<Word>;

inline constexpr size_t MANY = 10000000, FEWER = 3000000;
inline constexpr std::less<> rising;
inline constexpr psort_key whole_word = { PSORT_UINT, 0, 0, sizeof(Word) };
inline constexpr psort_order by_word = { sizeof(Word), &whole_word, 1, nullptr, nullptr, 0 };

inline Words random_words(size_t count)
{
	return made_by<Word>(count, std::ref(dice));
}

inline void sort_words(Word *a, Word *b)
{
	check(psort_sort_u64(a, size_t(b - a)));
}

template <class T> void vqsort(T *a, T *b)
{
	static const hwy::Sorter sorter;

	sorter(a, size_t(b - a), hwy::SortAscending());
}

inline int compare_words(const void *a, const void *b)
{
	const uint64_t x = *static_cast<const uint64_t *>(a), y = *static_cast<const uint64_t *>(b);

	return (x > y) - (x < y);
}

// Each against the specialist for its kind of input.
void race_specialists();
void race_shapes(const Keys &keys);
void race_tables(const Keys &keys);
void race_objects(const Keys &keys);

#endif
