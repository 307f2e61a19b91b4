-- +goose Up
-- Background work of every kind. A server leases a job by moving its due_time ahead.
create table jobs (
    kind     text collate "C" not null,
    key      text collate "C" not null,
    args     jsonb not null,
    due_time timestamptz not null default now(),
    primary key (kind, key)
);

create index jobs_due on jobs (kind, due_time);

insert into jobs (kind, key, args)
select 'rollback', 'environments/' || environment || '/appServices/' || id,
    jsonb_build_object('uid', uid, 'generation', generation)
from due_rollbacks;

drop table due_rollbacks;
alter table webhooks drop column lease_time;

-- The outcome is part of the ending.
alter table revisions drop column outcome;

alter table strays rename to untracked_apps;
alter table untracked_apps rename column stray to resource;
alter table app_services rename column doubted to reused_generation;

update schema_floor set migration = 6;
