-- +goose Up
create table tasks (
    environment text collate "C" not null,
    app         text collate "C" not null,
    id          text collate "C" not null,
    resource    bytea not null,
    -- The app to make its Job from, until it has started.
    launch      bytea,
    -- The one Job that may run it, once the cluster has made one.
    run_uid     text not null,
    -- The database that it was made in, as a value that no copy of that shares.
    origin      text not null,
    -- Its creation time and id, which order a list.
    place       text collate "C" not null,
    kind        text not null,
    job         text not null,
    state       text not null,
    -- A caller asked this database for it. It has heard of all others from the cluster.
    requested   boolean not null,
    cancelled   boolean not null,
    -- When it is given up, or if it has ended, when it did.
    due_time    timestamptz not null,
    primary key (environment, app, id),
    foreign key (environment, app) references app_services on delete cascade
);

create index tasks_list on tasks (environment, app, place);
create index tasks_unfinished on tasks (environment, app) where state in ('PENDING', 'RUNNING');
create index tasks_age on tasks (due_time);
