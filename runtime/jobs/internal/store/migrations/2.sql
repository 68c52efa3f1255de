-- A flow is now known by its ID alone, as all inputs share one River queue and all outputs another.
ALTER TABLE sturdy_flow DROP COLUMN planned;
ALTER TABLE sturdy_flow ADD COLUMN ended BIGINT NOT NULL DEFAULT 0;          -- when the last attempt ended
ALTER TABLE sturdy_flow ADD COLUMN rejected_until BIGINT NOT NULL DEFAULT 0; -- if the last error was rejected credentials
ALTER TABLE sturdy_flow ADD COLUMN wake BIGINT NOT NULL DEFAULT 0;           -- when to look for work, apart from next_run
ALTER TABLE sturdy_flow ADD COLUMN hold BIGINT NOT NULL DEFAULT 0;           -- until when no task starts
ALTER TABLE sturdy_flow ADD COLUMN crashes INTEGER NOT NULL DEFAULT 0;       -- tasks given up for crashing since the last success
ALTER TABLE sturdy_flow ADD COLUMN runs TEXT NOT NULL DEFAULT '';            -- when the latest runs of a keyed input started
ALTER TABLE sturdy_flow ADD COLUMN key_digest TEXT NOT NULL DEFAULT '';      -- of the latest list of keys
ALTER TABLE sturdy_flow ADD COLUMN late BIGINT NOT NULL DEFAULT 0;           -- records that only a recheck found
ALTER TABLE sturdy_flow ADD COLUMN changed BIGINT NOT NULL DEFAULT 0;        -- records that a recheck found changed

-- A task may now be queued: it is due, and has no River job until its input has a free slot.
ALTER TABLE sturdy_task ADD COLUMN kind INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sturdy_task ADD COLUMN grp TEXT NOT NULL DEFAULT '';
ALTER TABLE sturdy_task ADD COLUMN batch TEXT NOT NULL DEFAULT '';       -- that an output's task is sending
ALTER TABLE sturdy_task ADD COLUMN losses INTEGER NOT NULL DEFAULT 0;    -- attempts in a row whose node was lost
ALTER TABLE sturdy_task ADD COLUMN blame INTEGER NOT NULL DEFAULT 0;     -- how far those losses point at the task
ALTER TABLE sturdy_task ADD COLUMN stake INTEGER NOT NULL DEFAULT 0;     -- what losing the running attempt adds to blame
ALTER TABLE sturdy_task ADD COLUMN source TEXT NOT NULL DEFAULT '';      -- whose return ends the wait of a parked task
ALTER TABLE sturdy_task ADD COLUMN delay TEXT NOT NULL DEFAULT '';       -- what holds up the attempt, as JSON
DROP INDEX sturdy_task_flow;
CREATE INDEX sturdy_task_state ON sturdy_task (flow, state, failures, due);
CREATE INDEX sturdy_task_job ON sturdy_task (job);
CREATE INDEX sturdy_task_group ON sturdy_task (grp);
CREATE INDEX sturdy_task_suspect ON sturdy_task (flow) WHERE losses >= 2;

-- Keys that are read together, and how far they have been read. A time input without keys has one
-- group. Its checkpoint and done tasks from version 1 become that group when it is next declared.
CREATE TABLE sturdy_group (
    id            TEXT PRIMARY KEY,
    flow          TEXT NOT NULL,
    size          INTEGER NOT NULL,
    removed       BOOLEAN NOT NULL, -- the input no longer lists its keys
    start         BIGINT NOT NULL,
    head          BIGINT NOT NULL,  -- from start to head, all is collected except the gaps
    gaps          TEXT NOT NULL,    -- JSON
    checkpoint    BIGINT NOT NULL,  -- the start of the first gap, or else head
    span          BIGINT NOT NULL,  -- the length of the next range
    proven        BIGINT NOT NULL,  -- the longest range that has succeeded
    streak        INTEGER NOT NULL, -- counts successes until span grows
    span_failures INTEGER NOT NULL, -- counts failures until span shrinks
    head_failures INTEGER NOT NULL,
    suspect       BOOLEAN NOT NULL DEFAULT FALSE, -- it may hold a key that is at fault
    health        INTEGER NOT NULL,
    error         TEXT NOT NULL,
    error_at      BIGINT NOT NULL,
    next          INTEGER NOT NULL, -- the kind of task that it may need next
    recheck_due   BIGINT NOT NULL
);
CREATE INDEX sturdy_group_next ON sturdy_group (flow, next, head);
CREATE INDEX sturdy_group_recheck ON sturdy_group (flow, recheck_due);

-- A group's keys, sorted. Each is its length as a varint and then its bytes.
CREATE TABLE sturdy_keys (
    grp  TEXT PRIMARY KEY,
    list BYTEA NOT NULL
);

-- A range that is to be read once more. After groups were merged, it may have several rows.
CREATE TABLE sturdy_recheck (
    grp        TEXT NOT NULL,
    range_from BIGINT NOT NULL,
    range_to   BIGINT NOT NULL,
    token      TEXT NOT NULL, -- of the attempt that read it first
    due        BIGINT NOT NULL,
    PRIMARY KEY (grp, range_from, range_to, token)
);
CREATE INDEX sturdy_recheck_due ON sturdy_recheck (grp, due);
CREATE INDEX sturdy_recheck_token ON sturdy_recheck (token);

-- What that attempt delivered, as 8 bytes for each record. It is kept while a recheck has its token.
CREATE TABLE sturdy_fingerprints (
    token TEXT PRIMARY KEY,
    list  BYTEA NOT NULL
);

-- Collected records that wait for more, to fill a batch.
CREATE TABLE sturdy_part (
    flow    TEXT NOT NULL,
    number  INTEGER NOT NULL,
    batch   TEXT NOT NULL, -- the ID of the batch, if this part is its last
    added   BIGINT NOT NULL,
    records INTEGER NOT NULL,
    lines   BYTEA NOT NULL,
    PRIMARY KEY (flow, number)
);

-- How the nodes share the limits of a source that is in use or paused. A row is replaced only
-- if it is still as it was read, so no lock is needed.
CREATE TABLE sturdy_source (
    address TEXT PRIMARY KEY, -- scheme, host and port
    shares  TEXT NOT NULL     -- JSON, which package sharing defines
);
