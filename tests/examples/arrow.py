"""arrow.py LIBRARY PAGE: runs the Python of docs/arrow.md against pyarrow's own sort."""
import ctypes
import decimal
import math
import random
import re
import sys

import pyarrow as pa
import pyarrow.compute as pc

DESCENDING, NULLS_FIRST, ZEROS_TIE = 1, 4, 16
TEXTS = [pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary(),
         pa.binary_view()]
TYPES = TEXTS + [
    pa.null(), pa.bool_(), pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.uint8(), pa.uint16(),
    pa.uint32(), pa.uint64(), pa.float16(), pa.float32(), pa.float64(), pa.binary(3), pa.binary(40),
    pa.date32(), pa.timestamp("us", "UTC"), pa.duration("ms"), pa.decimal32(9, 2),
    pa.decimal64(18, 0), pa.decimal128(38, 10), pa.decimal256(76, 5),
]

# The page's code finds the library by its soname, once it is loaded.
ctypes.CDLL(sys.argv[1])
page = {}
with open(sys.argv[2], encoding="utf-8") as file:
    exec(re.search("```python\n(.*?)```", file.read(), re.S)[1], page)


def draw_value(dice, kind):
    if kind in (pa.null(), pa.bool_()):
        return None if kind == pa.null() else dice.random() < 0.5
    if pa.types.is_floating(kind):
        return dice.choice([0.0, -0.0, math.nan, math.inf, -math.inf, dice.uniform(-9, 9)])
    if pa.types.is_decimal(kind):
        most = 10 ** dice.randint(1, kind.precision)
        return decimal.Decimal(f"{dice.randrange(1 - most, most)}e-{kind.scale}")
    if pa.types.is_fixed_size_binary(kind):
        return bytes(dice.choices(b"\0a\xff", k=kind.byte_width))
    if kind in TEXTS:
        return "".join(dice.choices("\0aAé€", k=dice.choice([0, 1, 3, 9, 40])))
    lowest = 0 if pa.types.is_unsigned_integer(kind) else -(1 << kind.bit_width - 1)
    return lowest + dice.getrandbits(kind.bit_width)


def draw_column(dice, rows):
    """Returns the column in chunks, and the same values in a form that pyarrow can sort."""
    kind, nulls, encoded = dice.choice(TYPES), dice.choice([0, 0.1, 0.9]), dice.random() < 0.3
    pool = [draw_value(dice, kind) for _ in range(dice.choice([1, 5, 300]))] + [None]
    choices = [len(pool) - 1 if dice.random() < nulls else dice.randrange(len(pool))
               for _ in range(rows)]
    cuts = [0, *sorted(dice.randint(0, rows) for _ in range(dice.choice([0, 1, 9]))), rows]
    chunks = []
    for first, end in zip(cuts, cuts[1:]):
        skipped, turn = dice.randrange(20), dice.randrange(len(pool))
        own = [0] * skipped + choices[first:end]
        if encoded:
            indices = pa.array([(i - turn) % len(pool) for i in own], pa.int16())
            chunk = pa.DictionaryArray.from_arrays(indices, pa.array(pool[turn:] + pool[:turn], kind))
        else:
            chunk = pa.array([pool[i] for i in own], kind)
        chunks.append(chunk.slice(skipped))
    plain = pa.array([pool[i] for i in choices], pa.binary() if kind in TEXTS else kind)
    if kind == pa.float16():
        plain = plain.cast(pa.float32())
    elif pa.types.is_decimal(kind):
        plain = plain.cast(pa.decimal256(76, kind.scale))
    return pa.chunked_array(chunks), plain


def agrees(seed):
    dice = random.Random(seed)
    rows = dice.choice([0, 1, 9, 100, 3000, 70000 if seed % 20 == 0 else 200])
    columns = {name: draw_column(dice, rows) for name in "abcd"[:dice.randint(1, 4)]}
    flags = {name: dice.choice([0, DESCENDING]) | dice.choice([0, NULLS_FIRST])
             | ZEROS_TIE * pa.types.is_floating(plain.type) for name, (_, plain) in columns.items()}
    expected = pc.sort_indices(
        pa.record_batch({name: plain for name, (_, plain) in columns.items()}),
        sort_keys=[(name, "descending" if own & DESCENDING else "ascending",
                    "at_start" if own & NULLS_FIRST else "at_end") for name, own in flags.items()])
    table = pa.table({name: chunked for name, (chunked, _) in columns.items()})
    return page["sort"](Numbered(table), **flags).to_pylist() == expected.to_pylist()


class Numbered:
    """A table whose take gives the indices, since pyarrow cannot take from every type."""

    def __init__(self, table):
        self.table, self.schema, self.to_batches = table, table.schema, table.to_batches

    def __len__(self):
        return len(self.table)

    @staticmethod
    def take(indices):
        return indices


def refuses_a_list():
    try:
        page["sort"](pa.table({"tags": [[1], [0]]}), tags=0)
    except ValueError as error:
        return "'tags' is a list" in str(error)
    return False


sales = pa.table({"country": ["NO", "AT", "NO"], "price": [1.5, 2.0, 9.0], "tags": [[1], [2], [3]]})
wrong = [seed for seed in range(600) if not agrees(seed)]
results = {
    f"random tables{f': seeds {wrong}' if wrong else ''}": not wrong,
    "the page's example": page["sort"](sales, country=0, price=1) == sales.take([1, 2, 0]),
    "a list is refused by its name": refuses_a_list(),
}
print(f"1..{len(results)}")
for number, (name, passed) in enumerate(results.items(), 1):
    print("ok" if passed else "not ok", number, "-", name)
