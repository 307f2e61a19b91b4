package manifest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"google.golang.org/protobuf/encoding/protojson"
)

func read(text string) ([]Document, Faults) { return Read([]string{"-"}, strings.NewReader(text)) }

func mustRead(t *testing.T, text string) []Document {
	t.Helper()
	documents, faults := read(text)
	require.Empty(t, faults)
	return documents
}

func testdata(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return string(content)
}

func namesOf(documents []Document) (names []string) {
	for _, document := range documents {
		names = append(names, document.Name)
	}
	return names
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const want = `{"labels": {"team": "shop", "version": "1.10"}, "spec": {
		"image": "nginx:1.27", "replicas": 3, "args": ["--port", "8080"],
		"env": [{"name": "GREETING", "value": "grüß dich"}, {"name": "URL", "value": "https://example.com/a"}],
		"ports": [{"name": "http", "containerPort": 8080, "expose": false}],
		"resources": {"requests": {"cpu": 0.5, "memory": "64Mi"}},
		"readinessProbe": {"httpGet": {"port": 8080}}}}`
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) func(string) string {
		return func(text string) string {
			encoded, _ := unicode.UTF16(order, mark).NewEncoder().String(crlf(text))
			return encoded
		}
	}
	ways := map[string]func(string) string{
		"clean":            func(text string) string { return text },
		"byte order mark":  func(text string) string { return "\ufeff" + text },
		"CRLF":             crlf,
		"PowerShell":       utf16(unicode.LittleEndian, unicode.UseBOM),
		"big-endian":       utf16(unicode.BigEndian, unicode.UseBOM),
		"no last line end": strings.TrimSpace,
		"snake_case":       strings.NewReplacer("containerPort", "container_port").Replace,
	}
	for _, file := range []string{"web.yaml", "web.json", "resource.yaml"} {
		for way, save := range ways {
			t.Run(file+"/"+way, func(t *testing.T) {
				documents := mustRead(t, save(testdata(t, file)))
				require.Equal(t, []string{"web"}, namesOf(documents))
				assert.JSONEq(t, want, protojson.Format(documents[0].App()))
			})
		}
	}
}

func TestSeveralApps(t *testing.T) {
	const a, b = `{"name": "a", "spec": {"image": "x"}}`, `{"name": "b", "spec": {"image": "x"}}`
	for name, text := range map[string]string{
		"documents":     "---\n# none\n---\n" + a + "\n---\n" + b + "\n---\nnull\n...\n",
		"JSON between":  a + "\n---\n" + b,
		"YAML array":    "- " + a + "\n- " + b,
		"JSON array":    "[\n\t" + a + ",\n\t" + b + "\n]",
		"JSON lines":    a + "\n" + b + "\n",
		"JSON comments": "// two\n[" + a + ", /* and */ " + b + ",]",
		"kubectl list":  "apiVersion: v1\nkind: List\nitems: [" + a + ", " + b + "]",
		"API list":      `{"appServices": [` + a + "," + b + `], "cursor": "c"}`,
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, []string{"a", "b"}, namesOf(mustRead(t, text))) })
	}
}

func TestKinds(t *testing.T) {
	documents := mustRead(t, `
- {name: clusters/eu, etag: x, status: {connected: true}}
- {kind: Cluster, name: eu}
- {name: environments/qa, cluster: eu, policy: {frozen: yes}}
- {kind: Environment, name: qa, cluster: eu, policy: {frozen: true}}
- {apiVersion: berth.dev/v1, kind: Environment, metadata: {name: qa}, spec: {cluster: eu, policy: {frozen: true}}}
- {kind: AppService, name: web, spec: {image: x}}
`)
	want := map[Kind]string{Cluster: `{}`, Environment: `{"cluster": "eu", "policy": {"frozen": true}}`, AppService: `{"spec": {"image": "x"}}`}
	for i, kind := range []Kind{Cluster, Cluster, Environment, Environment, Environment, AppService} {
		assert.Equal(t, kind, documents[i].Kind)
		assert.JSONEq(t, want[kind], protojson.Format(documents[i].Resource))
	}
}

func TestFolder(t *testing.T) {
	folder := t.TempDir()
	_, faults := Read([]string{folder, filepath.Join(folder, "missing.yaml")}, nil)
	require.Len(t, faults, 2)

	for file, text := range map[string]string{
		"b.YML":      "{name: b, spec: {image: x}}",
		"a.json":     `{"name": "a", "spec": {"image": "x"}}`,
		"empty.yaml": "# for later\n",
		"._a.json":   "\x00\x05",
		"README.md":  "# Apps",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, file), []byte(text), 0o600))
	}
	documents, faults := Read([]string{folder}, nil)
	require.Empty(t, faults)
	assert.Equal(t, []string{"a", "b"}, namesOf(documents))
}
