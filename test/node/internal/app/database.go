package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// useDatabase keeps a row for each version that has been migrated to. It ends the
// program if that was its command, or if it is to serve a version that has no row.
func useDatabase(command, version string) {
	table := fmt.Sprintf("%q", os.Getenv("TABLE"))
	switch {
	case command == "migrate" && version == "sim-crash":
		_, err := query(`alter table ` + table + ` drop column missing`)
		log.Fatalf("%v\nreal crash: the image tag is %s", err, version)
	case command == "migrate":
		// A pod that did not wait for this would start meanwhile, and miss the row.
		time.Sleep(5 * time.Second)
		must(query(`create table if not exists ` + table + ` (version text primary key)`))
		must(query(`insert into `+table+` values ($1)`, []byte(version)))
		log.Print("migrated to ", version)
		os.Exit(0)
	case command == "versions":
		fmt.Println("versions:", must(query(`select string_agg(version, ',' order by version) from `+table)))
		os.Exit(0)
	case must(query(`select version from `+table+` where version = $1`, []byte(version))) == "":
		log.Fatal("the database has not been migrated to ", version)
	}
}

// query returns the first value of a statement's result, if it has one.
func query(sql string, args ...[]byte) (string, error) {
	ctx := context.Background()
	conn, err := pgconn.Connect(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	result := conn.ExecParams(ctx, sql, args, nil, nil, nil).Read()
	if len(result.Rows) == 0 {
		return "", result.Err
	}
	return string(result.Rows[0][0]), result.Err
}

func must(value string, err error) string {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
