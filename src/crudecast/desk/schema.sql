-- Version 1 of the ledger. docs/desk.md says what each column means.
CREATE TABLE entries (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    series TEXT NOT NULL,
    cutoff TEXT NOT NULL,
    issued TEXT NOT NULL,
    live INTEGER NOT NULL CHECK (live IN (0, 1)),
    first_open TEXT NOT NULL,
    version TEXT NOT NULL,
    request TEXT NOT NULL,
    digest TEXT NOT NULL,
    name TEXT NOT NULL,
    model TEXT NOT NULL,
    unit TEXT NOT NULL,
    price REAL,
    UNIQUE (kind, series, cutoff, digest, request, live)
);

CREATE TABLE figures (
    entry INTEGER NOT NULL REFERENCES entries DEFERRABLE INITIALLY DEFERRED,
    ds TEXT NOT NULL,
    step INTEGER NOT NULL,
    name TEXT NOT NULL,
    value REAL NOT NULL,
    PRIMARY KEY (entry, ds, name)
) WITHOUT ROWID;

CREATE TABLE holdings (
    entry INTEGER NOT NULL REFERENCES entries DEFERRABLE INITIALLY DEFERRED,
    market TEXT NOT NULL,
    contract TEXT NOT NULL,
    size REAL NOT NULL,
    PRIMARY KEY (entry, market, contract)
) WITHOUT ROWID;

CREATE TRIGGER entries_unchanged BEFORE UPDATE ON entries
BEGIN SELECT RAISE(ABORT, 'an entry is never changed'); END;

CREATE TRIGGER entries_kept BEFORE DELETE ON entries
BEGIN SELECT RAISE(ABORT, 'an entry is never changed'); END;

-- INSERT OR REPLACE would delete a row without firing the trigger above.
CREATE TRIGGER entries_not_replaced BEFORE INSERT ON entries
WHEN EXISTS (SELECT 1 FROM entries WHERE id = NEW.id) OR EXISTS (
    SELECT 1 FROM entries WHERE (kind, series, cutoff, digest, request, live)
        = (NEW.kind, NEW.series, NEW.cutoff, NEW.digest, NEW.request, NEW.live))
BEGIN SELECT RAISE(ABORT, 'an entry is never changed'); END;

CREATE TRIGGER figures_unchanged BEFORE UPDATE ON figures
BEGIN SELECT RAISE(ABORT, 'an entry is never changed'); END;

CREATE TRIGGER figures_kept BEFORE DELETE ON figures
BEGIN SELECT RAISE(ABORT, 'an entry is never changed'); END;

-- Figures and holdings are written first. Their entry's row seals them.
CREATE TRIGGER figures_sealed BEFORE INSERT ON figures
WHEN EXISTS (SELECT 1 FROM entries WHERE id = NEW.entry)
BEGIN SELECT RAISE(ABORT, 'an entry is never changed'); END;

CREATE TRIGGER holdings_unchanged BEFORE UPDATE ON holdings
BEGIN SELECT RAISE(ABORT, 'an entry is never changed'); END;

CREATE TRIGGER holdings_kept BEFORE DELETE ON holdings
BEGIN SELECT RAISE(ABORT, 'an entry is never changed'); END;

CREATE TRIGGER holdings_sealed BEFORE INSERT ON holdings
WHEN EXISTS (SELECT 1 FROM entries WHERE id = NEW.entry)
BEGIN SELECT RAISE(ABORT, 'an entry is never changed'); END;
