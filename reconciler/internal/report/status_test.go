package report

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/internal/testkit/specgen"
	berthv1 "berth.dev/berth/reconciler/api/v1"
)

func TestEveryFieldOfTheAPIsStatusComesFromTheCustomResourceAndGoesBack(t *testing.T) {
	now := metav1.NewTime(time.Unix(1800000000, 0))
	status := berthv1.AppServiceStatus{
		State: berthv1.Failed, ObservedGeneration: 3, ReadyGeneration: 2, ImageDigest: "sha256:a", FailedProbation: true,
		Replicas:   berthv1.ReplicaCounts{Desired: 1, Updated: 2, Ready: 3, Available: 4, Current: 5},
		Conditions: []metav1.Condition{{Type: "Ready", Status: "False", Reason: "r", Message: "m", ObservedGeneration: 3, LastTransitionTime: now}},
		Addresses:  []string{"web:80"},
		Problems:   []berthv1.Problem{{Reason: "r", Message: "m", Hint: "h", Container: "c"}},
		Jobs:       []berthv1.JobStatus{{Name: "j", Running: true, Stuck: true, LastResult: "FAILED", Message: "m", LastFinishTime: &now, LastSuccessTime: &now}},
		Images:     []string{"web:1"},
		PreDeploy:  berthv1.PreDeployStatus{PreDeployRun: berthv1.PreDeployRun{Task: "t", State: "FAILED"}},
		Canary: &berthv1.CanaryStatus{
			ID: "c", State: berthv1.CanaryRunning, Step: 1, Steps: 2, Percent: 20, TargetPercent: 10, Pods: 1, ReadyPods: 1, StepEndTime: &now, Message: "m",
			Checks: []berthv1.CanaryCheckStatus{{
				Name: "errors", Min: new(0.0), Max: new(0.01), Value: new(0.5), Result: berthv1.CheckBad, Failures: 1,
				Samples: []berthv1.CanarySample{{Time: now, Value: new(0.5), Result: berthv1.CheckBad}},
			}},
		},
		Repairs: []berthv1.Repair{{ID: "1", Time: now, Object: "Service/web", Fields: []string{"spec"}}},
	}
	converted := convertStatus(&status, 3)
	// The server adds the first, and the reporter the second.
	require.Equal(t, []string{"AppServiceStatus.reportTime", "Problem.logTail"}, unset(converted.ProtoReflect()))

	data, err := protojson.Marshal(converted)
	require.NoError(t, err)
	var back berthv1.AppServiceStatus
	require.NoError(t, json.Unmarshal(data, &back))
	require.Equal(t, status, back)
}

// unset names the fields that a message, or the first element of one of its lists, leaves out.
func unset(message protoreflect.Message) (names []string) {
	for _, field := range specgen.Fields(message.Descriptor()) {
		switch {
		case !message.Has(field):
			names = append(names, specgen.FieldName(field))
		case !specgen.HasFields(field):
		case field.IsList():
			names = append(names, unset(message.Get(field).List().Get(0).Message())...)
		default:
			names = append(names, unset(message.Get(field).Message())...)
		}
	}
	return names
}
