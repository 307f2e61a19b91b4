// Package report turns the benchmark's samples into a table, JSON and a plot.
package report

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"
)

// Report is the outcome of one run.
type Report struct {
	// Scale names the sizes. Only "full" has those that the targets were set for.
	Scale    string    `json:"scale"`
	Profiled bool      `json:"profiled"`
	Start    time.Time `json:"start"`
	Seconds  float64   `json:"seconds"`
	Machine  Machine   `json:"machine"`
	Rows     []*Row    `json:"rows"`
	Curves   []Curve   `json:"throughput,omitempty"`
}

// Curve is one side's writes a second, by rising number of clients.
type Curve struct {
	Name   string  `json:"name"`
	Points []Point `json:"points"`
}

// Point is a curve at one number of clients.
type Point struct {
	Clients int    `json:"clients"`
	Rate    Spread `json:"rate"`
}

// Save writes results.json, results.md and, if there are curves, throughput.svg.
func (r *Report) Save(dir string) error {
	data, err := json.MarshalIndent(r, "", "  ")
	if err := errors.Join(err, os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	plot := filepath.Join(dir, "throughput.svg")
	if len(r.Curves) > 0 {
		err = os.WriteFile(plot, []byte(Plot(r.Curves)), 0o644)
	} else {
		err = os.RemoveAll(plot) // An earlier run's would pass for this one's.
	}
	return errors.Join(err,
		os.WriteFile(filepath.Join(dir, "results.json"), append(data, '\n'), 0o644),
		os.WriteFile(filepath.Join(dir, "results.md"), []byte(r.Markdown()), 0o644))
}
