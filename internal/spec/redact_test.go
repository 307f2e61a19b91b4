package spec_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/testkit"
)

func TestEveryFieldThatCanHoldTextSaysWhatViewersGet(t *testing.T) {
	seen := map[protoreflect.FullName]bool{}
	var check func(protoreflect.MessageDescriptor)
	check = func(message protoreflect.MessageDescriptor) {
		if seen[message.FullName()] {
			return
		}
		seen[message.FullName()] = true
		for i := range message.Fields().Len() {
			field := message.Fields().Get(i)
			held := field
			if field.IsMap() {
				held = field.MapValue()
			}
			switch inner := held.Message(); {
			case inner != nil && inner.ParentFile().Package() == "berth.v1":
				require.False(t, field.IsMap(), "redaction does not look into %s", field.FullName())
				check(inner)
			case held.Kind() == protoreflect.StringKind, held.Kind() == protoreflect.BytesKind, inner != nil && inner.Name() == "Struct":
				assert.True(t, proto.HasExtension(field.Options(), pb.E_Viewers), "give %s the option (viewers)", field.FullName())
			}
		}
	}
	check(new(pb.AppService).ProtoReflect().Descriptor())
	check(new(pb.Revision).ProtoReflect().Descriptor())
	require.Contains(t, seen, protoreflect.FullName("berth.v1.HTTPHeader"))
}

func TestAJobsFailureDoesNotShowViewersAnEarlierSpec(t *testing.T) {
	const failure = `Its command cannot start: exec: \"backup --password=since-removed\": not found`
	status := spec.RedactApp(testkit.App(t, `{"spec": {"image": "a"}, "status": {
		"jobs": [{"message": "`+failure+`"}, {"message": "Its command exited with code 1."}],
		"problems": [{"reason": "JOB_FAILED", "message": "The last run of job backup failed. `+failure+`"}]}}`)).GetStatus()
	require.Equal(t, "Its command cannot start: [redacted]", status.GetJobs()[0].GetMessage())
	require.Equal(t, "Its command exited with code 1.", status.GetJobs()[1].GetMessage())
	require.Equal(t, "The last run of job backup failed. Its command cannot start: [redacted]", status.GetProblems()[0].GetMessage())
}

func TestMessagesDoNotRepeatWhatViewersMayNotSee(t *testing.T) {
	app := testkit.App(t, `{"spec": {"image": "a", "args": ["--password=correct-horse", "8080", "true"],
		"env": [{"name": "DB", "value": "postgres://shop:battery-staple@db/shop"}, {"name": "PIN", "value": "abcd"}],
		"readinessProbe": {"httpGet": {"port": 80, "httpHeaders": [{"name": "Authorization", "value": "Bearer tr0ub4dor"}]}},
		"podPatch": {"spec": {"hostname": "in-the-patch"}}}}`)
	for message, want := range map[string]string{
		"bad password correct-horse":    "bad password [redacted]",
		"login battery-staple refused":  "login [redacted] refused",
		"401 for tr0ub4dor":             "401 for [redacted]",
		"no host in-the-patch":          "no host [redacted]",
		"pin 'abcd' is wrong":           "pin '[redacted]' is wrong",
		"abcdef on port 8080, not true": "abcdef on port 8080, not true",
	} {
		app.Status = &pb.AppServiceStatus{
			Problems:   []*pb.Problem{{Message: message, Hint: message, LogTail: "last words"}},
			Conditions: []*pb.Condition{{Message: message}}, Jobs: []*pb.JobStatus{{Message: message}},
		}
		testkit.EqualProto(t, &pb.AppServiceStatus{
			Problems:   []*pb.Problem{{Message: want, Hint: want}},
			Conditions: []*pb.Condition{{Message: want}}, Jobs: []*pb.JobStatus{{Message: want}},
		}, spec.RedactApp(app).GetStatus())
	}
}
