package report

import (
	"math"
	"slices"
)

// Percentile returns the least sample that p percent of them do not exceed.
// There must be at least one.
func Percentile(samples []float64, p float64) float64 {
	rank := int(math.Ceil(p * float64(len(samples)) / 100))
	return slices.Sorted(slices.Values(samples))[max(rank, 1)-1]
}

// Spread sums up the repeats of one figure.
type Spread struct {
	Median  float64   `json:"median"`
	Min     float64   `json:"min"`
	Max     float64   `json:"max"`
	Samples []float64 `json:"samples"`
}

// Add takes in one more repeat.
func (s *Spread) Add(sample float64) {
	s.Samples = append(s.Samples, sample)
	sorted, n := slices.Sorted(slices.Values(s.Samples)), len(s.Samples)
	s.Min, s.Median, s.Max = sorted[0], (sorted[(n-1)/2]+sorted[n/2])/2, sorted[n-1]
}

func (s Spread) empty() bool { return len(s.Samples) == 0 }
