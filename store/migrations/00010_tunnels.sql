-- +goose Up
-- How to reach the server that holds the cluster's stream.
alter table clusters add column server jsonb;
