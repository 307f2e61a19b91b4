-- A "sealed" column is encrypted with a key that the database never sees, and begins
-- with that key's id. A "copy" is the name of the Kubernetes Secret of one version.

-- +goose Up
-- At most one row. It is sealed with the key that all servers encrypt with, so it
-- tells them which that is. What it holds is the key for the digests of requests.
create table secret_key (
    single boolean primary key default true check (single),
    sealed bytea not null
);

create table secrets (
    -- ENVIRONMENT/ID.
    id          text collate "C" primary key,
    resource    bytea not null,
    environment text collate "C" not null references environments on delete cascade,
    -- That of the present version.
    copy        text not null,
    -- Only a census with at least this mark says anything of the secret.
    mark        bigint not null,
    -- The history has the end of the last rotation.
    proved      boolean not null,
    name_taken  boolean not null default false
);

create index secrets_environment on secrets (environment);

create table secret_versions (
    secret      text collate "C" not null references secrets on delete cascade,
    copy        text not null,
    version     integer not null,
    keys        text[] not null,
    sealed      bytea not null,
    write_time  timestamptz not null,
    -- Null for the present version.
    expire_time timestamptz,
    revoked     boolean not null default false,
    -- A census has shown that the cluster no longer has it.
    released    boolean not null default false,
    primary key (secret, copy)
);

create index secret_versions_released on secret_versions (expire_time) where released;

-- The apps that use a secret. The copy is null until an app's first rollout with it.
create table secret_pins (
    environment text collate "C" not null,
    id          text collate "C" not null,
    secret      text collate "C" not null references secrets on delete cascade,
    copy        text,
    primary key (environment, id, secret),
    foreign key (environment, id) references app_services on delete cascade,
    constraint secret_pin_version foreign key (secret, copy) references secret_versions deferrable initially deferred
);

create index secret_pins_secret on secret_pins (secret, copy);

-- What is left of older versions in a namespace. A row outlives its environment until nothing is.
create table secret_censuses (
    cluster     text collate "C" not null references clusters on delete cascade,
    namespace   text not null,
    environment text collate "C" unique references environments on delete set null,
    -- Grows with all that could make the last census untrue.
    mark        bigint not null default 1,
    -- The mark that the last census was taken after.
    counted     bigint not null default 0,
    census      bytea,
    -- That census left nothing to wait for.
    settled     boolean not null default false,
    primary key (cluster, namespace)
);

create index secret_censuses_due on secret_censuses (cluster) where counted < mark or not settled or environment is null;

-- Versions that untracked apps run with and secret_versions lacks, as sent on the cluster's present connection.
create table untracked_secrets (
    cluster    text collate "C" not null references clusters on delete cascade,
    namespace  text not null,
    copy       text not null,
    secret_id  text collate "C" not null,
    version    integer not null,
    write_time timestamptz not null,
    sealed     bytea not null,
    primary key (cluster, namespace, copy)
);

-- An older server would sign deliveries with a webhook's encrypted secret, and deploy apps without their versions.
update schema_floor set migration = 13;
