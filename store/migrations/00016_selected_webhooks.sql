-- A webhook with a selector hears of its own environment only while that has the labels. Otherwise an
-- environment that passed to another team would go on sending its events to the old one.

-- +goose Up
-- +goose StatementBegin
create or replace function queue_deliveries() returns trigger language plpgsql as $$
begin
    insert into deliveries (webhook, event_id, position, event)
    select w.id, e.id, e.position, e.event
    from added e join webhooks w using (environment)
    where (w.event_types = '{}' or e.type = any (w.event_types))
        and (w.selector is null or not exists (select from environments where id = w.environment and not labels @> w.selector))
    for key share of w;
    return null;
end
$$;
-- +goose StatementEnd
