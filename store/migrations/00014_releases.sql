-- +goose Up
create table releases (
    id           text collate "C" primary key,
    position     bigint generated always as identity unique,
    etag         text not null,
    resource     bytea not null,
    -- What the API does not show, such as who may not approve it.
    notes        jsonb not null,
    state        text not null,
    environments text[] not null,
    apps         text[] not null,
    -- The apps that it may yet write. Releases with a later start_time wait for those.
    holds        text[],
    start_time   timestamptz,
    end_time     timestamptz
);

-- It finds the few that are under way, and those that have expired.
create index releases_end on releases (end_time);
create index releases_environments on releases using gin (environments);
create index releases_apps on releases using gin (apps);
