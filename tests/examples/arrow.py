"""arrow.py MODULE: examples/arrow against pyarrow's sort_indices, on random tables."""
import ctypes
import errno
import math
import random
import sys

import pyarrow as pa
import pyarrow.compute as pc

DESCENDING, NULLS_FIRST = 1, 4
TYPES = [
    pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.uint8(), pa.uint16(), pa.uint32(),
    pa.uint64(), pa.float32(), pa.float64(), pa.string(), pa.large_string(), pa.binary(),
    pa.large_binary(), pa.binary(3), pa.date32(), pa.timestamp("us", "UTC"), pa.duration("ms"),
]
module = ctypes.CDLL(sys.argv[1])


def draw_value(dice, kind):
    if pa.types.is_floating(kind):
        return dice.choice([0.0, -0.0, math.nan, math.inf, -math.inf, dice.uniform(-9, 9)])
    if pa.types.is_fixed_size_binary(kind):
        return dice.randbytes(3)
    if kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary()):
        return "".join(dice.choices("\0aAé€", k=dice.choice([0, 1, 3, 9, 40])))
    lowest = 0 if pa.types.is_unsigned_integer(kind) else -(1 << kind.bit_width - 1)
    return lowest + dice.getrandbits(kind.bit_width)


def draw_column(dice, rows):
    kind, skipped, nulls = dice.choice(TYPES), dice.randrange(20), dice.choice([0, 0.1, 0.9])
    pool = [draw_value(dice, kind) for _ in range(dice.choice([1, 5, 300]))]
    values = [None if dice.random() < nulls else dice.choice(pool) for _ in range(skipped + rows)]
    return pa.array(values, kind).slice(skipped)


def order(array, flags):
    """Returns the error and the indices."""
    data, schema = ctypes.create_string_buffer(80), ctypes.create_string_buffer(72)
    indices = (ctypes.c_size_t * len(array))()
    array._export_to_c(ctypes.addressof(data), ctypes.addressof(schema))
    err = module.arrow_order(data, schema, (ctypes.c_uint * len(flags))(*flags), indices)
    pa.Array._import_from_c(ctypes.addressof(data), ctypes.addressof(schema))  # releases them
    return err, list(indices)


def agrees(seed):
    dice = random.Random(seed)
    rows = dice.choice([0, 1, 9, 100, 3000, 40000 if seed % 10 == 0 else 200])
    names = "abcd"[:dice.randint(1, 4)]
    table = pa.StructArray.from_arrays([draw_column(dice, rows + 3) for _ in names], list(names))
    table = table.slice(dice.randrange(4), rows)
    ways = [dice.choice(["ascending", "descending"]) for _ in names]
    places = [dice.choice(["at_start", "at_end"]) for _ in names]
    expected = pc.sort_indices(
        pa.RecordBatch.from_arrays(table.flatten(), list(names)),
        sort_keys=list(zip(names, ways, places)),
    )
    flags = [
        DESCENDING * (way == "descending") | NULLS_FIRST * (place == "at_start")
        for way, place in zip(ways, places)
    ]
    return order(table if len(names) > 1 else table.field(0), flags) == (0, expected.to_pylist())


wrong = [seed for seed in range(1000) if not agrees(seed)]
refused = [order(array, [0])[0] for array in (pa.array([True]), pa.array(["a"]).dictionary_encode())]
print("1..2")
print(f"not ok 1 - random tables: seeds {wrong}" if wrong else "ok 1 - random tables")
print("ok" if refused == [-errno.ENOTSUP] * 2 else "not ok", "2 - other types are refused")
