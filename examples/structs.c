/* Sorts structs by several keys: by aisle, then the dearest first, then by name in any case. */
#include <psort/psort.h>

#include <stdio.h>

struct product {
	char aisle[8];
	double price;
	const char *name;
};

static const struct psort_key keys[] = {
	PSORT_KEY(struct product, aisle, 0),
	PSORT_KEY(struct product, price, PSORT_DESCENDING),
	PSORT_KEY(struct product, name, PSORT_FOLD_CASE),
};
static const struct psort_order order = {
	.row_size = sizeof(struct product),
	.keys = keys,
	.key_count = sizeof keys / sizeof *keys,
};

int main(void)
{
	struct product products[] = {
		{ "fruit", 1.20, "Pears" }, { "dairy", 0.95, "milk" }, { "fruit", 1.20, "apples" },
		{ "dairy", 4.50, "Brie" },  { "fruit", 3.00, "figs" },
	};
	const size_t count = sizeof products / sizeof *products;

	if (psort_sort(products, count, &order)) {
		fprintf(stderr, "%s\n", psort_last_error());
		return 1;
	}
	for (size_t i = 0; i < count; i++)
		printf("%s %.2f %s\n", products[i].aisle, products[i].price, products[i].name);
	return 0;
}
