package store

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

func ids(apps []*pb.AppService) (ids []string) {
	for _, app := range apps {
		ids = append(ids, names.ID(app.GetName()))
	}
	return ids
}

func TestFiltersMeanTheSameInSQLAndInMemory(t *testing.T) {
	t.Parallel()
	s := open(t, Config{})
	start := settle(t, s)
	for _, app := range []struct {
		id, image string
		labels    map[string]string
	}{
		{"a", "nginx:1.27", map[string]string{"team": "shop", "app.kubernetes.io/part-of": "x_y", "tier": "1"}},
		{"b", "ghcr.io/acme/nginx:2", map[string]string{"team": "pay", "app.kubernetes.io/part-of": "xzy"}},
		{"c", "redis", nil},
	} {
		put(t, s, dev(app.id), editing(func(next *pb.AppService) { next.Spec.Image, next.Labels = app.image, app.labels }))
	}
	settle(t, s)

	for filter, want := range map[string]string{
		``:                     "a b c",
		`labels.team = "shop"`: "a",
		`labels.team=shop`:     "a",
		`labels.team != shop`:  "b c",
		`labels.tier = 1`:      "a",
		`labels:team`:          "a b",
		`-labels.team:*`:       "c",
		`labels."app.kubernetes.io/part-of" = "x_y"`: "a",
		`image = "nginx:*"`:                          "a",
		`image:"nginx"`:                              "a b",
		`image = "%"`:                                "",
		`image = "' or 1=1 --"`:                      "",
		`state = PENDING image = redis`:              "c",
		`NOT (state = "PENDING")`:                    "",
		// OR binds tighter than AND.
		`image = redis AND labels.team = shop OR labels.team = pay`: "",
		`(image = redis AND state = PENDING) OR labels.team = pay`:  "b c",
	} {
		page, err := s.ListApps(t.Context(), Scope{}, filter, PageRequest{})
		require.NoError(t, err, filter)
		require.Equal(t, want, strings.Join(ids(page.Items), " "), "list: %s", filter)
		require.Equal(t, want, strings.Join(watch(t, s, Scope{}, filter, start).untilBookmark(), " "), "watch: %s", filter)
	}

	for _, filter := range []string{
		`colour = red`, `state = HAPPY`, `image > "a"`, `nginx`, `labels.team =`, `image = "\x00"`, `labels = a`, `f(a, b)`,
		strings.Repeat("(", 500) + "state = READY" + strings.Repeat(")", 500),
	} {
		_, err := s.ListApps(t.Context(), Scope{}, filter, PageRequest{})
		require.ErrorIs(t, err, ErrBadFilter, filter)
	}
}

func TestPagesSkipAndRepeatNothingWhileAppsAreAdded(t *testing.T) {
	t.Parallel()
	s := open(t, Config{})
	for _, name := range []names.App{dev("b"), dev("c"), dev("d"), {Environment: "prod", ID: "a"}} {
		put(t, s, name, addOne)
	}
	settle(t, s)
	first, err := s.ListApps(t.Context(), Scope{}, "", PageRequest{Size: 2})
	require.NoError(t, err)
	require.Equal(t, []string{"b", "c"}, ids(first.Items))

	put(t, s, dev("a"), addOne)
	settle(t, s)
	other := open(t, Config{URL: s.config.URL})
	second, err := other.ListApps(t.Context(), Scope{}, "", PageRequest{Size: 2, Token: first.NextToken})
	require.NoError(t, err)
	require.Equal(t, []string{"d", "a"}, ids(second.Items))
	require.Empty(t, second.NextToken)
	require.Equal(t, dev("a").String(), watch(t, s, Scope{}, "", second.Cursor).change().App.GetName())

	_, err = s.ListApps(t.Context(), Scope{}, "state = READY", PageRequest{Token: first.NextToken})
	require.ErrorIs(t, err, ErrBadPageToken)
	_, err = s.ListApps(t.Context(), Scope{Environment: "dev"}, "", PageRequest{Token: first.NextToken})
	require.ErrorIs(t, err, ErrBadPageToken)
}

func TestAPageOfLargeAppsIsCutShort(t *testing.T) {
	t.Parallel()
	s := open(t, Config{})
	for i := range 20 {
		put(t, s, dev(fmt.Sprint("app", i)), editing(func(app *pb.AppService) { app.Spec.Args = []string{strings.Repeat("x", 250<<10)} }))
	}
	page, err := s.ListApps(t.Context(), Scope{}, "", PageRequest{Size: 1000})
	require.NoError(t, err)
	require.Len(t, ids(page.Items), 9)
	require.NotEmpty(t, page.NextToken)
}
