package snapshot

// Canary is the role of the Deployment that tries new pods beside the stable ones.
const Canary Role = "canary"

// Answer is what Prometheus said to the query of one check.
type Answer struct {
	// Values has one for each series.
	Values []float64
	// Error says why there are none. Rejected means that asking again would not help.
	Error    string
	Rejected bool
}
