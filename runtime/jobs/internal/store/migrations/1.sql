-- Times are milliseconds since 1970 by the store's clock, and 0 is none. A flow is an
-- input or an output, and is known by the name of its River queue.

-- One row. Every transaction that decides something locks it first.
CREATE TABLE sturdy_store (
    version   INTEGER NOT NULL,
    seen      BIGINT NOT NULL DEFAULT 0, -- about the latest time of an update, which shows a clock that goes back
    connector TEXT NOT NULL DEFAULT '', -- the name of the one that it belongs to
    routes    TEXT NOT NULL DEFAULT ''  -- the inputs and their outputs, as the latest node declared them
);
INSERT INTO sturdy_store (version) VALUES (0);

CREATE TABLE sturdy_flow (
    flow          TEXT PRIMARY KEY,
    attempts      BIGINT NOT NULL DEFAULT 0, -- numbers the rows of sturdy_history
    succeeded     BIGINT NOT NULL DEFAULT 0, -- when the last attempt that succeeded began
    last_error    TEXT NOT NULL DEFAULT '',
    last_error_at BIGINT NOT NULL DEFAULT 0,
    -- The rest is for inputs.
    kind          TEXT NOT NULL DEFAULT '',
    start         TEXT NOT NULL DEFAULT '',   -- the first checkpoint
    origin        TEXT NOT NULL DEFAULT '',   -- what start was before StartTime was set earlier
    checkpoint    TEXT NOT NULL DEFAULT '',
    schedule      TEXT NOT NULL DEFAULT '',
    next_run      BIGINT NOT NULL DEFAULT 0,
    planned       BIGINT NOT NULL DEFAULT 0, -- how far the run's range has been cut into tasks
    target        BIGINT NOT NULL DEFAULT 0, -- where that range ends
    exhausted     BIGINT NOT NULL DEFAULT 0  -- when a task was given up, until that is made good
);

CREATE TABLE sturdy_task (
    id         TEXT PRIMARY KEY,
    flow       TEXT NOT NULL,
    state      TEXT NOT NULL, -- waiting, running, parked, failed, or done beyond a gap
    range_from BIGINT NOT NULL DEFAULT 0,
    range_to   BIGINT NOT NULL DEFAULT 0,
    failures   INTEGER NOT NULL DEFAULT 0,
    due        BIGINT NOT NULL DEFAULT 0,
    job        BIGINT NOT NULL DEFAULT 0, -- the one River job that may run it
    token      TEXT NOT NULL DEFAULT '',  -- of the running attempt
    node       TEXT NOT NULL DEFAULT '',
    started    BIGINT NOT NULL DEFAULT 0,
    lease      BIGINT NOT NULL DEFAULT 0  -- until when that attempt counts as alive
);
CREATE INDEX sturdy_task_flow ON sturdy_task (flow, range_from);

-- A batch is staged while a task has its token, and published while it has deliveries.
-- With neither it is rubbish.
CREATE TABLE sturdy_batch (
    id      TEXT PRIMARY KEY,
    token   TEXT NOT NULL,
    records INTEGER NOT NULL,
    lines   BYTEA NOT NULL
);
CREATE INDEX sturdy_batch_token ON sturdy_batch (token, id, records);

CREATE TABLE sturdy_delivery (
    batch     TEXT NOT NULL,
    flow      TEXT NOT NULL,
    input     TEXT NOT NULL,
    records   INTEGER NOT NULL,
    published BIGINT NOT NULL,
    failed    BIGINT NOT NULL DEFAULT 0, -- when it was given up
    attempts  INTEGER NOT NULL DEFAULT 0,
    error     TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (batch, flow)
);
CREATE INDEX sturdy_delivery_order ON sturdy_delivery (flow, failed, published, batch);

CREATE TABLE sturdy_history (
    flow    TEXT NOT NULL,
    number  BIGINT NOT NULL,
    started BIGINT NOT NULL,
    ended   BIGINT NOT NULL,
    outcome TEXT NOT NULL,
    attempt INTEGER NOT NULL,
    records BIGINT NOT NULL,
    node    TEXT NOT NULL,
    error   TEXT NOT NULL,
    PRIMARY KEY (flow, number)
);

-- What an operator has set over the configuration, as JSON, for a flow or for "http".
CREATE TABLE sturdy_setting (
    name     TEXT PRIMARY KEY,
    value    TEXT NOT NULL,
    revision BIGINT NOT NULL
);
