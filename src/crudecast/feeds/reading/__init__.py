"""The general reader: from bytes or a pandas object to a table of dated rows."""
