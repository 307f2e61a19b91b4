-- +goose Up
create table tokens (
    id            text collate "C" primary key,
    etag          text not null,
    resource      bytea not null,
    secret_hash   bytea not null unique,
    last_use_time timestamptz
);

alter table clusters
    -- The Kubernetes cluster that has the id, and the one that it was rebuilt from.
    add column kubernetes_uid text not null default '',
    add column former_uid     text not null default '',
    add column gone           boolean not null default false;
