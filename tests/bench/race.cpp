// Times libpsort against C++ sorters, which are unstable and have their comparisons inlined. Each
// line gives the best peer's median time over ours. Our result must equal std::stable_sort's.
// Usage: bench-race [FILE], where FILE has one key a line and replaces the names.
extern "C" {
#include "bench.h"
#include "names.h"
}

#include <boost/sort/sort.hpp>
#include <hwy/contrib/sort/vqsort.h>
#include <ips4o.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <vector>

#include <endian.h>
#include <unistd.h>

namespace
{

template <class T> using Sorter = std::function<void(T *, T *)>;
template <class T> using Field = std::map<std::string, Sorter<T>>;
using Keys = std::vector<std::string>;
using Records = std::vector<psort_record>;

// NOLINTNEXTLINE(cert-msc32-c,cert-msc51-cpp,cert-err58-cpp): runs must be repeatable
std::mt19937_64 dice(7);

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

// Contestants take turns, so a change in the machine's speed touches them all.
template <class T, class Less>
void contest(const char *title, const std::vector<T> &input, Less less, const Sorter<T> &ours,
	     Field<T> field, size_t batch = SIZE_MAX)
{
	std::map<std::string, std::vector<double>> times;
	std::vector<T> expected = input, rows;
	std::pair<double, std::string> best = { INFINITY, "" };

	run<T>([&](T *a, T *b) { std::stable_sort(a, b, less); }, expected, batch);
	field["psort"] = ours;
	for (int round = 0; round < 7; round++) {
		for (const auto &[name, sorter] : field) {
			usleep(20000); // OpenMP's threads spin for a while after their work
			rows = input;
			times[name].push_back(run(sorter, rows, batch));
			// NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-*): bit for bit
			if (name == "psort" &&
			    memcmp(rows.data(), expected.data(), rows.size() * sizeof(T)) != 0)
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

template <class T, class Less> Field<T> peers(Less less)
{
	return { { "ips4o", [=](T *a, T *b) { ips4o::parallel::sort(a, b, less); } },
		 { "Boost", [=](T *a, T *b) { boost::sort::block_indirect_sort(a, b, less); } },
		 { "pdqsort", [=](T *a, T *b) { boost::sort::pdqsort_branchless(a, b, less); } } };
}

// The padding is zero, so the peers may compare whole words.
struct RecordLess {
	bool operator()(const psort_record &a, const psort_record &b) const
	{
		for (const size_t at : { 0U, 8U, 16U, PSORT_RECORD_KEY_MAX - 8U }) {
			uint64_t x, y;

			memcpy(&x, a.key + at, sizeof x);
			memcpy(&y, b.key + at, sizeof y);
			if (x != y)
				return be64toh(x) < be64toh(y);
		}
		return a.length < b.length;
	}
};

template <class Pick> Records records_of(size_t count, Pick pick)
{
	Records records(count);

	for (size_t i = 0; i < count; i++) {
		const std::string key = pick(i).substr(0, PSORT_RECORD_KEY_MAX);

		check(psort_record_set(&records[i], int32_t(i), key.data(), key.size()));
	}
	return records;
}

void on_driver(const char *title, const Records &input, const char *transport = nullptr,
	       const char *codec = nullptr)
{
	const psort_options options = options_for(transport, codec);
	psort_driver *driver;

	check(psort_driver_new(&driver, &options));
	contest<psort_record>(
		title, input, RecordLess(),
		[&](auto *a, auto *b) {
			check(psort_driver_sort(driver, a, size_t(b - a), &record_order));
		},
		peers<psort_record>(RecordLess()));
	psort_driver_free(driver);
}

void race_records(const Keys &keys)
{
	const size_t count = keys.size();
	const Sorter<psort_record> one_call = [](auto *a, auto *b) {
		check(psort_sort_records(a, size_t(b - a)));
	};
	const Field<psort_record> all = peers<psort_record>(RecordLess());
	const Field<psort_record> serial = { { "pdqsort", all.at("pdqsort") } };
	std::uniform_real_distribution<> exponent;
	Records rows = records_of(count, [&](size_t i) { return keys[i]; });

	on_driver("names, a reused driver", rows);
	contest("names, one call", rows, RecordLess(), one_call, all);
	on_driver("names, workers over shm", rows, "shm", "buffer");
	on_driver("names, workers over pipes, as text", rows, "pipe", "string");
	contest("names, in arrays of 30", rows, RecordLess(), one_call, serial, 30);
	contest("names, in arrays of 3,000", rows, RecordLess(), one_call, serial, 3000);
	on_driver("all equal", records_of(count, [&](size_t) { return keys[0]; }));
	on_driver("16 values", records_of(count, [&](size_t) { return keys[dice() % 16]; }));
	on_driver("Zipf", records_of(count, [&](size_t) {
			  return keys[size_t(std::pow(double(count), exponent(dice))) - 1];
		  }));
	on_driver("a shared prefix",
		  records_of(count, [&](size_t i) { return "/srv/data/users/" + keys[i]; }));
	std::stable_sort(rows.begin(), rows.end(), RecordLess());
	on_driver("sorted", rows);
	on_driver("reversed", Records(rows.rbegin(), rows.rend()));
	for (size_t swaps = count / 100; swaps; swaps--)
		std::swap(rows[dice() % count], rows[dice() % count]);
	on_driver("nearly sorted", rows);
}

template <class T, class Distribution>
void race_numbers(const char *title, int (*sort)(T *, size_t), Distribution draw)
{
	const hwy::Sorter vqsort;
	std::vector<T> values(10000000);

	std::generate(values.begin(), values.end(), [&] { return draw(dice); });
	contest<T>(title, values, std::less<T>(),
		   [=](T *a, T *b) { check(sort(a, size_t(b - a))); },
		   { { "ips4o", peers<T>(std::less<T>()).at("ips4o") },
		     { "vqsort",
		       [&](T *a, T *b) { vqsort(a, size_t(b - a), hwy::SortAscending()); } } });
}

void race_structs()
{
	struct Sale {
		int64_t shop;
		double amount;
		uint64_t rest[4];
	};
	const psort_key keys[] = { PSORT_KEY(Sale, shop, 0),
				   PSORT_KEY(Sale, amount, PSORT_DESCENDING) };
	const psort_order order = { sizeof(Sale), keys, COUNT(keys), nullptr, nullptr, 0 };
	const auto less = [](const Sale &a, const Sale &b) {
		return a.shop == b.shop ? a.amount > b.amount : a.shop < b.shop;
	};
	std::vector<Sale> sales(2000000);

	for (Sale &sale : sales)
		sale = { int64_t(dice() % 200), double(1 + dice() % 100000000) / 100, { dice() } };
	contest<Sale>(
		"2 million structs by two keys", sales, less,
		[&](Sale *a, Sale *b) { check(psort_sort(a, size_t(b - a), &order)); },
		peers<Sale>(less));
}

void race_urls(const Keys &keys)
{
	const auto less = [](const char *a, const char *b) { return strcmp(a, b) < 0; };
	std::vector<const char *> pointers;
	Keys urls;

	for (const std::string &key : keys)
		urls.push_back("https://" + keys[dice() % 300].substr(0, 9) +
			       ".example/directory/entries/" + key);
	for (const std::string &url : urls)
		pointers.push_back(url.c_str());
	contest<const char *>(
		"URLs", pointers, less,
		[](const char **a, const char **b) { check(psort_sort_strings(a, size_t(b - a))); },
		peers<const char *>(less));
}

int compare_words(const void *a, const void *b)
{
	const uint64_t x = *static_cast<const uint64_t *>(a), y = *static_cast<const uint64_t *>(b);

	return (x > y) - (x < y);
}

void race_comparator()
{
	auto *volatile const hidden = compare_words; // so that nobody can inline it
	auto *const compare = hidden;
	const auto less = [=](const uint64_t &a, const uint64_t &b) { return compare(&a, &b) < 0; };
	const Sorter<uint64_t> ours = [=](auto *a, auto *b) {
		psort_qsort(a, size_t(b - a), sizeof *a, compare);
	};
	std::vector<uint64_t> words(3000000);

	std::generate(words.begin(), words.end(), std::ref(dice));
	contest("3 million by a comparator, against libc", words, less, ours,
		{ { "qsort",
		    [=](auto *a, auto *b) { qsort(a, size_t(b - a), sizeof *a, compare); } } });
	contest("3 million by a comparator", words, less, ours, peers<uint64_t>(less));
}

Keys read_keys(const char *path)
{
	Keys keys;
	uint64_t state = 1;

	if (path) {
		std::ifstream file(path);

		for (std::string line; std::getline(file, line);)
			keys.push_back(line);
		if (keys.size() < 300)
			throw std::runtime_error(std::string(path) + ": cannot read 300 lines");
	}
	for (char name[NAME_BYTES_MAX + 1]; !path && keys.size() < NAMES;)
		keys.emplace_back(name, next_name(&state, name));
	return keys;
}

} // namespace

int main(int argc, char **argv)
{
	try {
		const Keys keys = read_keys(argc > 1 ? argv[1] : nullptr);

		printf("| input | psort, ms | best peer | its ms | ratio "
		       "|\n|---|--:|---|--:|--:|\n");
		race_records(keys);
		race_numbers("10 million u32", psort_sort_u32,
			     std::uniform_int_distribution<uint32_t>());
		race_numbers("10 million u64", psort_sort_u64,
			     std::uniform_int_distribution<uint64_t>());
		race_numbers("10 million f64", psort_sort_f64, std::normal_distribution<>());
		race_structs();
		race_urls(keys);
		race_comparator();
	} catch (const std::exception &error) {
		fprintf(stderr, "%s\n", error.what());
		return 1;
	}
	return 0;
}
