package render_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit/specgen"
	"berth.dev/berth/reconciler/internal/mirror"
	"berth.dev/berth/reconciler/internal/render"
)

// The controller, not Render, acts on these fields: they take live Secrets and live pods.
var actOutsideRender = []string{"AppServiceSpec.restartOnConfigChange", "AppServiceSpec.adopt"}

func TestTheManualSaysWhichFieldsRestartPods(t *testing.T) {
	documented := documentedRestarts(t)
	g := specgen.New(t)
	apps := make([]*pb.AppService, 200)
	for i := range apps {
		apps[i] = g.App()
	}
	for _, field := range specgen.AllFields() {
		name := specgen.FieldName(field)
		restarts, ok := documented[name]
		if !assert.True(t, ok, "docs/spec.md has no row for %s", name) || slices.Contains(actOutsideRender, name) {
			continue
		}
		tried, diff := findRestart(t, apps, field)
		assert.NotZero(t, tried, "no generated app has %s", name)
		if restarts {
			assert.NotEmpty(t, diff, "%s is said to restart pods, and did not in %d changes", name, tried)
		} else {
			assert.Empty(t, diff, "%s is said to restart no pods", name)
		}
	}
}

// documentedRestarts reads the last column of the reference, by Message.field.
func documentedRestarts(t *testing.T) map[string]bool {
	page, err := os.ReadFile("../../../docs/spec.md")
	require.NoError(t, err)
	restarts := map[string]bool{}
	var message string
	for line := range strings.Lines(string(page)) {
		if heading, ok := strings.CutPrefix(line, "## "); ok {
			message = strings.TrimSpace(heading)
		} else if strings.HasPrefix(line, "| `") {
			cells := strings.Split(strings.Trim(line, "| \n"), " | ")
			answer := cells[len(cells)-1]
			require.Regexp(t, `^(yes|no)\b`, answer, line)
			restarts[message+"."+strings.Trim(cells[0], "`")] = strings.HasPrefix(answer, "yes")
		}
	}
	return restarts
}

// findRestart removes and changes a field in app after app, until a pod template
// differs. It returns how many changes it tried, and that difference.
func findRestart(t *testing.T, apps []*pb.AppService, field protoreflect.FieldDescriptor) (tried int, diff string) {
	const enough = 60
	// Each app takes the value of the last one that had the field.
	var previous protoreflect.Message
	for _, app := range apps {
		holders := holdersOf(app, field)
		if len(holders) == 0 {
			continue
		}
		before := templateOf(t, app)
		require.NotNil(t, before, "%v", app)
		for _, donor := range []protoreflect.Message{nil, previous} {
			changed := proto.CloneOf(app)
			for _, holder := range holdersOf(changed, field) {
				if donor == nil {
					holder.Clear(field)
				} else {
					holder.Set(field, donor.Get(field))
				}
			}
			after := templateOf(t, changed)
			if after == nil || proto.Equal(app, changed) {
				continue
			}
			tried++
			if !equality.Semantic.DeepEqual(before, after) {
				return tried, cmp.Diff(before, after)
			}
		}
		if previous = holders[0]; tried >= enough {
			break
		}
	}
	return tried, ""
}

// holdersOf returns the messages in an app's spec that set a field.
func holdersOf(app *pb.AppService, field protoreflect.FieldDescriptor) (holders []protoreflect.Message) {
	specgen.Visit(app.GetSpec().ProtoReflect(), func(holder protoreflect.Message, set protoreflect.FieldDescriptor) {
		if set == field {
			holders = append(holders, holder)
		}
	})
	return holders
}

// templateOf returns nil if the app cannot be rendered, as when a route has lost its port.
func templateOf(t *testing.T, app *pb.AppService) *corev1.PodTemplateSpec {
	object, err := mirror.Convert(&pb.Intent{AppService: app, Namespace: "dev"})
	require.NoError(t, err)
	if len(app.GetSpec().GetStorage()) > 0 && app.GetSpec().GetRollout().GetStrategy() == "RollingUpdate" {
		return nil // The API refuses that.
	}
	// Running pods keep their options, unless the spec names others.
	options := render.PodOptions{Safe: true, ListenPort: 80, DrainSeconds: 5}
	if rollout := object.Spec.Rollout; rollout != nil {
		if rollout.ReadyWhen == "Started" {
			options.ListenPort = 0
		}
		options.DrainSeconds = ptr.Deref(rollout.DrainSeconds, options.DrainSeconds)
	}
	return podTemplate(object, options)
}
