package report

// Row is one measure. With a baseline its target is about the ratio to that,
// and otherwise about Berth's own figure.
type Row struct {
	ID      string `json:"id"`
	Measure string `json:"measure"`
	Against string `json:"against,omitempty"`
	Unit    string `json:"unit"`
	Target  Target `json:"target,omitzero"`

	Berth    Spread `json:"berth,omitzero"`
	Baseline Spread `json:"baseline,omitzero"`
	Ratio    Spread `json:"ratio,omitzero"`
	// Met is nil without a target or without a figure.
	Met *bool `json:"met,omitempty"`
}

// Target is a bound. At most one field is set.
type Target struct {
	AtLeast float64 `json:"atLeast,omitempty"`
	AtMost  float64 `json:"atMost,omitempty"`
}

// Compare adds a repeat of both sides. Ratios are taken within a repeat, whose
// two sides met the same noise.
func (r *Row) Compare(berth, baseline float64) {
	r.Berth.Add(berth)
	r.Baseline.Add(baseline)
	r.Ratio.Add(berth / baseline)
	r.judge(r.Ratio.Median)
}

// Observe adds a repeat of a figure with no baseline. A limit holds only if the
// worst repeat keeps it.
func (r *Row) Observe(berth float64) {
	if r.Berth.Add(berth); r.Target.AtLeast != 0 {
		r.judge(r.Berth.Min)
	} else {
		r.judge(r.Berth.Max)
	}
}

func (r *Row) judge(figure float64) {
	switch {
	case r.Target.AtLeast != 0:
		r.Met = new(figure >= r.Target.AtLeast)
	case r.Target.AtMost != 0:
		r.Met = new(figure <= r.Target.AtMost)
	}
}
