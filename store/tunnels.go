package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"berth.dev/berth/store/internal/pg"
)

// Server says how the other servers reach one.
type Server struct {
	// ID is new with each process.
	ID      string `json:"id"`
	Address string `json:"address"`
	// Certificate is the one that it shows to other servers. It is empty if it serves no TLS.
	Certificate []byte `json:"certificate,omitempty"`
}

// HeldBy records which server has this connection's stream.
func (c *Connection) HeldBy(ctx context.Context, server Server) error {
	return pg.Do(ctx, func(ctx context.Context) error {
		return pg.MustAffect(ctx, c.store.db, ErrConnectionReplaced,
			`update clusters set server = $3 where id = $1 and connection = $2`, c.cluster, c.id, server)
	})
}

// ID tells this connection from the cluster's others.
func (c *Connection) ID() string { return c.id.String() }

// Holder says where a cluster's stream was last.
type Holder struct {
	Server     Server
	Connection string
}

// HolderOf returns nil if the cluster is silent, or has never connected.
func (s *Store) HolderOf(ctx context.Context, cluster string) (*Holder, error) {
	holder, err := pg.Get(ctx, func(ctx context.Context) (*Holder, error) {
		var h Holder
		err := s.db.QueryRow(ctx, `
			select server, connection::text from clusters c
			where id = @cluster and server is not null and connection is not null and not `+isSilent,
			pgx.NamedArgs{"cluster": cluster, "silence": s.config.Silence}).Scan(&h.Server, &h.Connection)
		if err != nil {
			return nil, err
		}
		return &h, nil
	})
	return holder, pg.IgnoreNoRows(err)
}

// Seal hides text so that only the servers of this database can read it or make it, and only for one purpose.
// The database must have answered once before.
func (s *Store) Seal(purpose, text string) string { return s.sealPageToken(purpose, text) }

// Unseal returns what was sealed for a purpose. It is not ok for any other text, unless that is empty.
func (s *Store) Unseal(purpose, sealed string) (text string, ok bool, err error) {
	if text, err = s.openPageToken(purpose, sealed); errors.Is(err, ErrBadPageToken) {
		return "", false, nil
	}
	return text, err == nil, err
}
