-- +goose Up
-- Which environments serve a host.
create index routes_host on routes (cluster, split_part(route, '/', 1));

-- The series of streams that the connection belongs to, with a value that no copy of this database shares.
alter table clusters add column session text;

-- An inventory that has arrived in part. It is kept here, as the rest may reach another server.
create table inventory_parts (
    cluster     text collate "C" not null references clusters on delete cascade,
    first_stamp integer not null,
    stamps      bytea not null,
    primary key (cluster, first_stamp)
);

-- At most one row: the last time that this database was seen to have lost writes.
create table restores (
    id       text collate "C" primary key,
    etag     text not null,
    resource bytea not null,
    accepted boolean not null default false
);
