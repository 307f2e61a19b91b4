-- +goose Up
-- A webhook outlives its environment until it has delivered what was queued. It
-- then has no environment, and an id that no new webhook can have.
alter table webhooks alter column environment drop not null;

alter table deliveries
    drop constraint deliveries_webhook_fkey,
    add foreign key (webhook) references webhooks on delete cascade on update cascade;
