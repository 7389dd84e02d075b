-- Recordings are judged in place of models, and an edit is stored as the values that it changed.
ALTER TABLE server ADD COLUMN clock REAL;         -- the last time that expiry believed
ALTER TABLE server ADD COLUMN doubted_s REAL NOT NULL DEFAULT 0;  -- how long it has run since the clock jumped

CREATE TABLE recordings (                         -- one device's run of scans in one room
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    family TEXT NOT NULL,
    device INTEGER NOT NULL,
    kind TEXT NOT NULL,                           -- owner, scanner, room, point, walk or check
    tapped INTEGER NOT NULL DEFAULT 0,            -- its positions belong to the plan's picture
    place TEXT,                                   -- these three are for what the page records; JSON
    wanted INTEGER,
    outcome TEXT,                                 -- recording, done, stopped or lapsed
    verdict TEXT,                                 -- kept or held; NULL for a scanner's, which every refit judges
    sounds_like TEXT                              -- JSON: the room for which the last refit held it
);
INSERT INTO recordings
SELECT *, CASE (SELECT min(trust) FROM scans WHERE scans.family = stretches.family AND stretch = stretches.id)
          WHEN -1 THEN 'held' WHEN 0 THEN NULL ELSE 'kept' END, NULL
FROM stretches;
DROP TABLE stretches;

ALTER TABLE scans RENAME TO scans_2;
CREATE TABLE scans (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    family TEXT NOT NULL,
    device INTEGER NOT NULL,
    recording INTEGER NOT NULL,
    time_ms INTEGER NOT NULL,                     -- 0 if unknown
    arrived REAL NOT NULL,
    room TEXT, x REAL, y REAL, floor TEXT, building TEXT,
    deleted INTEGER NOT NULL DEFAULT 0,           -- until its undo expires
    heard INTEGER NOT NULL,                       -- a hash of its WiFi readings
    sensors TEXT NOT NULL,                        -- JSON {kind: {identifier: dBm}}
    ages TEXT                                     -- JSON {identifier: seconds}
);
INSERT INTO scans SELECT id, family, device, stretch, time_ms, arrived, room, x, y, floor, building, deleted, heard,
                         sensors, ages FROM scans_2;
DROP TABLE scans_2;
CREATE INDEX scans_by_device ON scans (device, time_ms);
CREATE INDEX scans_by_recording ON scans (family, recording);

ALTER TABLE families RENAME TO families_2;
CREATE TABLE families (
    name TEXT PRIMARY KEY,
    revision INTEGER NOT NULL DEFAULT 0,          -- counts changes to the survey
    trained_revision INTEGER NOT NULL DEFAULT 0,
    training_error TEXT,
    imported_digest TEXT,                         -- SHA-256 of the last file given with --model
    terms TEXT,                                   -- JSON: that model's spellings and unit
    own_model INTEGER,                            -- that of the scans in use
    chosen_model INTEGER,                         -- an imported or earlier one that answers in its place
    pinned INTEGER NOT NULL DEFAULT 0,            -- only the owner replaces the chosen one
    upkeep INTEGER,                               -- whose readings the survey has
    upkeep_ms INTEGER NOT NULL DEFAULT 0,         -- upkeep has dealt with the scans up to this time
    expired_edit INTEGER NOT NULL DEFAULT 0       -- the last that has left the log
);
INSERT INTO families
SELECT name, revision + (name IN (SELECT family FROM recordings WHERE verdict = 'held')), trained_revision,
       training_error, brought_model, terms,
       CASE WHEN restored OR cause = 'brought'
            THEN (SELECT max(id) FROM models WHERE family = name AND waiting IS NOT NULL AND cause = 'owner')
            ELSE serving END,
       CASE WHEN restored OR cause = 'brought' THEN serving END, restored, upkeep, upkeep_ms, 0
FROM families_2 LEFT JOIN models ON serving = id;
DROP TABLE families_2;

ALTER TABLE models RENAME TO models_2;
CREATE TABLE models (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    family TEXT NOT NULL,
    file TEXT NOT NULL,                           -- in models/
    made REAL NOT NULL,
    imported INTEGER NOT NULL,                    -- given with --model
    summary TEXT NOT NULL,
    coverage TEXT NOT NULL,                       -- JSON: the errors to expect, by floor
    shortfalls TEXT,                              -- why it did not replace the chosen model
    upkeep INTEGER,
    digest TEXT,                                  -- of its survey. These three are NULL where that is not known
    last_scan INTEGER,
    last_edit INTEGER
);
INSERT INTO models SELECT id, family, file, made, cause = 'brought', summary, coverage, waiting, upkeep, NULL, NULL, NULL
FROM models_2;
DROP TABLE models_2;

ALTER TABLE plans ADD COLUMN lined_up INTEGER NOT NULL DEFAULT 1;  -- its picture is known to fit the recorded points
ALTER TABLE plans ADD COLUMN pins TEXT;           -- JSON: two of [x, y, latitude, longitude]

CREATE TABLE receivers (
    family TEXT NOT NULL,
    id TEXT NOT NULL,
    name TEXT NOT NULL,                           -- what it calls itself, which its room follows until that is edited
    room TEXT NOT NULL,
    building TEXT NOT NULL DEFAULT '',
    floor TEXT NOT NULL DEFAULT '',
    x REAL, y REAL,                               -- metres, tapped on the plan
    PRIMARY KEY (family, id)
);

ALTER TABLE edits RENAME TO edits_2;
CREATE TABLE edits (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    family TEXT NOT NULL,
    made REAL NOT NULL,
    expires REAL NOT NULL,
    kind TEXT NOT NULL,                           -- edit, upkeep, undo or return
    words TEXT NOT NULL,
    scans INTEGER NOT NULL,
    undone INTEGER NOT NULL,
    last_scan INTEGER NOT NULL,
    depends TEXT NOT NULL,                        -- JSON: the labels of later scans that would rest on it, or null
    changes TEXT NOT NULL                         -- JSON: [field, key, before, after] for each
);
-- Each edit gets its full 30 days from the upgrade on.
INSERT INTO edits
SELECT id, family, made, strftime('%s', 'now') + 30 * 86400, 'edit', words, scans, undone, last_scan_of(id),
       depends_of(id), changes_of(id)
FROM edits_2;
DROP TABLE edits_2;

ALTER TABLE imported_history RENAME TO forgotten;  -- hashes, so that no import brings back what was erased or purged
