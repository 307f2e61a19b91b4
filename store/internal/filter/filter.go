// Package filter evaluates AIP-160 filters. One on apps is both SQL for lists and
// a test in memory for watches, and each kind of node has the two side by side.
package filter

import (
	"regexp"
	"strings"
)

// Facts is what a filter can ask of an app. Each is also a column of app_services.
type Facts struct {
	Labels map[string]string
	Image  string
	State  string
}

// Filter is a parsed filter.
type Filter interface {
	// Match reports whether an app passes.
	Match(Facts) bool
	// SQL returns the same test as a condition that is never NULL. The caller's
	// text reaches it only through bind, which returns a placeholder.
	SQL(bind func(string) string) string
}

type everything struct{}

func (everything) Match(Facts) bool               { return true }
func (everything) SQL(func(string) string) string { return "true" }

type and struct{ left, right Filter }

func (f and) Match(facts Facts) bool { return f.left.Match(facts) && f.right.Match(facts) }
func (f and) SQL(bind func(string) string) string {
	return "(" + f.left.SQL(bind) + " and " + f.right.SQL(bind) + ")"
}

type or struct{ left, right Filter }

func (f or) Match(facts Facts) bool { return f.left.Match(facts) || f.right.Match(facts) }
func (f or) SQL(bind func(string) string) string {
	return "(" + f.left.SQL(bind) + " or " + f.right.SQL(bind) + ")"
}

type not struct{ inner Filter }

func (f not) Match(facts Facts) bool              { return !f.inner.Match(facts) }
func (f not) SQL(bind func(string) string) string { return "(not " + f.inner.SQL(bind) + ")" }

type stateIs string

func (f stateIs) Match(facts Facts) bool              { return facts.State == string(f) }
func (f stateIs) SQL(bind func(string) string) string { return "(state = " + bind(string(f)) + ")" }

type imageIs struct{ pattern }

func (f imageIs) Match(facts Facts) bool              { return f.regexp.MatchString(facts.Image) }
func (f imageIs) SQL(bind func(string) string) string { return "(image like " + bind(f.like) + ")" }

type labelIs struct {
	key string
	pattern
}

func (f labelIs) Match(facts Facts) bool {
	value, ok := facts.Labels[f.key]
	return ok && f.regexp.MatchString(value)
}

func (f labelIs) SQL(bind func(string) string) string {
	return "coalesce(labels ->> " + bind(f.key) + " like " + bind(f.like) + ", false)"
}

// pattern is text in which * stands for anything.
type pattern struct {
	regexp *regexp.Regexp
	like   string
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`, `*`, `%`)

func newPattern(text string) pattern {
	return pattern{
		regexp: regexp.MustCompile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(text), `\*`, `.*`) + `$`),
		like:   likeEscaper.Replace(text),
	}
}
