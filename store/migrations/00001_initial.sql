-- A "resource" column holds the protobuf message that the API serves. Other
-- columns repeat only what SQL has to constrain, order or filter by. Ids collate
-- as bytes, so that paging does not depend on the database's locale.

-- +goose Up
create table clusters (
    id                 text collate "C" primary key,
    etag               text not null,
    resource           bytea not null,
    create_time        timestamptz not null default now(),
    -- The one Sync stream whose reports count.
    connection         uuid,
    last_seen_time     timestamptz,
    reconciler_version text not null default '',
    kubernetes_version text not null default '',
    orphans            text[] not null default '{}'
);

create table environments (
    id        text collate "C" primary key,
    etag      text not null,
    resource  bytea not null,
    cluster   text collate "C" not null constraint environment_cluster references clusters,
    namespace text not null,
    constraint environment_namespace unique (cluster, namespace)
);

create table app_services (
    environment text collate "C" not null constraint app_environment references environments,
    id          text collate "C" not null,
    uid         uuid not null,
    -- Guards every update. Unlike the etag, it moves with status too.
    version     bigint not null,
    resource    bytea not null,
    -- The cluster's last word and whether it has gone silent since. The status
    -- in the resource is derived from these two.
    report      bytea,
    silent      boolean not null,
    labels      jsonb not null,
    image       text not null,
    state       text not null,
    primary key (environment, id)
) with (fillfactor = 80);

-- Partial, so that the planner cannot take either for a lookup by name.
create index app_services_silent on app_services (environment) where silent;
create index app_services_heard on app_services (environment) where not silent;

-- Who answers at a host and path. A route is the two joined, with no slash at the end.
create table routes (
    cluster     text collate "C" not null,
    route       text collate "C" not null,
    environment text collate "C" not null,
    id          text collate "C" not null,
    primary key (cluster, route),
    foreign key (environment, id) references app_services on delete cascade
);

create index routes_app on routes (environment, id);

create table revisions (
    uid         uuid not null,
    generation  integer not null,
    spec        bytea not null,
    author      text not null,
    create_time timestamptz not null,
    primary key (uid, generation)
);

-- The last state of apps whose delete is confirmed, for as long as the feed mentions them.
create table deleted_app_services (
    uid      uuid primary key,
    resource bytea not null
);

create table idempotency_keys (
    caller      text collate "C" not null,
    key         text collate "C" not null,
    digest      bytea not null,
    response    bytea not null,
    expire_time timestamptz not null,
    constraint idempotency_key primary key (caller, key)
);

create index idempotency_keys_expiry on idempotency_keys (expire_time);

-- Changes that have no position in the feed yet. The prior_ columns say what a
-- filter saw before the change; they are null for a new app.
create table outbox (
    arrival      bigint generated always as identity primary key,
    cluster      text collate "C" not null,
    environment  text collate "C" not null,
    id           text collate "C" not null,
    uid          uuid not null,
    gone         boolean not null,
    prior_labels jsonb,
    prior_image  text,
    prior_state  text
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);

create table feed (
    position     bigint primary key,
    -- Random, so that a position which is given out again after a restore is told apart.
    stamp        uuid not null,
    create_time  timestamptz not null,
    cluster      text collate "C" not null,
    environment  text collate "C" not null,
    id           text collate "C" not null,
    uid          uuid not null,
    gone         boolean not null,
    prior_labels jsonb,
    prior_image  text,
    prior_state  text
);

-- The feed is never empty: its last row is its head, and every cursor names a row.
insert into feed (position, stamp, create_time, cluster, environment, id, uid, gone)
values (0, gen_random_uuid(), now(), '', '', '', gen_random_uuid(), false);

-- Keys that all servers share.
create table sealing_keys (
    purpose text primary key,
    key     bytea not null
);

insert into sealing_keys values ('page token', sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())));
