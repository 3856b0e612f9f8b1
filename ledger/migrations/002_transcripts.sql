-- +goose Up

-- Turns of conversations, which hold users' text. Empty unless responses.history is "database".
CREATE TABLE transcripts (
    key_name TEXT NOT NULL,
    id       TEXT NOT NULL,
    used     INTEGER NOT NULL,
    size     INTEGER NOT NULL,
    data     TEXT NOT NULL,
    PRIMARY KEY (key_name, id)
);
CREATE INDEX transcripts_used ON transcripts (used, size);
