// Races on several keys, on columns and on streams.
#include "race.hpp"

#include <numeric>
#include <string_view>

namespace
{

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

void race_cities(const Keys &keys)
{
	struct Offer {
		char city[24];
		double price;
	};
	const psort_key by[] = { PSORT_KEY(Offer, city, 0), PSORT_KEY(Offer, price, 0) };
	const psort_order order = { sizeof(Offer), by, COUNT(by), nullptr, nullptr, 0 };
	const auto less = [](const Offer &a, const Offer &b) {
		const int sign = memcmp(a.city, b.city, sizeof a.city);

		return sign ? sign < 0 : a.price < b.price;
	};
	const auto make = [&] {
		Offer offer = { {}, double(1 + dice() % 1000000) / 100 };

		keys[dice() % 200].copy(offer.city, sizeof offer.city - 1);
		return offer;
	};

	contest<Offer>(
		"2 million structs by a text and a price", made_by<Offer>(2000000, make), less,
		[&](Offer *a, Offer *b) { check(psort_sort(a, size_t(b - a), &order)); },
		peers<Offer>(less));
}

void race_columns(const Keys &keys)
{
	const size_t count = 3000000;
	std::string text;
	const auto ends = made_by<int32_t>(
		count + 1, [&] { return int32_t(text.append(keys[dice() % 300]).size()); });
	const auto years = made_by<int64_t>(count, [] { return int64_t(1950 + dice() % 75); });
	const auto prices = made_by<double>(count, [] { return double(dice() % 1000000) / 100; });
	const psort_column by[] = {
		{ sizeof *by, PSORT_OFFSET_TEXT, 0, 4, ends.data(), text.data(), nullptr, 0 },
		{ sizeof *by, PSORT_INT, 0, 8, years.data(), nullptr, nullptr, 0 },
		{ sizeof *by, PSORT_FLOAT, 0, 8, prices.data(), nullptr, nullptr, 0 },
	};
	const auto row = [&](size_t i) {
		return std::string_view(&text[size_t(ends[i])], size_t(ends[i + 1] - ends[i]));
	};
	const auto less = [&](size_t a, size_t b) {
		const int sign = row(a).compare(row(b));

		return sign ? sign < 0 :
			      std::tie(years[a], prices[a]) < std::tie(years[b], prices[b]);
	};
	std::vector<size_t> indices(count);

	std::iota(indices.begin(), indices.end(), 0);
	contest<size_t>(
		"3 million rows in three columns", indices, less,
		[&](size_t *a, size_t *) {
			check(psort_argsort_columns(by, COUNT(by), count, count, a));
		},
		{ { "ips4o", [&](size_t *a, size_t *b) { ips4o::parallel::sort(a, b, less); } } });
}

struct Row {
	uint64_t key;
	uint64_t rest[3];
};

void sort_in_a_tenth(Row *rows, size_t count, const psort_order *order)
{
	psort_stream_options options = {};
	psort_stream *stream;
	const void *next;

	options.size = sizeof options;
	options.order = order;
	options.memory_bytes = count * sizeof *rows / 10;
	check(psort_stream_new(&stream, &options));
	check(psort_stream_push(stream, rows, count));
	for (check(psort_stream_pull(stream, &next, &count)); count;
	     check(psort_stream_pull(stream, &next, &count)))
		rows = std::copy_n(static_cast<const Row *>(next), count, rows);
	psort_stream_free(stream);
}

void race_large()
{
	const psort_key key = PSORT_KEY(Row, key, 0);
	const psort_order order = { sizeof(Row), &key, 1, nullptr, nullptr, 0 };
	const auto less = [](const Row &a, const Row &b) { return a.key < b.key; };
	const auto rows = made_by<Row>(20000000, [] { return Row{ dice(), { dice() } }; });
	const Field<Row> field = { { "ips4o",
				     [&](Row *a, Row *b) { ips4o::parallel::sort(a, b, less); } } };

	contest<Row>(
		"20 million rows of 32 bytes", rows, less,
		[&](Row *a, Row *b) { check(psort_sort(a, size_t(b - a), &order)); }, field);
	contest<Row>(
		"the same, streamed in a tenth of their size", rows, less,
		[&](Row *a, Row *b) { sort_in_a_tenth(a, size_t(b - a), &order); }, field);
}

} // namespace

void race_tables(const Keys &keys)
{
	race_structs();
	race_cities(keys);
	race_columns(keys);
	race_large();
}
