package report

import (
	"encoding/xml"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAPercentileIsOneOfTheSamples(t *testing.T) {
	var samples []float64
	for i := range 200 {
		samples = append(samples, float64(200-i))
	}
	for p, want := range map[float64]float64{0: 1, 50: 100, 99: 198, 100: 200} {
		require.Equal(t, want, Percentile(samples, p), "p%v", p)
	}
	require.Equal(t, 7.0, Percentile([]float64{7}, 99))
}

func TestRatiosAreTakenWithinARepeat(t *testing.T) {
	row := Row{Measure: "Writes", Against: "Postgres", Unit: "/s", Target: Target{AtLeast: 0.5}}
	row.Compare(1000, 4000)
	row.Compare(3000, 5000)
	require.Equal(t, []string{
		"Writes", "2,000 /s (1,000–3,000)", "Postgres", "4,500 /s (4,000–5,000)", "0.425× (0.250–0.600)", "≥ 0.5×", "**no**",
	}, row.cells())

	row.Compare(500, 1000)
	require.Equal(t, 0.5, row.Ratio.Median, "the ratio of the medians would be 0.25")
	require.True(t, *row.Met)
}

func TestALimitIsJudgedByTheWorstRepeat(t *testing.T) {
	row := Row{Measure: "Memory", Unit: "MB", Target: Target{AtMost: 300}}
	require.Equal(t, []string{"Memory", "no figure", "", "", "", "≤ 300 MB", ""}, row.cells())
	row.Observe(100)
	row.Observe(300)
	require.True(t, *row.Met)
	row.Observe(301)
	require.False(t, *row.Met)
}

func TestNumbersKeepThreeDigits(t *testing.T) {
	for x, want := range map[float64]string{0: "0", 0.04567: "0.0457", 4.2: "4.20", 123.4: "123", 999.7: "1,000", 1002003: "1,002,003"} {
		require.Equal(t, want, number(x))
	}
}

func TestThePlotPutsPointsOnItsAxes(t *testing.T) {
	points := []Point{{Clients: 1}, {Clients: 4}, {Clients: 16}}
	for i, rate := range []float64{0, 3000, 6000} {
		points[i].Rate.Add(rate)
	}
	var svg struct {
		Line struct {
			Points string `xml:"points,attr"`
		} `xml:"polyline"`
	}
	require.NoError(t, xml.Unmarshal([]byte(Plot([]Curve{{"a < b", points}})), &svg))
	require.Equal(t, "70.0,350.0 380.0,205.0 690.0,60.0 ", svg.Line.Points)
}
