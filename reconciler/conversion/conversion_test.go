package conversion_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"berth.dev/berth/reconciler/conversion"
)

func post(t *testing.T, body string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	conversion.Handler().ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/convert", strings.NewReader(body)))
	return response
}

func review(t *testing.T, object, version string) *apiextensionsv1.ConversionResponse {
	response := post(t, `{"request": {"uid": "call", "desiredAPIVersion": "berth.dev/`+version+`", "objects": [`+object+`]}}`)
	var review apiextensionsv1.ConversionReview
	require.NoError(t, json.Unmarshal(response.Body.Bytes(), &review))
	require.EqualValues(t, "call", review.Response.UID)
	return review.Response
}

func convert(t *testing.T, object, version string) string {
	response := review(t, object, version)
	require.Len(t, response.ConvertedObjects, 1, response.Result.Message)
	return string(response.ConvertedObjects[0].Raw)
}

func TestTheSmallFormShowsWhatItCanAndKeepsTheRest(t *testing.T) {
	for spec, shown := range map[string]string{
		`{"image": "a"}`:                                        `{"image": "a"}`,
		`{"image": "a", "replicas": 0}`:                         `{"image": "a"}`,
		`{"image": "a", "replicas": 1, "storage": [{}]}`:        `{"image": "a"}`,
		`{"image": "a", "replicas": 2, "args": ["<"]}`:          `{"image": "a", "replicas": 2}`,
		`{"image": "a", "autoscaling": {"maxReplicas": 3}}`:     `{"image": "a"}`,
		`{"image": "a", "ofALaterRelease": {"cpu": "1000m"}}`:   `{"image": "a"}`,
		`{"ports": [], "control": {}, "podPatch": {"a": null}}`: `{}`,
	} {
		full := `{"apiVersion": "berth.dev/v1", "kind": "AppService", "metadata": {"name": "web"}, "spec": ` + spec + `,
			"status": {"state": "READY", "children": [{"kind": "Service"}]}}`
		small := convert(t, full, "v1alpha1")
		var parts struct{ Spec json.RawMessage }
		require.NoError(t, json.Unmarshal([]byte(small), &parts))
		require.JSONEq(t, shown, string(parts.Spec))
		require.JSONEq(t, full, convert(t, small, "v1"))
	}
}

func TestWhatCannotBeConvertedIsRefusedWithAReason(t *testing.T) {
	require.Equal(t, http.StatusBadRequest, post(t, `{}`).Code)
	require.Equal(t, http.StatusBadRequest, post(t, `nonsense`).Code)
	require.Contains(t, review(t, `{"apiVersion": "berth.dev/v1"}`, "v2").Result.Message, `to "berth.dev/v2"`)
	require.Contains(t, review(t, `{"apiVersion": "berth.dev/v1", "spec": {"replicas": "two"}}`, "v1alpha1").Result.Message, "spec.replicas")
}
