// Times libpsort against C++ sorters, which are unstable and have their comparisons inlined. Each
// line gives the best peer's median time over ours. Our result must equal std::stable_sort's.
// Usage: bench-race [FILE], where FILE has one key a line and replaces the names.
#include "race.hpp"

extern "C" {
#include "names.h"
}

#include <fstream>

#include <endian.h>

namespace
{

using Records = std::vector<psort_record>;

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
	const std::vector<T> values = made_by<T>(10000000, [&] { return draw(dice); });

	contest<T>(title, values, std::less<T>(),
		   [=](T *a, T *b) { check(sort(a, size_t(b - a))); },
		   { { "ips4o", peers<T>(std::less<T>()).at("ips4o") }, { "vqsort", vqsort<T> } });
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
		setenv("PSORT_THREADS", "1", 1);
		race_numbers("10 million u64, core for core", psort_sort_u64,
			     std::uniform_int_distribution<uint64_t>());
		unsetenv("PSORT_THREADS");
		race_urls(keys);
		race_tables(keys);
		race_objects(keys);
		race_specialists();
		race_shapes(keys);
	} catch (const std::exception &error) {
		fprintf(stderr, "%s\n", error.what());
		return 1;
	}
	return 0;
}
