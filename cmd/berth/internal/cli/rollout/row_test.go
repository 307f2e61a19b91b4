package rollout

import (
	"testing"

	"github.com/stretchr/testify/assert"

	pb "berth.dev/berth/gen/berth/v1"
)

func TestProgress(t *testing.T) {
	for want, c := range map[string]struct{ observed, updated, current, ready int32 }{
		"waiting for the cluster":             {observed: 1, updated: 2, current: 2, ready: 2},
		"waiting for the cluster, 2 ready":    {observed: 2, updated: 0, current: 2, ready: 2},
		"0 of 3 pods updated, 0 ready":        {observed: 2},
		"3 of 3 pods updated, 2 ready":        {observed: 2, updated: 3, current: 3, ready: 2},
		"3 of 3 pods updated, 3 ready":        {observed: 2, updated: 5, current: 5, ready: 5},
		"1 of 3 pods updated, 0 ready, 3 old": {observed: 2, updated: 1, current: 4, ready: 3},
	} {
		status := &pb.AppServiceStatus{ObservedGeneration: &c.observed, Replicas: &pb.ReplicaCounts{
			Desired: new(int32(3)), Updated: &c.updated, Current: &c.current, Ready: &c.ready, Available: &c.ready,
		}}
		r := row{Rollout: Rollout{App: &pb.AppService{Status: status}, Generation: 2}}
		assert.Equal(t, want, r.progress())
	}
}
