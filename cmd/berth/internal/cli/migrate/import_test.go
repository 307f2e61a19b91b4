package migrate_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"berth.dev/berth/cmd/berth/internal/cli"
	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/manifest"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const plain = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels:
    app: web
spec:
  replicas: 2
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
        - name: web
          image: web:1
          args: ["1.10", "yes"]
          ports:
            - containerPort: 80
          readinessProbe:
            httpGet: {port: 80}
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  type: NodePort
  selector:
    app: web
  ports:
    - port: 80
`

type outcome struct {
	code           exit.Code
	stdout, stderr string
}

func berthImport(t *testing.T, stdin string, args ...string) outcome {
	var stdout, stderr strings.Builder
	args = append([]string{"import", "--config", filepath.Join(t.TempDir(), "none")}, args...)
	code := cli.Run(t.Context(), args, cli.Streams{In: strings.NewReader(stdin), Out: &stdout, Err: &stderr})
	return outcome{code, stdout.String(), stderr.String()}
}

func TestAFolderImportsAsTheGoldenFileSays(t *testing.T) {
	golden, err := filepath.Abs("testdata/shop.golden")
	require.NoError(t, err)
	t.Chdir("../../importer/testdata")
	got := berthImport(t, "", "-f", ".")
	if *update {
		require.NoError(t, os.WriteFile(golden, []byte(got.stderr+got.stdout), 0o600))
	}
	want, err := os.ReadFile(golden)
	require.NoError(t, err)
	require.Equal(t, string(want), got.stderr+got.stdout)

	asJSON := berthImport(t, "", "-f", ".", "-o", "json").stdout
	require.NoError(t, json.Unmarshal([]byte(asJSON), new([]json.RawMessage)))
	for _, printed := range []string{got.stdout, asJSON} {
		documents, faults := manifest.Read([]string{"-"}, strings.NewReader(printed))
		require.Empty(t, faults)
		require.Len(t, documents, 3)
	}
}

func TestManifestsReadAlikeHoweverTheyWereSaved(t *testing.T) {
	var objects []string
	for document := range strings.SplitSeq(plain, "---\n") {
		object, err := yaml.YAMLToJSON([]byte(document))
		require.NoError(t, err)
		objects = append(objects, string(object))
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	require.NoError(t, err)
	live, err := os.ReadFile("testdata/live.yaml")
	require.NoError(t, err)
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(plain) }

	want := berthImport(t, plain, "-f", "-", "--strict")
	require.Equal(t, exit.Success, want.code, want.stderr)
	for name, text := range map[string]string{
		"BOM and CRLF": "\ufeff" + edit("\n", "\r\n"),
		"UTF-16":       utf16,
		"comments":     "---\n# Source: empty.yaml\n---\n" + edit("\n", " # note\n"),
		"anchors": edit("\n  labels:\n", "\n  labels: &own\n", "matchLabels:\n      app: web", "matchLabels: *own",
			"labels:\n        app: web", "labels: {<<: *own}"),
		"null blocks":    edit("\n  name: web\n", "\n  name: web\n  annotations:\n", "image: web:1", "image: web:1\n          env:\n          resources: {limits: ~}"),
		"no quotes":      edit(`"`, ""),
		"a repeated key": edit("  replicas: 2\n", "  replicas: 2\n  replicas: 2\n"),
		"JSON":           strings.Join(objects, "\n"),
		"nested lists":   `{"kind": "List", "items": [{"kind": "List", "items": null}, ` + strings.Join(objects, ",") + `]}`,
		"the API's list": `{"apiVersion": "v1", "kind": "ServiceList", "items": [` +
			strings.Replace(objects[1], `"apiVersion":"v1","kind":"Service",`, "", 1) + `]}` + objects[0],
		"kubectl get": string(live),
	} {
		require.Equal(t, want, berthImport(t, text, "-f", "-", "--strict"), name)
	}
}

func TestBadInputIsRefusedWithItsLine(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := range 9 {
		next, alias := "a"+string(rune('1'+i)), "*a"+string(rune('0'+i))+", "
		bomb += next + ": &" + next + " [" + strings.Repeat(alias, 20) + "]\n"
	}
	edit := func(before, after string) string { return strings.Replace(plain, before, after, 1) }
	for text, want := range map[string]string{
		edit("  replicas: 2", "\treplicas: 2"):                                    "<stdin>:8: is indented with a tab",
		edit("replicas: 2", "replicas: two"):                                      "<stdin>:8: Deployment web: spec.replicas: must be a whole number",
		edit("replicas: 2", "replicas: -1"):                                       "<stdin>:8: Deployment web: spec.replicas: ",
		edit("web:1", "{{ .Values.image }}"):                                      "<stdin>:19: has a key that is not text; fill in any {{ template }}",
		edit("web:1", "${IMAGE}"):                                                 "<stdin>:19: Deployment web: spec.template.spec.containers[0].image: ",
		edit("- containerPort", "  containerPort"):                                "<stdin>:21: Deployment web: spec.template.spec.containers[0].ports: must be a list",
		edit("containerPort: 80", "containerPort: 0"):                             "<stdin>:22: Deployment web: spec.template.spec.containers[0].ports[0].containerPort: ",
		edit("      app: web\n", "      app: other\n"):                            "<stdin>:9: Deployment web: spec.selector: does not match",
		edit("kind: Service", "kind: service"):                                    "<stdin>:26: service web: kind: must be spelt Service",
		edit("name: web", "name: Web"):                                            "<stdin>:4: Deployment Web: metadata.name: must be",
		edit("kind: Service\n", ""):                                               "<stdin>:26: web: needs both apiVersion and kind",
		edit("args:", "resources: {limits: {cpu: 1e999999999}}\n          args:"): "<stdin>:20: ",
		plain + "---\n" + bomb:                                                    "<stdin>:37: is too large or too deeply nested",
		"&self {kind: List, items: [*self]}":                                      "is too large or too deeply nested",
		strings.Repeat("#", 33<<20):                                               "<stdin>: is larger than 32 MiB",
		"":                                                                        "no Deployment to import",
	} {
		got := berthImport(t, text, "-f", "-")
		require.Contains(t, got.stderr, want)
		require.Equal(t, exit.Usage, got.code, want)
		require.Empty(t, got.stdout, want)
	}
}

func TestASecretsDataIsNeverPrinted(t *testing.T) {
	const secret = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: keys}\nstringData:\n  key: "
	for _, value := range []string{"hunter2", "*hunter2", "!hunter2", `"hunter2`, "{hunter2", "{{hunter2}}", "{hunter2: a, hunter2: b}", "a: hunter2"} {
		got := berthImport(t, plain+secret+value+"\n", "-f", "-")
		require.Regexp(t, `<stdin>:\d+: `, got.stderr, value)
		require.NotContains(t, got.stdout+got.stderr, "hunter2")
	}
}

func TestStrictFailsOnWhatIsNotCarried(t *testing.T) {
	for addition, want := range map[string]exit.Code{
		"      hostname: web\n---\n": exit.Success,
		"      hostnme: web\n---\n":  exit.Usage,
		"  paused: true\n---\n":      exit.Usage,
		"---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n---\n": exit.Usage,
	} {
		text := strings.Replace(plain, "---\n", addition, 1)
		require.Equal(t, exit.Success, berthImport(t, text, "-f", "-").code, addition)
		got := berthImport(t, text, "-f", "-", "--strict")
		require.Equal(t, want, got.code, addition)
		require.Equal(t, want == exit.Success, got.stdout != "", addition)
	}
}
