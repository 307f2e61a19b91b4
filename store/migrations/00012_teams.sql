-- +goose Up
alter table environments
    -- The environment that a preview was forked from.
    add column source   text collate "C" constraint preview_source references environments,
    -- When a freeze or a preview ends, or when a preview was deleted.
    add column due_time timestamptz,
    -- For webhooks with a selector. The first of those fills in the rows that are older than this column.
    add column labels   jsonb;

create index environments_source on environments (source) where source is not null;
create index environments_due on environments (due_time) where due_time is not null;

alter table app_services
    -- Thousandths of a core, and bytes of memory and of storage, at the largest scale. Null in a row that is older than this column.
    add column requests bigint[],
    -- Every name by which a filter finds the images that run.
    add column running  jsonb;

-- The same for a task that a caller asked for. Other runs are part of their app's.
alter table tasks add column requests bigint[];

alter table outbox add column prior_running jsonb;
alter table feed add column prior_running jsonb;

-- Apps that can be undeleted. Their revisions stay for as long.
create table removed_apps (
    uid         uuid primary key,
    environment text collate "C" not null,
    id          text collate "C" not null,
    resource    bytea not null,
    remove_time timestamptz not null default now()
);

create index removed_apps_name on removed_apps (environment, id);
create index removed_apps_age on removed_apps (remove_time);

-- Whose auditors may read an event that is in no environment of theirs: those that a token reached, or the source of a preview that is gone.
alter table events add column reach text[];

create index events_reach on events (position) where reach is not null;

alter table webhooks add column selector jsonb;

create index webhooks_selecting on webhooks (id) where selector is not null;

-- +goose StatementBegin
create function queue_selected_deliveries() returns trigger language plpgsql as $$
begin
    insert into deliveries (webhook, event_id, position, event)
    select w.id, e.id, e.position, e.event
    from webhooks w
    join added e on e.environment <> w.environment
    where w.selector is not null and (w.event_types = '{}' or e.type = any (w.event_types))
        and (select labels from environments where id = e.environment) @> w.selector
    for key share of w;
    return null;
end
$$;
-- +goose StatementEnd

create trigger queue_selected_deliveries after insert on events
referencing new table as added for each statement execute function queue_selected_deliveries();

-- An older server would ignore a quota, and the condition of a delegated grant.
update schema_floor set migration = 12;
