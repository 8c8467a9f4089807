-- Follows a run of pgbench: checks its books, then uses parallel workers, error recovery and loadable code.
SELECT 'balanced', (SELECT sum(abalance) FROM pgbench_accounts) = (SELECT sum(delta) FROM pgbench_history);
SELECT md5(string_agg(aid || ':' || abalance, ',' ORDER BY aid)) FROM pgbench_accounts;

SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SELECT bid, count(*), round(stddev(abalance), 6), rank() OVER (ORDER BY sum(abalance))
FROM pgbench_accounts JOIN pgbench_branches USING (bid) GROUP BY bid ORDER BY bid;

CREATE FUNCTION quotient(a int, b int) RETURNS int LANGUAGE plpgsql AS $$
BEGIN
    RETURN a / b;
EXCEPTION WHEN division_by_zero THEN
    RETURN -1;
END $$;
SELECT sum(quotient(n, n % 3)) FROM generate_series(1, 3000) n;

CREATE TABLE documents AS
SELECT jsonb_build_object('kind', n % 17, 'hash', md5(n::text)) AS body FROM generate_series(1, 5000) n;
CREATE INDEX ON documents USING gin (body);
VACUUM ANALYZE;
SELECT count(*) FROM documents WHERE body @> '{"kind": 3}' AND body ->> 'hash' ~ '^[a-f].*[0-9]$';
