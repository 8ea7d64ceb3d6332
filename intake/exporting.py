"""What is stored of a kind, as a file that could be loaded again."""

from collections.abc import Iterator

import numpy as np

from core import bulk, exports
from core.columns import Array
from core.text import Text
from intake import selectors
from intake.kinds import Kind, Type


def csv_parts(kind: Kind) -> Iterator[str]:
    """The kind's columns and then its attributes, in the order in which the rows were added."""
    attribute_names = selectors.attribute_names(kind.catalogue)
    phones = selectors.phone_attributes(kind.catalogue)
    types = {column.name: column.type for column in kind.columns}
    yield from exports.csv_lines([[*kind.exported_names, *attribute_names]])
    keys = list(kind.stored.order_by("pk").values_list("pk", flat=True))
    for some in bulk.chunks(keys):
        fields, attributes = kind.current_values(some)
        columns = [_cells(fields[name], types[name]) for name in kind.exported_names]
        for name in attribute_names:
            cells = exports.attribute_as_cells(attributes.text(name), is_a_phone=name in phones)
            columns.append(cells)
        yield exports.csv_block(columns)


def _cells(values: Array, type_: Type) -> list[str]:
    if isinstance(values, Text):
        return exports.text_as_cells(values)
    if type_.is_text:
        return exports.text_as_cells(Text.of(values.tolist()))
    if type_.is_time:
        return exports.times_as_cells(values)
    return exports.as_cells(values.astype(np.float64).tolist())
