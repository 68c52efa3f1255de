-- Rows as format version 1 writes them. This file never changes. The input has caught up
-- to 01:00, has a task parked for the next hour and one done for the hour after it. The
-- output has one batch waiting and has given up another. The test adds their lines.
UPDATE sturdy_store SET seen = 1767236461000, connector = 'test', routes = 'in>sink';
INSERT INTO sturdy_flow (flow, attempts, succeeded, last_error, last_error_at, kind, origin, start, checkpoint, schedule, next_run, planned, target, exhausted) VALUES
    ('input_in', 1, 1767236460000, 'the source is down', 1767236461000, 'time', '2026-01-01T00:00:00Z', '2026-01-01T00:00:00Z', '2026-01-01T01:00:00Z', '1000h', 32503680000000, 1767236400000, 1767236400000, 0),
    ('output_sink', 0, 0, '', 0, '', '', '', '', '', 0, 0, 0, 0);
INSERT INTO sturdy_task (id, flow, state, range_from, range_to, failures, due, job, token, node, started, lease) VALUES
    ('aaaaaaaaaaaaaaaa', 'input_in', 'parked', 1767229200000, 1767232800000, 2, 1767236521000, 900001, '', 'host/1', 1767236460000, 1767236480000),
    ('bbbbbbbbbbbbbbbb', 'input_in', 'done', 1767232800000, 1767236400000, 0, 0, 900002, '', 'host/1', 1767236460000, 1767236480000),
    ('cccccccccccccccc', 'output_sink', 'running', 0, 0, 0, 0, 900003, 'dddddddddddddddd', 'host/1', 1767236460000, 1767236480000);
INSERT INTO sturdy_delivery (batch, flow, input, records, published, failed, attempts, error) VALUES
    ('in-20260101-030100-eeeeeeeeeeeeeeee-0000001', 'output_sink', 'in', 1, 1767236460100, 1767236460200, 1, 'refused'),
    ('in-20260101-030100-ffffffffffffffff-0000001', 'output_sink', 'in', 1, 1767236460300, 0, 0, '');
INSERT INTO sturdy_history (flow, number, started, ended, outcome, attempt, records, node, error) VALUES
    ('input_in', 1, 1767236460000, 1767236461000, 'parked', 2, 0, 'host/1', 'the source is down');
INSERT INTO sturdy_setting (name, value, revision) VALUES
    ('http', '{"ConnectTimeoutMs":5000,"MaxRetries":1,"RetryIntervalMs":250}', 2),
    ('input_in', '{"Retry":true,"MaxRetries":6,"BackoffSeconds":1.5,"MaxBackoffSeconds":60}', 1);
