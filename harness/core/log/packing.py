"""Rows and blobs in the form in which they are stored. Packing needs no log, so another thread can do it."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import orjson
import zstandard

from harness.core.log import hashes
from harness.core.log.events import Graded
from harness.core.log.runs import Row


def _compressed(content: bytes) -> bytes:
    """Level 1's way of searching, with level 3's table and shortest match: nearly as small as 3, and as quick as 1."""
    how = zstandard.ZstdCompressionParameters.from_level(1, source_size=len(content), hash_log=16, min_match=5)
    return zstandard.ZstdCompressor(compression_params=how).compress(content)


class PackedBlob(NamedTuple):
    id: str
    size: int
    data: bytes

    @classmethod
    def of(cls, content: bytes, blob_id: str | None = None) -> "PackedBlob":
        return cls(blob_id or hashes.blob_id(content), len(content), _compressed(content))


class Packed(NamedTuple):
    """Rows with an outline in place of each large payload, and those payloads as blobs."""

    rows: list[Row]
    blobs: list[PackedBlob]

    @classmethod
    def of(cls, rows: Iterable[Row], is_stored: Callable[[str], bool] = lambda _: False) -> "Packed":
        """`is_stored` tells which blobs the log has, so that they need not be compressed."""
        stored, blobs = [], dict[str, PackedBlob]()
        for row in rows:
            payload = row.payload.encode()
            if len(payload) <= hashes.INLINE_BYTES:
                stored.append(row)
                continue
            blob_id = hashes.blob_id(payload)
            if blob_id not in blobs and not is_stored(blob_id):
                blobs[blob_id] = PackedBlob.of(payload, blob_id)
            if row.type == Graded.TYPE:
                payload = hashes.without_large_grade(row.payload).encode()
            stored.append(row._replace(payload=orjson.dumps(hashes.outline(payload, blob_id)).decode()))
        return cls(stored, [*blobs.values()])
