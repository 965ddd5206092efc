// Races on shapes that real data has and random words lack: repeats, parts, pairs and shared text.
#include "race.hpp"

#include <boost/sort/flat_stable_sort/flat_stable_sort.hpp>

#include <numeric>

namespace
{

using Half = uint32_t;

// The value of rank r is drawn in proportion to 1 / r, and ranks are scattered over all words.
Word skewed(size_t ranks)
{
	const double exponent = std::uniform_real_distribution<>(0, std::log(double(ranks)))(dice);

	return Word(std::exp(exponent)) * 0xd1342543de82ef95;
}

void sort_halves(Half *a, Half *b)
{
	check(psort_sort_u32(a, size_t(b - a)));
}

void race_numbers()
{
	const auto any = [] { return Half(dice()); };
	const auto either = [] { return Half(dice() & 1 ? 12345 : 987654321); };

	contest<Half>("u32, in arrays of 100,000", made_by<Half>(FEWER, any), rising, sort_halves,
		      { { "vqsort", vqsort<Half> } }, 100000);
	contest<Word>("u64, in arrays of 100,000", random_words(FEWER), rising, sort_words,
		      { { "vqsort", vqsort<Word> } }, 100000);
	contest<Half>("10 million u32 with two values", made_by<Half>(MANY, either), rising,
		      sort_halves, { { "vqsort", vqsort<Half> } });
}

void race_argsort_of_codes()
{
	constexpr size_t CODES = 100;
	const Words codes = made_by<Word>(MANY, [] { return dice() % CODES; });
	std::vector<size_t> indices(MANY);
	const auto by_counting = [&](size_t *out, size_t *) {
		std::vector<size_t> places(*std::max_element(codes.begin(), codes.end()) + 1);

		for (const Word code : codes)
			places[code]++;
		std::exclusive_scan(places.begin(), places.end(), places.begin(), size_t(0));
		for (size_t row = 0; row < MANY; row++)
			out[places[codes[row]]++] = row;
	};

	std::iota(indices.begin(), indices.end(), 0);
	contest<size_t>(
		"argsort of 10 million u64 with 100 values", indices,
		[&](size_t a, size_t b) { return codes[a] < codes[b]; },
		[&](size_t *a, size_t *) { check(psort_argsort(codes.data(), MANY, &by_word, a)); },
		{ { "counting sort", by_counting } });
}

constexpr psort_key whole_half = { PSORT_UINT, 0, 0, sizeof(Half) };
constexpr psort_order by_half = { sizeof(Half), &whole_half, 1, nullptr, nullptr, 0 };

// vqsort takes a pair as a word whose upper half is the key.
bool by_upper_half(Word a, Word b)
{
	return a >> 32 < b >> 32;
}

void race_pairs()
{
	const psort_key upper = { PSORT_UINT, 0,
				  __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? sizeof(Half) : 0,
				  sizeof(Half) };
	const psort_order by_upper = { sizeof(Word), &upper, 1, nullptr, nullptr, 0 };
	const auto ours = [&](Word *a, Word *b) { check(psort_sort(a, size_t(b - a), &by_upper)); };

	contest<Word>("10 million pairs of u32, with skewed keys",
		      made_by<Word>(MANY, [] { return skewed(MANY) << 32 | Half(dice()); }),
		      by_upper_half, ours, { { "vqsort", vqsort<Word> } });
	contest<Word>("pairs of u32, in arrays of 1000", random_words(MANY), by_upper_half, ours,
		      { { "vqsort", vqsort<Word> } }, 1000);
}

// The rows are all the keys, and then all the values.
void race_pairs_apart()
{
	Words zipped = random_words(MANY);
	std::vector<Half> input(2 * MANY), expected(2 * MANY);
	const auto unzip = [&](Half *keys) {
		for (size_t i = 0; i < MANY; i++) {
			keys[i] = Half(zipped[i] >> 32);
			keys[MANY + i] = Half(zipped[i]);
		}
	};
	const auto by_zipping = [&](Half *keys, Half *) {
		for (size_t i = 0; i < MANY; i++)
			zipped[i] = Word(keys[i]) << 32 | keys[MANY + i];
		vqsort(zipped.data(), zipped.data() + MANY);
		unzip(keys);
	};

	unzip(input.data());
	std::stable_sort(zipped.begin(), zipped.end(), by_upper_half);
	unzip(expected.data());
	contest_for<Half>(
		"10 million u32, with values in another array", input, expected,
		[](Half *keys, Half *) {
			check(psort_sort_pairs(keys, keys + MANY, MANY, &by_half, sizeof(Half)));
		},
		{ { "zip and vqsort", by_zipping } });
}

void race_parts(size_t longest)
{
	std::uniform_int_distribution<size_t> length(2, longest);
	std::vector<size_t> bounds = { 0 };

	for (size_t end = 0; end < MANY; bounds.push_back(end))
		end += length(dice);

	const size_t parts = bounds.size() - 1;
	const auto part_by_part = [&](void (*sort)(Half *, Half *)) {
		return Sorter<Half>([&, sort](Half *rows, Half *) {
			for (size_t part = 0; part < parts; part++)
				sort(rows + bounds[part], rows + bounds[part + 1]);
		});
	};
	const std::string title = "u32, in parts of 2 to " + std::to_string(longest);
	const Field<Half> field = { { "vqsort", part_by_part(vqsort<Half>) } };
	const std::vector<Half> input = made_by<Half>(bounds.back(), [] { return Half(dice()); });
	std::vector<Half> expected = input;

	part_by_part([](Half *a, Half *b) { std::sort(a, b); })(expected.data(), nullptr);
	contest_for((title + ", a call for each").c_str(), input, expected,
		    part_by_part(sort_halves), field);
	contest_for<Half>((title + ", in one call").c_str(), input, expected,
			  [&](Half *rows, Half *) {
				  check(psort_sort_parts(rows, &by_half, parts, bounds.data()));
			  },
			  field);
}

void race_serial(const char *title, const Words &words)
{
	auto *volatile const hidden = compare_words; // so that nobody can inline it
	auto *const compare = hidden;
	const auto less = [=](const Word &a, const Word &b) { return compare(&a, &b) < 0; };

	contest<Word>(
		title, words, rising,
		[=](Word *a, Word *b) { psort_qsort_serial(a, size_t(b - a), sizeof *a, compare); },
		{ { "pdqsort",
		    [=](Word *a, Word *b) { boost::sort::pdqsort_branchless(a, b, less); } },
		  { "Boost",
		    [=](Word *a, Word *b) { boost::sort::flat_stable_sort(a, b, less); } } });
}

void race_serial_shapes()
{
	Words words = random_words(FEWER);

	std::sort(words.begin(), words.end());
	for (Word &word : words)
		word = dice() % 100 ? word : dice();
	race_serial("psort_qsort_serial, sorted but for 1%", words);
	race_serial("psort_qsort_serial, 16 values",
		    made_by<Word>(FEWER, [] { return dice() % 16; }));
	race_serial("psort_qsort_serial, skewed",
		    made_by<Word>(FEWER, [] { return skewed(FEWER); }));
}

// Like source code, the text has a small vocabulary and now and then repeats a long passage.
void race_suffixes(const Keys &keys)
{
	constexpr size_t TEXT_BYTES = 2000000, VOCABULARY = 3000, PASSAGE_MAX_BYTES = 4000,
			 WORDS_PER_PASSAGE = 400;
	const auto less = [](const char *a, const char *b) { return strcmp(a, b) < 0; };
	std::vector<const char *> suffixes;
	std::string text;

	while (text.size() < TEXT_BYTES) {
		for (size_t words = 1 + dice() % (2 * WORDS_PER_PASSAGE); words; words--)
			text.append(keys[dice() % std::min(VOCABULARY, keys.size())])
				.push_back(' ');

		const size_t start = dice() % text.size();

		text += text.substr(start, dice() % PASSAGE_MAX_BYTES);
	}
	suffixes.reserve(text.size());
	for (const char &first : text)
		suffixes.push_back(&first);
	contest<const char *>(
		"the suffixes of 2 MB of text", suffixes, less,
		[](const char **a, const char **b) { check(psort_sort_strings(a, size_t(b - a))); },
		{ { "ips4o", peers<const char *>(less).at("ips4o") } });
}

} // namespace

void race_shapes(const Keys &keys)
{
	race_numbers();
	race_argsort_of_codes();
	race_pairs();
	race_pairs_apart();
	race_parts(16);
	race_parts(1000);
	race_serial_shapes();
	race_suffixes(keys);
}
