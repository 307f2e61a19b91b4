package upgrade

import (
	"net/http"
	"net/url"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
)

// answers reads everything that the API has to show.
func (s *site) answers() documents {
	const all, everyApp = "?pageSize=1000", "/v1/environments/-/appServices"
	firstPage := call[pb.ListAppServicesResponse](s, http.MethodGet, everyApp+"?pageSize=1", "")
	paths := []string{
		"/v1/clusters", "/v1/environments", "/v1/tokens", "/v1/environments/-/events" + all, everyApp + all,
		everyApp + "?pageSize=1&pageToken=" + url.QueryEscape(firstPage.GetNextPageToken()),
		everyApp + "?filter=" + url.QueryEscape(`labels.tier = "front"`),
		"/v1/environments/prod/webhooks", audit + "/deliveries",
	}
	for _, app := range call[pb.ListAppServicesResponse](s, http.MethodGet, everyApp+all, "").GetAppServices() {
		paths = append(paths, "/v1/"+app.GetName()+"/revisions")
	}
	answers := documents{}
	for _, path := range paths {
		answers[path] = s.answer(s.t, path)
		dropPassing(answers[path])
	}
	return answers
}

func (s *site) answer(t require.TestingT, path string) map[string]any {
	response := s.server.Call(http.MethodGet, path, "")
	require.Equal(t, http.StatusOK, response.Code, "%s: %s", path, response.Body)
	return decode[map[string]any](t, []byte(response.Body))
}

// dropPassing removes from a page what time changes, and what a release may reword.
func dropPassing(page map[string]any) {
	delete(page, "cursor")
	delete(page, "nextPageToken")
	for _, field := range page {
		items, _ := field.([]any)
		for _, item := range items {
			resource := item.(map[string]any)
			delete(resource, "lastUseTime")
			status, _ := resource["status"].(map[string]any)
			for _, key := range []string{"reportTime", "lastSeenTime", "reconcilerVersion", "kubernetesVersion", "conditions", "problems", "jobs"} {
				delete(status, key)
			}
		}
	}
}

// requireAnswers waits until the API says all that it once said. It may have more fields now.
func (s *site) requireAnswers(recorded documents, age time.Duration) {
	require.NotEmpty(s.t, recorded)
	for path, want := range recorded {
		testkit.Eventually(s.t, func(c *assert.CollectT) {
			if diff := cmp.Diff(want, asRecorded(want, s.answer(c, path), age)); diff != "" {
				c.Errorf("%s, -recorded +now:\n%s", path, diff)
			}
		})
	}
}

// asRecorded returns got without the fields that want lacks, and with the times
// that restoreDatabase moved put back.
func asRecorded(want, got any, age time.Duration) any {
	switch got := got.(type) {
	case map[string]any:
		fields, _ := want.(map[string]any)
		for key := range got {
			if field, known := fields[key]; known {
				got[key] = asRecorded(field, got[key], age)
			} else {
				delete(got, key)
			}
		}
	case []any:
		items, _ := want.([]any)
		for i := range min(len(got), len(items)) {
			got[i] = asRecorded(items[i], got[i], age)
		}
	case string:
		text, _ := want.(string)
		then, _ := time.Parse(time.RFC3339, text)
		if now, err := time.Parse(time.RFC3339, got); err == nil && now.Sub(then) == age {
			return want
		}
	}
	return got
}
