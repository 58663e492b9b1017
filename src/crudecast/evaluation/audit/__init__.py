"""The look-ahead audit: change or cut the later data, and see whether anything earlier moves."""
