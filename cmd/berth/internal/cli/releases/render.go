package releases

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
)

// line is one line of a plan. Its mark is that of a diff: + for what comes, - for what goes, ! for a warning.
type line struct {
	mark byte
	text string
}

func (l line) String() string { return strings.TrimRight(string(l.mark)+" "+l.text, " ") }

var styles = map[byte]output.Style{'+': output.Green, '-': output.Red, '!': output.Yellow}

func show(p *output.Printer, lines []line) {
	for _, l := range lines {
		p.Styledf(styles[l.mark], "%s", l)
	}
}

func inWaves(changes []*pb.Change) []*pb.Change {
	return slices.SortedStableFunc(slices.Values(changes), func(a, b *pb.Change) int { return cmp.Compare(a.GetWave(), b.GetWave()) })
}

// changeLines describes changes wave by wave. withState adds how far each has come.
func changeLines(changes []*pb.Change, withState bool) (lines []line) {
	changes = inWaves(changes)
	hasWaves := len(changes) > 0 && changes[0].GetWave() != changes[len(changes)-1].GetWave()
	for n, c := range changes {
		if hasWaves && (n == 0 || c.GetWave() != changes[n-1].GetWave()) {
			lines = append(lines, line{'#', fmt.Sprint("Wave ", c.GetWave())})
		}
		lines = append(lines, heading(c))
		if news := progress(c); withState && news != "" {
			lines = append(lines, line{' ', "  It " + news})
		}
		for _, d := range c.GetDiff() {
			lines = append(lines, differenceLines(d)...)
		}
		lines = append(append(lines, warnings(c)...), line{' ', ""})
	}
	return lines
}

func heading(c *pb.Change) line {
	name := view.ShortName(c.GetApp())
	switch c.GetAction() {
	case pb.Change_CREATE:
		return line{'+', name + ": create"}
	case pb.Change_DELETE:
		return line{'-', name + ": delete" + map[bool]string{true: ", with its storage"}[c.GetDelete().GetDeleteStorage()] +
			map[bool]string{true: ", and leave its objects running"}[c.GetDelete().GetOrphan()]}
	case pb.Change_NONE:
		return line{'=', name + ": no change"}
	case pb.Change_ACTION_UNSPECIFIED:
		return line{'!', name + ": refused"}
	}
	what := "update"
	switch {
	case c.GetPromote() != "":
		what = fmt.Sprintf("promote from %s revision %d", view.ShortName(c.GetPromote()), c.GetSourceRevision())
	case c.GetRestart():
		what = "restart"
	case c.GetRollback():
		what = "roll back"
	}
	if c.GetRestartsPods() {
		return line{'~', name + ": " + what + " (restarts pods)"}
	}
	return line{'~', name + ": " + what + " (in place)"}
}

func differenceLines(d *pb.Difference) (lines []line) {
	if d.GetBefore() == "" && d.GetAfter() == "" {
		return []line{{'~', "    " + d.GetPath() + ": (hidden from viewers)"}}
	}
	for _, side := range []line{{'-', d.GetBefore()}, {'+', d.GetAfter()}} {
		var text string
		switch isText := json.Unmarshal([]byte(side.text), &text) == nil; {
		case side.text == "":
		case isText && strings.Contains(text, "\n"):
			lines = append(lines, line{side.mark, "    " + d.GetPath() + ":"})
			for _, each := range output.Indented("      | ", text) {
				lines = append(lines, line{side.mark, each})
			}
		default:
			lines = append(lines, line{side.mark, "    " + d.GetPath() + ": " + side.text})
		}
	}
	return lines
}

func warnings(c *pb.Change) (lines []line) {
	for _, warning := range []struct {
		applies bool
		text    string
	}{
		{c.GetRunsMigration(), "Its migration (preDeploy) runs first."},
		{c.GetCrossesMigration(), "It goes back to before a migration, which is not undone."},
		{c.GetTagOnly(), "It pulls an image by its tag alone, which can move after a review."},
		{c.GetUnchecked(), "The cluster has not checked it. " + c.GetSummary()},
	} {
		if warning.applies {
			lines = append(lines, line{'!', "    " + warning.text})
		}
	}
	for _, text := range view.Problems(c.GetProblems()) {
		lines = append(lines, line{'!', "  " + text})
	}
	return lines
}

func count(changes []*pb.Change, counts func(*pb.Change) bool) (n int) {
	for _, c := range changes {
		if counts(c) {
			n++
		}
	}
	return n
}

func isRefused(c *pb.Change) bool { return len(c.GetProblems()) > 0 }

// tally sums some changes up in sentences that hold nothing but numbers and Berth's own words.
func tally(changes []*pb.Change) string {
	with := func(action pb.Change_Action) int {
		return count(changes, func(c *pb.Change) bool { return c.GetAction() == action })
	}
	text := fmt.Sprintf("Plan: %d to create, %d to update, %d to delete, %d unchanged.",
		with(pb.Change_CREATE), with(pb.Change_UPDATE), with(pb.Change_DELETE), with(pb.Change_NONE))
	for _, part := range []struct {
		title  string
		counts func(*pb.Change) bool
	}{
		{"Restarts", (*pb.Change).GetRestartsPods},
		{"Migrations", (*pb.Change).GetRunsMigration},
		{"Unchecked", (*pb.Change).GetUnchecked},
		{"Refused", isRefused},
	} {
		if n := count(changes, part.counts); n > 0 {
			text += fmt.Sprintf(" %s: %d.", part.title, n)
		}
	}
	return text
}

func approvalsNeeded(reviews []*pb.Review) (text string) {
	for _, review := range reviews {
		noun := "approvals"
		if review.GetRequiredApprovals() == 1 {
			noun = "approval"
		}
		text += fmt.Sprintf(" Environment %s needs %d %s.", review.GetEnvironment(), review.GetRequiredApprovals(), noun)
	}
	return text
}

// describe prints a release for whoever reviews or follows it.
func describe(p *output.Printer, r *pb.Release) {
	var approvals []string
	for _, review := range r.GetReviews() {
		approvals = append(approvals, fmt.Sprintf("%s has %d of %d", review.GetEnvironment(), len(review.GetApprovals()), review.GetRequiredApprovals()))
		for _, given := range review.GetApprovals() {
			approvals = append(approvals, "  "+decided(given))
		}
	}
	p.Fields(
		output.Titled("Name", view.ID(r)),
		output.Titled("State", r.GetState().String(), r.GetSummary()),
		output.Titled("Message", r.GetMessage()),
		output.Titled("Author", r.GetAuthor()+", "+view.Relative(r.GetCreateTime())),
		output.Titled("Revision", fmt.Sprint(r.GetRevision())),
		output.Titled("On failure", r.GetOnFailure().String()),
		output.Titled("Approvals", approvals...),
		output.Titled("Stopped by", decided(r.GetStop())),
		output.Titled("Link", r.GetConsoleUrl()),
	)
	p.Notef("")
	show(p, changeLines(r.GetChanges(), true))
	if r.GetPartial() {
		p.Notef("It also changes environments that you may not read.")
	}
}

func decided(d *pb.Decision) string {
	if d == nil {
		return ""
	}
	return strings.TrimSuffix(fmt.Sprintf("%s, %s: %s", d.GetActor(), view.Relative(d.GetTime()), d.GetMessage()), ": ")
}
