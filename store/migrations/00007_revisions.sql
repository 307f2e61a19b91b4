-- +goose Up
alter table revisions
    -- Part of the AppService message: what it asked of the cluster besides its spec. Null if that is not known.
    add column snapshot         bytea,
    -- It kept the pods of the revision before.
    add column same_pods        boolean not null default false,
    add column failed_probation boolean not null default false;

-- The present rollout has the app's present restart stamp, and its annotations are the best guess.
update revisions r set snapshot = a.resource
from app_services a
where a.uid = r.uid and r.rollout_generation = (select max(rollout_generation) from revisions where uid = r.uid);

-- An older server would leave a pinned digest in place when it changes the image.
update schema_floor set migration = 7;
