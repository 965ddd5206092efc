/* psort.hpp against std::stable_sort. */
#include <psort/psort.hpp>

#include <array>
#include <csetjmp>
#include <cstdarg>
#include <numeric>
#include <random>
#include <stdexcept>
#include <string>

extern "C" {
#include <cmocka.h>
}

namespace
{
using libpsort::descending;

enum class Colour : signed char { red = -1, green, blue };

struct Part {
	std::string name;
	int count;
	double weight;
	Colour colour;
	std::unique_ptr<size_t> position;

	size_t length() const
	{
		return name.size();
	}
};

struct Plain {
	char code[3];
	float score;
	const char *text;
	size_t position;
};

const size_t counts[] = { 0, 1, 2, 63, 64, 65, 1000, 60000 };

/* Short names lie in the string itself, and long ones on the heap. */
std::vector<Part> make_parts(size_t count)
{
	std::mt19937 random(static_cast<unsigned>(count));
	std::vector<Part> parts;

	for (size_t i = 0; i < count; i++) {
		std::string name(random() % 2 * 30, 'x');

		for (size_t left = random() % 4; left; left--)
			name += "a\0\xff"[random() % 3];
		parts.push_back({ name, static_cast<int>(random() % 9) - 4,
				  std::array<double, 4>{ 0.0, -0.0, -1.5, 2 }[random() % 4],
				  static_cast<Colour>(static_cast<int>(random() % 3) - 1),
				  std::make_unique<size_t>(i) });
	}
	return parts;
}

bool same(const Part &a, const Part &b)
{
	return a.position && *a.position == *b.position && a.name == b.name;
}

template <class Sort, class Less> void check(Sort sort, Less less)
{
	for (const size_t count : counts) {
		auto parts = make_parts(count), expected = make_parts(count);

		sort(parts);
		std::stable_sort(expected.begin(), expected.end(), less);
		assert_true(std::equal(parts.begin(), parts.end(), expected.begin(), same));
	}
}

void by_members(void **)
{
	check([](auto &parts) { libpsort::sort(parts, &Part::name, descending(&Part::count)); },
	      [](const Part &a, const Part &b) {
		      return std::tie(a.name, b.count) < std::tie(b.name, a.count);
	      });
	check(
		[](auto &parts) {
			libpsort::sort(parts, &Part::weight, &Part::colour,
				       descending(descending(&Part::length)));
		},
		[](const Part &a, const Part &b) {
			return std::tuple(a.weight, a.colour, a.length()) <
			       std::tuple(b.weight, b.colour, b.length());
		});
}

void by_callables(void **)
{
	const auto made = [](const Part &part) {
		return std::pair(part.count > 0, std::tuple(part.name + "!", part.colour));
	};
	const auto tied = [](const Part &part) { return std::tie(part.count, part.name); };

	check([&](auto &parts) { libpsort::sort(parts, descending(made)); },
	      [&](const Part &a, const Part &b) { return made(b) < made(a); });
	check([&](auto &parts) { libpsort::sort(parts, tied); },
	      [&](const Part &a, const Part &b) { return tied(a) < tied(b); });
}

void by_a_comparator(void **)
{
	const auto less = [](const Part &a, const Part &b) { return a.name > b.name; };

	check([&](auto &parts) { libpsort::sort_with(parts, less); }, less);
}

void rows_that_bytes_can_copy(void **)
{
	const auto less = [](const Plain &a, const Plain &b) {
		return std::tuple(std::string_view(a.code), b.score, std::string_view(a.text)) <
		       std::tuple(std::string_view(b.code), a.score, std::string_view(b.text));
	};
	std::vector<Plain> input;

	for (size_t i = 0; i < 40000; i++)
		input.push_back({ { "ab"[i * i / 7 % 2], 0, static_cast<char>(i) },
				  static_cast<float>(i * 31 % 17),
				  &"three"[i * i / 5 % 5],
				  i });

	std::vector<std::vector<Plain>> results(4, input);

	std::stable_sort(results[0].begin(), results[0].end(), less);
	libpsort::sort(results[1], &Plain::code, descending(&Plain::score), &Plain::text);
	libpsort::sort(
		results[2], &Plain::code, [](const Plain &row) { return -row.score; },
		&Plain::text);
	libpsort::sort_with(results[3], less);
	for (const auto &result : results)
		assert_true(std::equal(
			result.begin(), result.end(), results[0].begin(),
			[](const Plain &a, const Plain &b) { return a.position == b.position; }));
}

void elements_are_their_own_keys(void **)
{
	std::array<std::string, 3> words = { "pear", "", "fig" };
	std::vector<std::pair<int, std::string>> pairs = { { 2, "a" }, { 1, "z" }, { 1, "b" } };
	double numbers[] = { 0.0, 3, -0.0, -1 };
	std::vector<std::unique_ptr<Plain>> pointers;

	libpsort::sort(words);
	assert_true(words[0].empty() && words[1] == "fig" && words[2] == "pear");
	libpsort::sort(pairs);
	assert_true(pairs[0].second == "b" && pairs[1].second == "z" && pairs[2].second == "a");
	libpsort::sort(numbers);
	assert_true(numbers[0] < 0 && !std::signbit(numbers[1]) && std::signbit(numbers[2]) &&
		    numbers[3] > 0);
	for (const size_t position : { 2U, 1U })
		pointers.push_back(std::make_unique<Plain>(Plain{ "", 0, "", position }));
	libpsort::sort(pointers, &Plain::position);
	assert_true(pointers[0]->position == 1 && pointers[1]->position == 2);
}

template <class Sort> bool throws(Sort sort)
{
	try {
		sort();
	} catch (const std::range_error &) {
		return true;
	}
	return false;
}

void an_exception_loses_nothing(void **)
{
	constexpr size_t COUNT = 100000;
	auto parts = make_parts(COUNT);
	const auto input = make_parts(COUNT);
	const auto key = [](size_t position) {
		return position == COUNT - 9 ? throw std::range_error("key") :
					       position * 7919 % 1000;
	};
	std::vector<size_t> numbers(COUNT);

	assert_true(throws([&] {
		libpsort::sort(parts, [&](const Part &part) { return key(*part.position); });
	}));
	assert_true(throws([&] {
		libpsort::sort_with(parts, [&](const Part &a, const Part &b) {
			return key(*a.position) < key(*b.position);
		});
	}));
	assert_true(std::equal(parts.begin(), parts.end(), input.begin(), same));
	std::iota(numbers.begin(), numbers.end(), 0);
	assert_true(throws([&] {
		libpsort::sort_with(numbers, [&](size_t a, size_t b) { return key(a) < key(b); });
	}));
	std::sort(numbers.begin(), numbers.end());
	for (size_t i = 0; i < COUNT; i++)
		assert_int_equal(numbers[i], i);
}

size_t moves;

struct Counted {
	unsigned value;

	explicit Counted(unsigned given) : value(given)
	{
	}
	Counted(Counted &&other) noexcept : value(other.value)
	{
		moves++;
	}
	Counted &operator=(Counted &&other) noexcept
	{
		value = other.value;
		moves++;
		return *this;
	}
};

void an_element_moves_about_once(void **)
{
	constexpr unsigned COUNT = 10007;
	std::vector<Counted> elements;

	for (unsigned i = 0; i < COUNT; i++)
		elements.emplace_back((i * 7919 + 1) % COUNT);
	moves = 0;
	libpsort::sort(elements, &Counted::value);
	assert_in_range(moves, COUNT - 1, COUNT + COUNT / 20);
	for (unsigned i = 0; i < COUNT; i++)
		assert_int_equal(elements[i].value, i);
}
} // namespace

int main()
{
	const CMUnitTest tests[] = {
		cmocka_unit_test(by_members),
		cmocka_unit_test(by_callables),
		cmocka_unit_test(by_a_comparator),
		cmocka_unit_test(rows_that_bytes_can_copy),
		cmocka_unit_test(elements_are_their_own_keys),
		cmocka_unit_test(an_exception_loses_nothing),
		cmocka_unit_test(an_element_moves_about_once),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
