"""GraphML for Gephi, networkx and igraph: ties as an undirected graph, influence as a directed one."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from xml.sax.saxutils import quoteattr

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tieflow_state.columns import from_strings, to_numpy

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_EDGES_PER_WRITE = 1 << 16


def write(kind: str, batches: Iterator[pa.RecordBatch], out: Path) -> None:
    first = next(batches)
    ends = [field.name for field in first.schema if pa.types.is_dictionary(field.type)]
    attributes = [field for field in first.schema if field.name not in ends]
    nodes = [_attribute(user) for user in first[ends[0]].dictionary.to_pylist()]
    node_column, declared = pa.array(nodes, pa.string()), np.zeros(len(nodes), np.bool_)
    with out.open("wb") as file:
        head = '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
        for field in attributes:
            head += (
                f'<key id="{field.name}" for="edge" attr.name="{field.name}" attr.type="{_type(field)}"/>\n'
            )
        file.write(f'{head}<graph edgedefault="{"undirected" if kind == "ties" else "directed"}">\n'.encode())
        for batch in chain([first], batches):
            users = np.unique(np.concatenate([to_numpy(batch[end].indices, np.int32) for end in ends]))
            file.write("".join(f"<node id={nodes[user]}/>\n" for user in users[~declared[users]]).encode())
            declared[users] = True
            for start in range(0, len(batch), _EDGES_PER_WRITE):
                edges = batch.slice(start, _EDGES_PER_WRITE)
                source, target = (node_column.take(edges[end].indices) for end in ends)
                parts = ["<edge source=", source, " target=", target, ">"]
                for field in attributes:
                    values = edges[field.name].cast(pa.string())
                    data = pc.binary_join_element_wise(f'<data key="{field.name}">', values, "</data>", "")
                    parts.append(data)
                lines = pc.binary_join_element_wise(*parts, "</edge>\n", "", null_handling="replace")
                file.write(from_strings(lines).values.data)
        file.write(b"</graph>\n</graphml>\n")


def _attribute(text: str) -> str:
    """XML cannot hold most control characters at all, so they are spelled out."""
    return quoteattr(_NOT_XML.sub(lambda match: f"\\u{ord(match[0]):04x}", text))


def _type(field: pa.Field) -> str:
    if pa.types.is_floating(field.type):
        return "double"
    return "long" if pa.types.is_integer(field.type) else "string"
