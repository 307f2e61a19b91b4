package manifest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFaults(t *testing.T) {
	const app = "name: web\nspec:\n  image: x\n"
	const resource = "apiVersion: berth.dev/v1\nkind: AppService\nspec: {image: x}\nmetadata:\n  name: web\n"
	for name, c := range map[string]struct{ text, want string }{
		"misspelt field":            {app + "  replcas: 2", `:4: spec.replcas: is not a known field; did you mean "replicas"?`},
		"wrong type":                {app + "  replicas: many", ":4: spec.replicas: must be a whole number"},
		"broken rule":               {app + "  ports:\n  - containerPort: 80\n  - name: b\n    container_port: 70000", ":7: spec.ports[1].containerPort: "},
		"missing field":             {"name: web\nspec:\n  replicas: 1", ":2: spec.image: "},
		"missing name":              {"spec: {image: x}", ":1: name: is required"},
		"bad label":                 {app + "labels:\n  a: b\n  x.io/c: no way", `:6: labels["x.io/c"]: `},
		"reserved label":            {app + "labels: {berth.dev/uid: a}", `:4: labels["berth.dev/uid"]: is set by Berth`},
		"control in an app":         {app + "  control: {}", ":4: spec.control: is not a known field"},
		"second document":           {app + "---\n" + app + "  x: 1", ":8: spec.x: "},
		"repeated key":              {app + "  image: y", `:4: spec: the key "image" is already on line 3`},
		"leading zero":              {app + "  replicas: 010", ":4: spec.replicas: 010 could be octal or decimal"},
		"custom tag":                {app + "  args: [!Ref a]", ":4: spec.args[0]: has the YAML tag !Ref"},
		"template":                  {app + "  args:\n  - {{ arg }}", ":5: spec.args[0]: has a key that is not text"},
		"bad merge":                 {app + "  <<: 1", ":4: spec: << takes an object"},
		"unknown anchor":            {app + "  args: &common []\n  command: *common\n  env: *commo", ":6: has an alias with no anchor"},
		"control character":         {app + "  args: [\x1b]", ":4: has a control character"},
		"first line":                {"name: a: b", ":1: is not valid YAML"},
		"tab":                       {"name: web\nspec:\n\timage: x", ":3: is indented with a tab"},
		"tab after a block":         {app + "  args:\n  - |\n    a\n    b\n\tenv: []", ":8: is indented with a tab"},
		"no-break space":            {"name:\u00a0web\nspec: {image: x}", ":1: has a no-break space"},
		"code fence":                {"```yaml\n" + app + "```", ":1: is a Markdown code fence"},
		"JSON open comment":         {`{"name": "a", "spec": {"image": "x"}}` + "\n/* {}", "is not valid JSON"},
		"Latin-1":                   {app + "  args: [gr\xfc\xdf]", ":4: is not UTF-8"},
		"unmarked UTF-16":           {"n\x00a\x00", ":1: is not UTF-8 text, nor UTF-16 with a byte order mark"},
		"YAML that starts as JSON":  {`{"name": web}`, `:1: is not valid JSON: invalid literal; if the file is YAML, begin it with a line "---"`},
		"line feed in a key":        {app + `  "a\nb": 1`, `:4: spec.a\u000ab: is not a known field`},
		"not an app":                {"hello", ":1: is not an app"},
		"nothing":                   {"# for later\n", "holds no apps"},
		"JSON field":                {"{\"name\": \"web\",\n\t\"spec\": {\n\t\t\"imge\": \"x\"}}", `:3: spec.imge: is not a known field; did you mean "image"?`},
		"JSON repeat":               {"{\"name\": \"a\",\n\"name\": \"b\"}", `:2: the key "name" is already on line 1`},
		"JSON comma":                {"{\"name\": \"a\"\n\"spec\": {}}", ":2: is not valid JSON"},
		"JSON cut short":            {"{\"name\": \"a\",\n\"spec\": {", ":2: is not valid JSON: unexpected EOF"},
		"other kind":                {"apiVersion: apps/v1\nkind: Deployment", `:2: kind: must be AppService, Environment or Cluster, not "Deployment"; berth import -f FILE`},
		"viewer's copy":             {app + "redacted: true", ":4: redacted: says that a viewer saved this app"},
		"environment with no kind":  {"name: qa\ncluster: eu", `:2: cluster: is a field of an environment; add "kind: Environment"`},
		"environment's policy":      {"name: environments/qa\ncluster: eu\npolicy:\n  minReplica: 2", `:4: policy.minReplica: is not a known field; did you mean "minReplicas"?`},
		"environment as a resource": {"apiVersion: berth.dev/v1\nkind: Environment\nmetadata: {name: qa}\nspec:\n  cluster: EU", ":5: spec.cluster: "},
		"resource metadata":         {resource + "  lables: {}", `:6: metadata.lables: is not a known field; did you mean "labels"?`},
		"resource label":            {resource + "  labels:\n    a: no way", `:7: metadata.labels["a"]: `},
		"oversized":                 {strings.Repeat("#", 32<<20+1), "is larger than 32 MiB"},
		"too many apps":             {strings.Repeat("- {}\n", maxDocuments+1), "holds more than 50000 resources"},
		"alias cycle":               {app + "  args: &a [*a]", "is too large or too deeply nested"},
		"merge cycle":               {app + "labels: &a {<<: *a}", "is too large or too deeply nested"},
		"alias bomb":                {app + "  args:\n" + bomb("[%s]"), "is too large or too deeply nested"},
		"merge bomb":                {app + "  args:\n" + bomb("{<<: [%s]}"), "is too large or too deeply nested"},
	} {
		t.Run(name, func(t *testing.T) {
			_, faults := read(c.text)
			require.Len(t, faults, 1)
			assert.Contains(t, faults.Error(), c.want)
		})
	}
}

// bomb returns list items that each hold the one before ten times.
func bomb(shape string) string {
	items := []string{"  - &a0 {}"}
	for i := range 12 {
		items = append(items, fmt.Sprintf("  - &a%d "+shape, i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 10)))
	}
	return strings.Join(items, "\n")
}
