"""Tables by name, of which a costly one is made when it is first read."""

from collections import UserDict

import pandas as pd


class Tables(UserDict):
    """A value is a table, or a function of no arguments that gives one."""

    def __getitem__(self, name: str) -> pd.DataFrame:
        table = self.data[name]
        return table() if callable(table) else table
