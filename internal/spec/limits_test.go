package spec_test

import (
	"bytes"
	"cmp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/spec/policy"
	"berth.dev/berth/internal/testkit"
)

// mostAllocated is what any one request may allocate in all, garbage included.
const mostAllocated = 150 << 20

// requireCheap fails work that allocates too much. Whatever takes long here allocates
// as it goes, so this bounds its time too, and does so on any machine.
func requireCheap(t *testing.T, work func()) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(mostAllocated))
}

// admitAll does all that a server does with an app before it stores it.
func admitAll(app *pb.AppService) error {
	if err := spec.Validate(app); err != nil {
		return err
	}
	spec.RedactApp(app)
	stored := proto.CloneOf(app)
	stored.Spec.Image += "-before"
	return cmp.Or(spec.Admit(stored, app, nil), policy.Check(nil, app, nil))
}

func admitJSON(body string) error {
	app := new(pb.AppService)
	if err := spec.ParseJSON([]byte(body), app); err != nil {
		return err
	}
	return admitAll(app)
}

// repeated joins items in which # stands for their number.
func repeated(item string, count int) string {
	items := make([]string, count)
	for i := range items {
		items[i] = strings.ReplaceAll(item, "#", strconv.Itoa(i+1))
	}
	return strings.Join(items, ",")
}

func TestALongListCostsLittleAndGetsFewViolations(t *testing.T) {
	for name, fields := range map[string]string{
		"too many to read":    `"env": [` + repeated(`{}`, 300_000) + `]`,
		"empty variables":     `"env": [` + repeated(`{}`, 24_000) + `]`,
		"unknown fields":      repeated(`"field#": 1`, 49_000),
		"wrong types":         `"args": [` + repeated(`1`, 49_000) + `]`,
		"repeated names":      `"env": [` + repeated(`{"name": "A"}`, 24_000) + `]`,
		"files inside others": `"files": [` + repeated(`{"path": "/#"}`, 24_000) + `]`,
		"routes times ports":  `"routes": [` + repeated(`{}`, 12_000) + `], "ports": [` + repeated(`{"containerPort": #}`, 12_000) + `]`,
		"many ports":          `"podPatch": {}, "ports": [` + repeated(`{"containerPort": #}`, 6000) + `]`,
	} {
		t.Run(name, func(t *testing.T) {
			body := `{"spec": {"image": "a", ` + fields + `}}`
			requireCheap(t, func() {
				faults := blamed(t, admitJSON(body))
				require.NotEmpty(t, faults)
				require.LessOrEqual(t, len(faults), 100)
			})
		})
	}
}

func TestACostlyQuantityIsRefusedWhereverItStands(t *testing.T) {
	const q = `"1e-999999999"`
	checkSpecs(t, map[string]string{
		`"resources": {"limits": {"cpu": ` + q + `}}`:                                                                 `spec.resources.limits["cpu"]`,
		`"resources": {"limits": {"hugepages-1e-999999999": 1}}`:                                                      `spec.resources.limits["hugepages-1e-999999999"]`,
		`"storage": [{"name": "a", "size": ` + q + `}]`:                                                               "spec.storage[0].size",
		`"volumes": [{"name": "a", "emptyDir": {"sizeLimit": ` + q + `}}]`:                                            "spec.volumes[0].emptyDir.sizeLimit",
		`"env": [{"name": "A", "valueFrom": {"resourceFieldRef": {"resource": "limits.cpu", "divisor": ` + q + `}}}]`: "spec.env[0].valueFrom.resourceFieldRef.divisor",
		`"podPatch": {"spec": {"containers": [{"resources": {"limits": {"cpu": ` + q + `}}}]}}`:                       "spec.podPatch.spec.containers[0].resources.limits.cpu",
		`"env": [{"name": "EPSILON", "value": ` + q + `}]`:                                                            "",
	})
}

func TestSizeIsCountedAsKubernetesStoresIt(t *testing.T) {
	admit := func(letter string, inFile, inAnnotation int) error {
		return spec.Admit(nil, &pb.AppService{
			Annotations: map[string]string{"a": strings.Repeat(letter, inAnnotation)},
			Spec:        &pb.AppServiceSpec{Image: "a", Files: []*pb.File{{Path: "/a", Content: new(strings.Repeat(letter, inFile))}}},
		}, nil)
	}
	require.NoError(t, admit("x", 261_000, 65_000))
	require.NoError(t, admit("<", 120_000, 0))
	require.ErrorIs(t, admit("<", 120_000, 65_000), spec.ErrTooLarge)
	require.ErrorIs(t, admit("\x01", 261_000, 0), spec.ErrTooLarge)
	require.ErrorContains(t, admit("x", 263_000, 0), "takes 263016 bytes, which is 872 over the limit of 256 KiB")
}

func FuzzAnyJSONIsCheapToRefuse(f *testing.F) {
	for _, item := range []string{`{}`, `[[[[[[[[]]]]]]]]`, `"\\"`, `{"name": "a#", "image": "a"}`, `{"resources": {"limits": {"a/#": "1e99"}}}`} {
		f.Add(`"sidecars"`, item, uint16(9000))
		f.Add(`"args"`, item, uint16(65000))
	}
	f.Fuzz(func(t *testing.T, field, item string, count uint16) {
		testkit.Watchdog(t)
		body := `{"spec": {"image": "a", ` + field + `: [` + repeated(item, min(int(count), spec.MaxRequestBytes/(5*len(item)+1))) + `]}}`
		requireCheap(t, func() { blamed(t, admitJSON(body)) })
	})
}

func FuzzAnyProtobufIsCheapToRefuse(f *testing.F) {
	for _, part := range []*pb.AppServiceSpec{
		{Env: []*pb.EnvVar{{}}},
		{Sidecars: []*pb.Container{{}}},
		{Jobs: []*pb.Job{{Schedule: "@every 1s"}}},
		{PodSecurityContext: &pb.PodSecurityContext{SupplementalGroups: []int32{-1, 0, 0}}},
		{Args: []string{""}},
	} {
		data, err := proto.Marshal(part)
		require.NoError(f, err)
		f.Add(data, uint32(20_000))
		f.Add(data, uint32(1<<20))
	}
	f.Fuzz(func(t *testing.T, part []byte, count uint32) {
		testkit.Watchdog(t)
		// Protobuf merges a message that is repeated, which makes its lists long.
		data := bytes.Repeat(part, min(int(count%(1<<21)), spec.MaxRequestBytes/(len(part)+1)))
		requireCheap(t, func() {
			app := &pb.AppService{Spec: new(pb.AppServiceSpec)}
			if blamed(t, spec.ParseProto(data, app.GetSpec(), spec.MaxValues)) == nil {
				blamed(t, admitAll(app))
			}
		})
	})
}
