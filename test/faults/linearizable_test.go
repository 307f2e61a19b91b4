package faults

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"
)

var appModel = porcupine.Model{
	Init: func() any { return model{} },
	Step: func(state, input, _ any) (bool, any) { return state.(model).step(input.(call)) },
	DescribeOperation: func(input, _ any) string {
		c := input.(call)
		return fmt.Sprintf("%+v: %s", c.request, cmp.Or(c.Reply.GetEtag(), c.Error, c.Refusal.String()))
	},
	DescribeState: func(state any) string { return fmt.Sprintf("%+v", state) },
}

func historyIsLinearizable(e *evidence) []violation {
	var found violations
	for app, operations := range operationsByApp(e) {
		switch porcupine.CheckOperationsTimeout(appModel, operations, patience) {
		case porcupine.Unknown:
			found.add(app, "Porcupine did not finish with its %d operations", len(operations))
		case porcupine.Illegal:
			_, info := porcupine.CheckOperationsVerbose(appModel, operations, patience)
			picture := filepath.Join(e.logDir, app+".html")
			if err := porcupine.VisualizePath(appModel, info, picture); err != nil {
				picture = err.Error()
			}
			found.add(app, "no order of its calls explains their answers: %s", picture)
		}
	}
	return found
}

// operationsByApp makes one operation of all the tries with one key, from the first
// until one was acknowledged. A refusal is not stored, so it stands alone.
//
// A write that was never acknowledged may take effect at any later time, or never.
// Trying both for hundreds of them would take for ever, so Berth's events say
// which. Wrong events cannot hide a violation: any order that is found is a valid one.
func operationsByApp(e *evidence) map[string][]porcupine.Operation {
	byApp := map[string][]porcupine.Operation{}
	origin := time.Now() // Differences use the monotonic clock.
	add := func(c call, start time.Time) {
		end := int64(c.End.Sub(origin))
		if c.unknown() {
			end = math.MaxInt64
		}
		byApp[c.App] = append(byApp[c.App], porcupine.Operation{ClientId: c.Client, Input: c, Call: int64(start.Sub(origin)), Return: end})
	}
	for _, c := range e.Calls {
		if !c.unknown() && (c.Verb == get || c.Reply == nil) {
			add(c, c.Start)
		}
	}
	effects := e.effects()
	for key, tries := range e.writes() {
		start := slices.MinFunc(tries, func(a, b call) int { return a.Start.Compare(b.Start) }).Start
		if c, ok := acknowledged(tries); ok {
			add(c, start)
		} else if i := slices.IndexFunc(tries, call.unknown); i >= 0 && len(effects[key]) > 0 {
			add(tries[i], start)
		}
	}
	return byApp
}
