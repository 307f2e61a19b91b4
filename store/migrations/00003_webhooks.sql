-- +goose Up
create table webhooks (
    -- ENVIRONMENT/ID.
    id                text collate "C" primary key,
    etag              text not null,
    resource          bytea not null,
    environment       text collate "C" not null constraint webhook_environment references environments on delete cascade,
    -- Empty for all.
    event_types       text[] not null default '{}',
    disabled          boolean not null default false,
    former_secret     text not null default '',
    rotate_time       timestamptz not null default now(),
    -- Attempts that failed in a row, and the rest that they have earned the receiver.
    failures          integer not null default 0,
    next_attempt_time timestamptz not null default now(),
    -- Until then, one server has the sending to itself.
    lease_time        timestamptz not null default now()
);

create index webhooks_environment on webhooks (environment);

create table deliveries (
    webhook           text collate "C" not null references webhooks on delete cascade,
    event_id          uuid not null,
    position          bigint not null,
    -- A copy, so that a short retention of history loses no delivery.
    event             bytea not null,
    -- The Delivery message, with its attempts alone.
    log               bytea not null default '',
    state             text not null default 'PENDING',
    queue_time        timestamptz not null default now(),
    next_attempt_time timestamptz not null default now(),
    primary key (webhook, event_id)
);

create index deliveries_log on deliveries (webhook, position);
create index deliveries_due on deliveries (webhook, next_attempt_time, position) where state = 'PENDING';
create index deliveries_age on deliveries (state, queue_time);

-- A trigger, so that no event can commit without its deliveries. The lock makes
-- it skip a webhook that is being deleted, where the foreign key would fail it.
-- +goose StatementBegin
create function queue_deliveries() returns trigger language plpgsql as $$
begin
    insert into deliveries (webhook, event_id, position, event)
    select w.id, e.id, e.position, e.event
    from added e join webhooks w using (environment)
    where w.event_types = '{}' or e.type = any (w.event_types)
    for key share of w;
    return null;
end
$$;
-- +goose StatementEnd

create trigger queue_deliveries after insert on events
referencing new table as added for each statement execute function queue_deliveries();
