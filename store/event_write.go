package store

import (
	"context"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// Origin says who or what caused a change, as an event does.
type Origin struct {
	Actor, Method, RequestID, Message string
}

// Itself is the origin of what the server does unasked.
var Itself = Origin{Actor: "berth"}

// sign completes events with their ids, their time and this origin.
func (o Origin) sign(at time.Time, events ...*pb.Event) []*pb.Event {
	for _, event := range events {
		event.Id, event.Time = uuid.Must(uuid.NewV7()).String(), timestamppb.New(at)
		event.Actor, event.Method, event.RequestId, event.Message = o.Actor, o.Method, o.RequestID, o.Message
	}
	return events
}

// eventColumns holds events as the arrays of an insert.
type eventColumns struct {
	id                                 [][16]byte
	environment, resource, kind, actor []string
	time                               []time.Time
	event                              [][]byte
}

func (c *eventColumns) add(events ...*pb.Event) error {
	for _, event := range events {
		data, err := proto.Marshal(event)
		if err != nil {
			return err
		}
		c.id, c.time, c.event = append(c.id, uuid.MustParse(event.GetId())), append(c.time, event.GetTime().AsTime()), append(c.event, data)
		c.environment, c.resource = append(c.environment, names.EnvironmentOf(event.GetResource())), append(c.resource, event.GetResource())
		c.kind, c.actor = append(c.kind, event.GetType().String()), append(c.actor, event.GetActor())
	}
	return nil
}

// record adds events to the history, in the transaction of what they describe.
func record(ctx context.Context, tx querier, events []*pb.Event) error {
	var c eventColumns
	if err := c.add(events...); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `
		insert into events (id, environment, resource, type, actor, create_time, event)
		select * from unnest($1::uuid[], $2::text[], $3::text[], $4::text[], $5::text[], $6::timestamptz[], $7::bytea[])`,
		c.id, c.environment, c.resource, c.kind, c.actor, c.time, c.event)
	return err
}
