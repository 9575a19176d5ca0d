-- One registry: a Merkle log of entries, the blobs that they commit to, and the checkpoints that sign it.
-- The triggers stop accidents. A forced change is caught by the commitments and the signature.

PRAGMA application_id = 1347568967;  -- "PREG"
PRAGMA user_version = 1;

CREATE TABLE entries (
    position INTEGER PRIMARY KEY,  -- from 0
    leaf     TEXT NOT NULL,        -- public; the tree hashes these bytes
    salt     BLOB NOT NULL,
    body     TEXT NOT NULL         -- the leaf commits to SHA-256(salt || body)
);

CREATE TABLE blobs (
    commitment TEXT NOT NULL PRIMARY KEY,  -- SHA-256(salt || content), as a body names it
    entry      INTEGER NOT NULL REFERENCES entries,
    salt       BLOB NOT NULL,
    content    BLOB NOT NULL
);

CREATE TABLE checkpoints (
    size INTEGER PRIMARY KEY,
    note TEXT NOT NULL  -- a signed note over the first `size` leaves
);

-- A cache, and no part of the log: a dataset's many small appends in one piece. The private key authenticates
-- it, only `append` reads it, and it may be emptied at any time.
CREATE TABLE memos (
    dataset INTEGER PRIMARY KEY,
    size    INTEGER NOT NULL,  -- of the log when it was made
    mac     BLOB NOT NULL,
    content BLOB NOT NULL
);

-- REPLACE deletes without firing a delete trigger, so inserts are guarded too.
CREATE TRIGGER entries_in_order BEFORE INSERT ON entries
WHEN NEW.position IS NOT coalesce((SELECT max(position) + 1 FROM entries), 0)
BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER entries_never_updated BEFORE UPDATE ON entries
BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER entries_never_deleted BEFORE DELETE ON entries
BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;

CREATE TRIGGER blobs_never_replaced BEFORE INSERT ON blobs
WHEN EXISTS (SELECT 1 FROM blobs WHERE commitment = NEW.commitment OR rowid = NEW.rowid)
BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER blobs_never_updated BEFORE UPDATE ON blobs
BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER blobs_never_deleted BEFORE DELETE ON blobs
BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;

CREATE TRIGGER checkpoints_in_order BEFORE INSERT ON checkpoints
WHEN NEW.size <= (SELECT max(size) FROM checkpoints)
BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER checkpoints_never_updated BEFORE UPDATE ON checkpoints
BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER checkpoints_never_deleted BEFORE DELETE ON checkpoints
BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;

-- Views for browsing. They check nothing, and show no observation or result.
CREATE VIEW log AS
SELECT position,
       strftime('%Y-%m-%dT%H:%M:%SZ', json_extract(body, '$.time'), 'unixepoch') AS time,
       json_extract(leaf, '$.kind') AS kind,
       json_extract(leaf, '$.experiment') AS experiment,
       json_extract(leaf, '$.datasets[0]') AS dataset,
       body
FROM entries;

CREATE VIEW datasets AS
SELECT dataset, json_extract(body, '$.name') AS name, json_extract(body, '$.frequency') AS frequency,
       json_extract(body, '$.close') AS close, time AS created
FROM log WHERE kind = 'dataset';

CREATE VIEW vintages AS
SELECT position, time, dataset, json_extract(body, '$.added') AS added,
       json_extract(body, '$.revised') AS revised, json_extract(body, '$.last') AS last,
       json_extract(body, '$.source') AS source, json_extract(body, '$.reason') AS reason
FROM log WHERE kind = 'append';

CREATE VIEW experiments AS
SELECT experiment, max(json_extract(body, '$.terms.name')) AS name, min(time) AS drafted,
       max(CASE kind WHEN 'freeze' THEN time END) AS frozen,
       max(CASE kind WHEN 'withdraw' THEN time END) AS withdrawn,
       sum(kind = 'refusal' AND json_extract(body, '$.request') = 'edit') AS edits_refused
FROM log WHERE experiment IS NOT NULL GROUP BY experiment;

CREATE VIEW reads AS
SELECT position, time, dataset, experiment, json_extract(body, '$.purpose') AS purpose,
       json_extract(body, '$.first') AS first, json_extract(body, '$.last') AS last,
       json_extract(body, '$.refused') AS refused, json_extract(body, '$.reason') AS reason
FROM log WHERE kind = 'read';
