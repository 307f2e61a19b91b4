package upgrade

import (
	"fmt"
	"regexp"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/internal/local/postgres/postgrestest"
	"berth.dev/berth/test/harness"
)

// unportable matches the lines of a dump that an older Postgres would refuse.
var unportable = regexp.MustCompile(`(?m)^(\\(un)?restrict |SET transaction_timeout ).*\n`)

func (s *site) dumpDatabase(into folder) {
	// Rows pass through these in a moment.
	require.Subset(s.t, []string{"outbox", "jobs"}, s.emptyTables(), "have scenario_test.go put a row in each table")
	postgrestest.RunTool(s.t, "pg_dump", "--no-owner", "--no-privileges", "--file", into.path(databaseFile), s.database)
	into.write(s.t, databaseFile, unportable.ReplaceAll(into.read(s.t, databaseFile), nil))
}

func (s *site) emptyTables() []string {
	conn, err := pgx.Connect(s.t.Context(), s.database)
	require.NoError(s.t, err)
	defer conn.Close(s.t.Context())
	rows, _ := conn.Query(s.t.Context(), `
		select tablename from pg_tables
		where schemaname = 'public' and query_to_xml(format('select 1 from %I limit 1', tablename), false, true, '')::text = ''`)
	tables, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(s.t, err)
	return tables
}

// restoreDatabase moves every column of times forward by the dump's age. Otherwise
// keys, cursors and history would expire, as they should, before a test could look.
func (s *site) restoreDatabase(from folder, age time.Duration) {
	rejuvenate := harness.File(s.t, fmt.Sprintf(`
		select format('update public.%%I set %%I = %%2$I + interval ''%d seconds''', table_name, column_name)
		from information_schema.columns where table_schema = 'public' and data_type = 'timestamp with time zone' \gexec`,
		age/time.Second))
	postgrestest.RunTool(s.t, "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--single-transaction",
		"--file", from.path(databaseFile), "--file", rejuvenate, s.database)
}
