-- +goose Up

-- An estimate of the tokens that osr's tools kept out of a model's context.
ALTER TABLE requests ADD COLUMN kept_out INTEGER NOT NULL DEFAULT 0;
ALTER TABLE totals ADD COLUMN kept_out INTEGER NOT NULL DEFAULT 0;
