-- +goose Up
alter table revisions
    add column rollout_generation integer not null default 0,
    add column has_pods           boolean not null default true,
    -- Parts of the Revision message: how it came about, and how its rollout ended.
    add column origin             bytea,
    add column ending             bytea,
    add column outcome            text,
    -- It was itself seen ready, with pods.
    add column good               boolean not null default false;

-- Failed rollouts that rollout.autoRollback has yet to deal with.
create table due_rollbacks (
    environment   text collate "C" not null,
    id            text collate "C" not null,
    uid           uuid not null,
    generation    integer not null,
    next_try_time timestamptz not null default now(),
    primary key (environment, id),
    foreign key (environment, id) references app_services on delete cascade
);

-- No foreign key: history outlives what it is about.
create table events (
    position    bigint generated always as identity primary key,
    id          uuid not null,
    -- Empty for a cluster or a token.
    environment text collate "C" not null,
    resource    text collate "C" not null,
    type        text not null,
    actor       text not null,
    create_time timestamptz not null,
    event       bytea not null
);

create index events_environment on events (environment, position);
create index events_resource on events (resource, position);
