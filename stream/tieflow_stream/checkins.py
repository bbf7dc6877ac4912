"""The columnar batch that files, DataFrames and Kafka messages all become."""

import pyarrow as pa

MAX_ID_BYTES = 1024
MAX_LABEL_BYTES = 4096

# A batch is a `pa.Table` with `user`, `place` and `time`, and any of the other columns.
# Ids are trimmed and never empty. `user` and `time` are never null; `place` is null only beside
# coordinates, for the store's place scheme to fill in. `lat` and `lon` are null together.
SCHEMA = pa.schema(
    {
        "user": pa.string(),
        "place": pa.string(),
        "time": pa.timestamp("ms", "UTC"),
        "lat": pa.float64(),
        "lon": pa.float64(),
        "category": pa.string(),
        "name": pa.string(),
    }
)
