// Races on the inputs that have a specialist: tiny arrays, narrow keys, runs, ranks, comparators.
#include "race.hpp"

#include <boost/sort/flat_stable_sort/flat_stable_sort.hpp>
#include <parallel/algorithm>

#include <numeric>

namespace
{

void race_tiny()
{
	for (const size_t batch : { 8U, 32U, 256U })
		contest<Word>(("u64, in arrays of " + std::to_string(batch)).c_str(),
			      random_words(FEWER), rising, sort_words,
			      { { "pdqsort",
				  [](Word *a, Word *b) { boost::sort::pdqsort_branchless(a, b); } },
				{ "vqsort", vqsort<Word> } },
			      batch);
}

void race_narrow()
{
	struct Pair {
		uint32_t value;
		uint32_t key;
	};
	const psort_key half = { PSORT_UINT, 0, 0, 2 }, key = PSORT_KEY(Pair, key, 0);
	const psort_order by_half = { 2, &half, 1, nullptr, nullptr, 0 };
	const psort_order by_key = { sizeof(Pair), &key, 1, nullptr, nullptr, 0 };
	const auto less = [](Pair a, Pair b) { return a.key < b.key; };

	contest<uint16_t>("10 million u16",
			  made_by<uint16_t>(MANY, [] { return uint16_t(dice()); }), rising,
			  [&](auto *a, auto *b) { check(psort_sort(a, size_t(b - a), &by_half)); },
			  { { "vqsort", vqsort<uint16_t> } });
	contest<Pair>("10 million pairs of u32",
		      made_by<Pair>(MANY,
				    [] {
					    return Pair{ uint32_t(dice()), uint32_t(dice()) };
				    }),
		      less, [&](Pair *a, Pair *b) { check(psort_sort(a, size_t(b - a), &by_key)); },
		      { { "vqsort", [](Pair *a, Pair *b) {
				 vqsort(reinterpret_cast<Word *>(a), reinterpret_cast<Word *>(b));
			 } } });
}

void race_runs()
{
	Words words = random_words(MANY);

	sort_words(words.data(), &words[MANY - MANY / 100]);
	contest<Word>("10 million sorted u64, with 1% appended", words, rising, sort_words,
		      { { "Boost", [](Word *a, Word *b) { boost::sort::flat_stable_sort(a, b); } },
			{ "vqsort", vqsort<Word> } });
	words = random_words(MANY);
	sort_words(words.data(), &words[MANY / 2]);
	sort_words(&words[MANY / 2], words.data() + MANY);
	contest<Word>("the same, in two sorted halves", words, rising, sort_words,
		      { { "inplace_merge",
			  [](Word *a, Word *b) { std::inplace_merge(a, a + MANY / 2, b); } } });
}

void race_merge(size_t run_count)
{
	const size_t length = MANY / run_count;
	Words words = random_words(length * run_count);
	std::vector<std::pair<Word *, Word *>> theirs;
	std::vector<psort_run> ours;

	for (Word *run = words.data(); ours.size() < run_count; run += length) {
		sort_words(run, run + length);
		theirs.emplace_back(run, run + length);
		ours.push_back({ run, length });
	}

	const auto multiway = [&](Word *a, Word *b) {
		auto spent = theirs;

		__gnu_parallel::multiway_merge(spent.begin(), spent.end(), a, b - a,
					       std::less<Word>());
	};

	contest<Word>(
		("merging " + std::to_string(run_count) + " runs of u64").c_str(), words, rising,
		[&](Word *a, Word *) { check(psort_merge(a, ours.data(), run_count, &by_word)); },
		{ { "multiway_merge", multiway } });
}

void race_ranks()
{
	const Words words = random_words(MANY);

	contest<Word>(
		"the least 100 of 10 million", words, rising,
		[](Word *a, Word *) { check(psort_partial_sort(a, MANY, &by_word, 100)); },
		{ { "partial_sort", [](Word *a, Word *b) { std::partial_sort(a, a + 100, b); } } },
		SIZE_MAX, { 0, 100 });
	contest<Word>("their least 100,000", words, rising,
		      [](Word *a, Word *) { check(psort_partial_sort(a, MANY, &by_word, 100000)); },
		      { { "nth_element",
			  [](Word *a, Word *b) {
				  std::nth_element(a, a + 100000, b);
				  vqsort(a, a + 100000);
			  } } },
		      SIZE_MAX, { 0, 100000 });
	contest<Word>("their median", words, rising,
		      [](Word *a, Word *) { check(psort_select(a, MANY, &by_word, MANY / 2)); },
		      { { "nth_element",
			  [](Word *a, Word *b) { std::nth_element(a, a + MANY / 2, b); } } },
		      SIZE_MAX, { MANY / 2, 1 });
}

void race_argsort()
{
	const Words words = random_words(MANY);
	std::vector<hwy::uint128_t> pairs(MANY);
	std::vector<size_t> indices(MANY);
	const auto by_pairs = [&](size_t *a, size_t *) {
		for (size_t i = 0; i < MANY; i++)
			pairs[i] = { i, words[i] };
		vqsort(pairs.data(), pairs.data() + MANY);
		for (size_t i = 0; i < MANY; i++)
			a[i] = pairs[i].lo;
	};

	std::iota(indices.begin(), indices.end(), 0);
	contest<size_t>(
		"their argsort", indices, [&](size_t a, size_t b) { return words[a] < words[b]; },
		[&](size_t *a, size_t *) { check(psort_argsort(words.data(), MANY, &by_word, a)); },
		{ { "vqsort", by_pairs } });
}

void race_comparators()
{
	auto *volatile const hidden = compare_words; // so that nobody can inline it
	auto *const compare = hidden;
	const auto less = [=](const Word &a, const Word &b) { return compare(&a, &b) < 0; };
	const auto calling = [=](decltype(psort_qsort) *sort) {
		return Sorter<Word>(
			[=](Word *a, Word *b) { sort(a, size_t(b - a), sizeof *a, compare); });
	};
	const Field<Word> libc = { { "qsort", calling(qsort) } };
	const Words words = random_words(FEWER);

	contest("psort_qsort, 3 million", words, less, calling(psort_qsort), libc);
	contest("the same, against templates", words, less, calling(psort_qsort),
		{ { "ips4o", [=](Word *a, Word *b) { ips4o::parallel::sort(a, b, less); } } });
	contest("psort_qsort, in arrays of 10", words, less, calling(psort_qsort), libc, 10);
	contest("psort_qsort_serial, 3 million", words, less, calling(psort_qsort_serial), libc);
	contest("psort_qsort_serial, in arrays of 10", words, less, calling(psort_qsort_serial),
		libc, 10);
}

} // namespace

void race_specialists()
{
	race_tiny();
	race_narrow();
	race_runs();
	race_merge(2);
	race_merge(64);
	race_ranks();
	race_argsort();
	race_comparators();
}
