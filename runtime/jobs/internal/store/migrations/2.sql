-- How the nodes share the limits of a source that is in use or paused. A row is replaced only
-- if it is still as it was read, so no lock is needed.
CREATE TABLE sturdy_source (
    address TEXT PRIMARY KEY, -- scheme, host and port
    shares  TEXT NOT NULL     -- JSON, which package sharing defines
);
