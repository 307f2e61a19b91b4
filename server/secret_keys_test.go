package server_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/local/postgres/postgrestest"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/store"
	"berth.dev/berth/store/keyring"
)

// keyFiles has the key file of each database's servers.
var keyFiles sync.Map

// keysOf returns the keys of a server on a database. The first call makes a key.
func keysOf(t *testing.T, database string) *keyring.Ring {
	if _, known := keyFiles.Load(database); !known {
		giveKeys(t, database, keyring.Generate())
	}
	keys, err := keyring.Load(keyFileOf(database))
	require.NoError(t, err)
	return keys
}

func keyFileOf(database string) string {
	path, _ := keyFiles.Load(database)
	return path.(string)
}

// giveKeys has the servers that start from now on use a new key file.
func giveKeys(t *testing.T, database string, keys ...string) {
	keyFiles.Store(database, filepath.Join(t.TempDir(), "keys"))
	require.NoError(t, os.WriteFile(keyFileOf(database), []byte(strings.Join(keys, "")), 0o600))
}

// serveWithKeys is serve with a key file that has these keys.
func serveWithKeys(t *testing.T, keys ...string) *api {
	database := postgrestest.NewDatabase(t)
	giveKeys(t, database, keys...)
	a := serveOn(t, database, "", allowLoopback)
	a.post("/v1/clusters?clusterId=local", "{}").Into(t, new(pb.Cluster))
	a.addEnvironment("dev", "")
	return a
}

// restartWithKeys stops a server, and starts another on its database.
func (a *api) restartWithKeys(keys ...string) *api {
	a.stop()
	giveKeys(a.t, a.database, keys...)
	return serveOn(a.t, a.database, "", allowLoopback)
}

func (a *api) dump() string { return postgrestest.Dump(a.t, a.database) }

func TestWebhooksWorkWithNoKeyAndAreEncryptedOnceThereIsOne(t *testing.T) {
	t.Parallel()
	a, to := serveWithKeys(t), newReceiver(t, http.StatusNoContent)
	a.get(secretsOfDev).Failed(t, http.StatusBadRequest, "NO_SECRET_KEY")
	a.call(http.MethodPut, dbSecret, `{"data": {"url": "one"}}`).Failed(t, http.StatusBadRequest, "NO_SECRET_KEY")
	first, rotated := a.hook("chat", to.URL).GetSecret(), new(pb.Webhook)
	rotate := func(a *api) string {
		a.call(http.MethodPost, hooks+"/chat:rotateSecret", "", "Idempotency-Key", "once").Into(t, rotated)
		return rotated.GetSecret()
	}
	second := rotate(a)
	a.put(web, nginx)
	a.scale(2)
	require.NoError(t, to.await(1)[0].verify(second))
	a.awaitDelivery("chat", delivered)
	require.Contains(t, a.dump(), first)

	a = a.restartWithKeys(keyring.Generate())
	testkit.Eventually(t, func(c *assert.CollectT) { require.NotContains(c, a.dump(), "whsec_") })
	a.scale(3)
	require.NoError(t, to.await(2)[1].verify(first))
	require.NoError(t, to.await(2)[1].verify(second))
	require.Equal(t, second, rotate(a), "a retry still gets its first reply")
	require.True(t, strings.HasPrefix(a.hook("new", to.URL).GetSecret(), "whsec_"))
	require.NotContains(t, a.dump(), "whsec_")
}

func TestRekeyMovesEverythingWhileAServerRuns(t *testing.T) {
	t.Parallel()
	older, newer := keyring.Generate(), keyring.Generate()
	a, to := serveWithKeys(t, older), newReceiver(t, http.StatusNoContent)
	signing := a.hook("chat", to.URL).GetSecret()
	a.setSecret("one")
	set := func(a *api, value string) testkit.Response {
		return a.call(http.MethodPut, dbSecret, `{"data": {"url": "`+value+`"}}`, "Idempotency-Key", "once")
	}
	set(a, "two").Into(t, new(pb.Secret))

	require.NoError(t, os.WriteFile(keyFileOf(a.database), []byte(older+newer), 0o600))
	moved, lost, err := store.Rekey(t.Context(), a.database, keysOf(t, a.database), false)
	require.NoError(t, err)
	require.Equal(t, []int{3, 0}, []int{moved, lost})
	require.EqualValues(t, 2, a.setSecret("two").GetVersion(), "the running server reads the new key from its file")

	a = a.restartWithKeys(newer)
	require.Equal(t, "true", set(a, "two").Header.Get("Idempotent-Replayed"))
	set(a, "other").Failed(t, http.StatusUnprocessableEntity, "IDEMPOTENCY_KEY_REUSED")
	a.post(dbSecret+":rollback", "").Into(t, new(pb.Secret))
	require.Equal(t, "one", a.connect().fetch(a.put(web, withPassword)).url())
	a.scale(2)
	require.NoError(t, to.await(1)[0].verify(signing))
}

func TestAWrongKeyIsNamedAndDestroysNothing(t *testing.T) {
	t.Parallel()
	right, wrong := keyring.Generate(), keyring.Generate()
	a, to := serveWithKeys(t, right), newReceiver(t, http.StatusNoContent)
	signing := a.hook("chat", to.URL).GetSecret()
	a.setSecret("one")
	a.setSecret("two")
	app := a.put(web, withPassword)

	a = a.restartWithKeys(wrong)
	a.sql(`update secret_versions set expire_time = now() where expire_time is not null`)
	refused := a.call(http.MethodPut, dbSecret, `{"data": {"url": "three"}}`)
	refused.Failed(t, http.StatusBadRequest, "NO_SECRET_KEY")
	require.Contains(t, refused.Body, "put that key back")
	a.post(hooks+"/chat:rotateSecret", "").Failed(t, http.StatusBadRequest, "NO_SECRET_KEY")
	_, _, err := store.Rekey(t.Context(), a.database, keysOf(t, a.database), false)
	require.ErrorIs(t, err, keyring.ErrNoKey)
	r := a.connect()
	require.Empty(t, r.census().GetErase())
	require.Contains(t, r.fetch(app).GetRefusal(), "put that key back")
	a.scale(2)
	require.Contains(t, a.awaitDelivery("chat", tried).GetAttempts()[0].GetError(), "put that key back")

	a = a.restartWithKeys(right)
	require.Len(t, a.secret().GetOlderVersions(), 1)
	require.Equal(t, "two", a.connect().fetch(app).url())
	a.patch(hooks+"/chat", `{"eventTypes": ["SCALED", "PAUSED"]}`).Into(t, new(pb.Webhook)) // A change ends the wait.
	require.NoError(t, to.await(1)[0].verify(signing))

	a = a.restartWithKeys(wrong)
	_, lost, err := store.Rekey(t.Context(), a.database, keysOf(t, a.database), true)
	require.NoError(t, err)
	require.Equal(t, 3, lost)
	a.patch(dbSecret, `{"data": {"user": "x"}}`).Failed(t, http.StatusBadRequest, "NO_SECRET_KEY")
	require.EqualValues(t, 3, a.setSecret("three").GetVersion())
}

func TestAValueOpensOnlyUnderItsOwnNameAndVersion(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	a.setSecret("one")
	a.setSecret("two")
	a.sql(`update secret_versions set sealed = (select sealed from secret_versions where version = 1) where version = 2`)
	require.Contains(t, a.connect().fetch(a.put(web, withPassword)).GetRefusal(), "belongs elsewhere")
}
