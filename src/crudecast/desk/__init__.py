"""The project file, the ledger, and the commands that use them."""
