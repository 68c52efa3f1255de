-- Rows as format version 2 writes them. This file never changes. The key "a" has a task parked for
-- its first minute. Its second minute waits in a part, and is yet to be rechecked. The keys "b" and
-- "bb" are removed. The test adds the rows that hold bytes.
UPDATE sturdy_store SET seen = 1767225780000, connector = 'test', routes = 'in>sink';
INSERT INTO sturdy_flow (flow, kind, origin, start, schedule, next_run, wake, target, runs, key_digest, late, changed) VALUES
    ('input_in', 'time for each key', '2026-01-01T00:00:00Z', '2026-01-01T00:00:00Z', '1000h', 32503680000000, 1767225782000, 1767225720000, '1767225720000 1767225780000', '00', 5, 2);
INSERT INTO sturdy_group (id, flow, size, removed, start, head, gaps, checkpoint, span, proven, streak, span_failures, head_failures, health, error, error_at, next, recheck_due) VALUES
    ('aaaaaaaaaaaaaaaa', 'input_in', 1, FALSE, 1767225600000, 1767225720000, '[{"From":1767225600000,"To":1767225660000}]', 1767225600000, 60000000000, 60000000000, -255, 0, 0, 1, 'the source is down', 1767225780000, 0, 1767229380000),
    ('bbbbbbbbbbbbbbbb', 'input_in', 2, TRUE, 1767225600000, 1767225600000, '', 1767225600000, 0, 0, 0, 0, 0, 0, '', 0, 0, 0);
INSERT INTO sturdy_task (id, flow, state, kind, grp, range_from, range_to, failures, due, job, node, started, lease) VALUES
    ('cccccccccccccccc', 'input_in', 'parked', 2, 'aaaaaaaaaaaaaaaa', 1767225600000, 1767225660000, 2, 1767225840000, 900001, 'host/1', 1767225780000, 1767225800000);
INSERT INTO sturdy_recheck (grp, range_from, range_to, token, due) VALUES
    ('aaaaaaaaaaaaaaaa', 1767225660000, 1767225720000, 'dddddddddddddddd', 1767229380000);
