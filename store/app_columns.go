package store

import (
	"encoding/json"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// changeColumns holds changes as the arrays that saveAppsSQL takes.
type changeColumns struct {
	cluster, environment, id, caller, key, author []string
	uid                                           [][16]byte
	version                                       []int64
	generation, rolloutGeneration                 []int32
	resource, report, spec, origin, digest        [][]byte
	silent, hasPods                               []bool
	next, prior                                   factColumns

	events eventColumns
	// eventChange says which change each event belongs to, counting from 1.
	eventChange []int32
}

func (c *changeColumns) add(change appChange) error {
	from, to, w := change.from, change.to, change.write
	uid, err := uuid.Parse(to.app.GetUid())
	if err != nil {
		return err
	}
	var revised *pb.AppServiceSpec
	var origin *pb.Revision
	if to.app.GetGeneration() != from.app.GetGeneration() {
		revised, origin = to.app.GetSpec(), originOf(to.app, w.Message)
	}
	for column, message := range map[*[][]byte]proto.Message{&c.resource: to.app, &c.report: to.report, &c.spec: revised, &c.origin: origin} {
		data, err := proto.Marshal(message) // A nil message gives nil, which is NULL.
		if err != nil {
			return err
		}
		*column = append(*column, data)
	}
	c.cluster, c.environment, c.id = append(c.cluster, to.cluster), append(c.environment, to.name.Environment), append(c.id, to.name.ID)
	c.uid, c.version, c.silent = append(c.uid, uid), append(c.version, from.version), append(c.silent, to.silent)
	c.generation, c.rolloutGeneration = append(c.generation, to.app.GetGeneration()), append(c.rolloutGeneration, to.app.GetRolloutGeneration())
	c.hasPods, c.author = append(c.hasPods, hasPods(revised)), append(c.author, w.Actor)
	c.caller, c.key, c.digest = append(c.caller, w.Caller), append(c.key, w.Key), append(c.digest, w.Digest)
	c.next.add(to.app)
	c.prior.add(from.app)
	for range change.events {
		c.eventChange = append(c.eventChange, int32(len(c.uid)))
	}
	return c.events.add(change.events...)
}

func hasPods(spec *pb.AppServiceSpec) bool {
	return spec != nil && (spec.Replicas == nil || spec.GetReplicas() > 0)
}

// factColumns holds what filters see of apps. A nil app is NULL in each.
type factColumns struct{ labels, image, state []*string }

func (c *factColumns) add(app *pb.AppService) {
	var labels, image, state *string
	if app != nil {
		facts := factsOf(app)
		data, _ := json.Marshal(facts.Labels) // A map of strings always encodes.
		labels, image, state = new(string(data)), &facts.Image, &facts.State
	}
	c.labels, c.image, c.state = append(c.labels, labels), append(c.image, image), append(c.state, state)
}

func columnsOf(apps []names.App) (environments, ids []string) {
	environments, ids = make([]string, len(apps)), make([]string, len(apps))
	for i, name := range apps {
		environments[i], ids[i] = name.Environment, name.ID
	}
	return environments, ids
}
