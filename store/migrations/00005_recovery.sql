-- +goose Up
-- What a cluster runs and app_services lacks, as sent on its present connection.
create table strays (
    cluster text collate "C" not null references clusters on delete cascade,
    -- NAMESPACE/NAME.
    key     text collate "C" not null,
    stray   bytea not null,
    primary key (cluster, key)
);

-- Set once the present connection has sent them all, to a value that no copy of this database shares.
alter table clusters add column survey text;

-- The cluster may remember generations up to this one as ready that a restore has since given out again.
alter table app_services add column doubted integer not null default 0;

-- "What is failing?" matches few rows, and would otherwise read them all.
create index app_services_troubled on app_services (state, environment, id) where state in ('FAILED', 'DEGRADED', 'DELETING');

alter table outbox add column create_time timestamptz not null default now();

-- A server may use this schema if it knows that migration. One that only adds
-- leaves the number alone, so that old and new servers can run side by side.
create table schema_floor (migration bigint not null);

insert into schema_floor values (5);
