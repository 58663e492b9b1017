"""Other libraries' frames, such as Polars', as pandas frames."""

from typing import Any


def to_pandas(value: Any) -> Any:
    """Give any library's frame, eager or lazy, as pandas'; also those in a list, tuple or dict.

    Anything else comes back as it is, and then no library is loaded.
    """
    kind = type(value)
    if kind is dict:
        return {key: to_pandas(each) for key, each in value.items()}
    if kind in (list, tuple):
        return kind(map(to_pandas, value))
    if not (hasattr(kind, "collect_schema") or hasattr(kind, "column_names")):
        return value
    import narwhals as nw
    import pandas as pd

    frame = nw.from_native(value, pass_through=True)
    if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
        return value
    columns = {}
    # Narwhals' own to_pandas would need pyarrow.
    for column in frame.lazy().collect().iter_columns():
        dtype = column.dtype
        cells = pd.Series(column.to_list() if dtype.is_nested() else column.to_numpy())
        if isinstance(dtype, nw.Datetime) and dtype.time_zone:
            cells = pd.to_datetime(cells, utc=True).dt.tz_convert(dtype.time_zone)
        columns[column.name] = cells
    return pd.DataFrame(columns)
