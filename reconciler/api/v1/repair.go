package v1

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// MaxRepairs is how many repairs a status keeps.
const MaxRepairs = 10

// Repair is a change made outside Berth that has been put back.
type Repair struct {
	// Tells this repair from all others.
	ID string `json:"id"`
	// When it was made.
	Time metav1.Time `json:"time"`
	// The object, such as Deployment/web.
	Object string `json:"object"`
	// The paths that were put back. None means that the object had been deleted.
	Fields []string `json:"fields,omitempty"`
}

// In reports whether a list has this repair.
func (r Repair) In(repairs []Repair) bool {
	return slices.ContainsFunc(repairs, func(other Repair) bool { return other.ID == r.ID })
}

// AddRepairs appends those that the status lacks, and drops the oldest beyond [MaxRepairs].
func (s *AppServiceStatus) AddRepairs(repairs ...Repair) {
	for _, repair := range repairs {
		if !repair.In(s.Repairs) {
			s.Repairs = append(s.Repairs, repair)
		}
	}
	s.Repairs = s.Repairs[max(0, len(s.Repairs)-MaxRepairs):]
}
