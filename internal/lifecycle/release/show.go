package release

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/spec"
)

// Sight is how much a caller gets of what a release does in one environment.
type Sight int

const (
	// Nothing is for an environment that the caller may not read.
	Nothing Sight = iota
	// Redacted is what a viewer gets of an app.
	Redacted
	// Whole is for deployers, and for approvers, who cannot approve what they cannot see.
	Whole
)

// Show returns a copy of a release as a caller sees it, with its summary. The
// summary is made from what is left, so it cannot name what the caller may not read.
func Show(r *pb.Release, sight func(environment string) Sight) *pb.Release {
	shown := proto.CloneOf(r)
	shown.Changes = slices.DeleteFunc(shown.Changes, func(c *pb.Change) bool { return sight(AppOf(c).Environment) == Nothing })
	shown.Reviews = slices.DeleteFunc(shown.Reviews, func(review *pb.Review) bool { return sight(review.GetEnvironment()) == Nothing })
	shown.Partial = len(shown.GetChanges()) < len(r.GetChanges())
	for _, c := range shown.GetChanges() {
		if c.GetPromote() != "" && sight(names.EnvironmentOf(c.GetPromote())) == Nothing {
			c.Promote, c.SourceRevision = "", 0
		}
		if sight(AppOf(c).Environment) == Redacted {
			redact(c)
		}
	}
	shown.Summary = summarize(shown)
	return shown
}

func redact(c *pb.Change) {
	RedactDiff(c)
	c.Patch, c.AppService = nil, spec.RedactApp(c.GetAppService())
	if c.Spec != nil {
		c.Spec = spec.RedactApp(&pb.AppService{Spec: c.GetSpec()}).GetSpec()
	}
	// A message can quote a value, and the spec to look for it in is not at hand.
	for _, problem := range c.GetProblems() {
		problem.Message, problem.Hint = "", ""
	}
}

// RedactDiff removes from a change's diff the values that viewers do not get.
func RedactDiff(c *pb.Change) {
	c.Redacted = true
	for _, difference := range c.GetDiff() {
		if difference.GetSensitive() {
			difference.Before, difference.After = "", ""
		}
	}
}

// CheckSize refuses a release or a plan that would leave too little room within the 4 MiB that a gRPC client takes.
func CheckSize(described proto.Message) error {
	if size := proto.Size(described); size > 3<<20 {
		return fmt.Errorf("%w: %w", spec.ErrTooLarge, spec.Invalid("changes", "take %d bytes with their diffs, and the limit is 3 MiB; split them into several releases", size))
	}
	return nil
}

// DropBodies removes from changes the specs and patches that they were sent with.
func DropBodies(changes []*pb.Change) {
	for _, c := range changes {
		c.Spec, c.Patch, c.AppService = nil, nil, nil
	}
}

func summarize(r *pb.Release) string {
	var sentences []string
	say := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	var troubled []string
	for _, c := range r.GetChanges() {
		if len(c.GetProblems()) > 0 {
			troubled = append(troubled, fmt.Sprintf("%s (%s)", shortName(c), c.GetProblems()[0].GetReason()))
		}
	}
	if troubled != nil {
		say("It went wrong at %s.", some(troubled, ", "))
	}
	deadline := r.GetDeadlineTime().AsTime().Format(time.RFC3339)
	switch r.GetState() {
	case pb.Release_AWAITING_APPROVAL:
		if r.GetRevision() > 1 {
			say("An app has changed since the release was made, so this is revision %d.", r.GetRevision())
		}
		for _, review := range r.GetReviews() {
			say("Environment %s has %d of %d approvals.", review.GetEnvironment(), len(review.GetApprovals()), review.GetRequiredApprovals())
		}
		say("It waits for approval until %s.", deadline)
	case pb.Release_ROLLING_OUT:
		if r.GetDeadlineTime() == nil {
			say("Wave %d waits for an earlier release.", r.GetWave())
		} else {
			say("Wave %d is rolling out, and has until %s to become ready.", r.GetWave(), deadline)
		}
	case pb.Release_SUCCEEDED:
		say("Every wave became ready.")
	case pb.Release_FAILED:
		say("The release failed.")
	case pb.Release_ROLLING_BACK:
		say("The release is being rolled back.")
	case pb.Release_ROLLED_BACK:
		say("The release was rolled back.")
	default:
		say("%s", strings.TrimSpace(fmt.Sprintf("It was %s by %s. %s", strings.ToLower(r.GetState().String()), r.GetStop().GetActor(), r.GetStop().GetMessage())))
	}
	var details []string
	for _, c := range r.GetChanges() {
		if c.GetSummary() != "" {
			details = append(details, shortName(c)+": "+c.GetSummary())
		}
	}
	if details != nil {
		say("%s", some(details, " "))
	}
	return strings.Join(sentences, " ")
}

func shortName(c *pb.Change) string { return AppOf(c).Environment + "/" + AppOf(c).ID }

// some joins the first few of a list.
func some(items []string, separator string) string {
	const most = 3
	if len(items) > most {
		return fmt.Sprintf("%s (and %d more)", strings.Join(items[:most], separator), len(items)-most)
	}
	return strings.Join(items, separator)
}

// podSecurity matches the refusals of Kubernetes' Pod Security, which quote only what viewers get.
var podSecurity = regexp.MustCompile(`^pods "[^"]*" is forbidden: violates PodSecurity `)

// WithholdQuotes drops the words of a cluster's own admission, which can quote a variable. Blanking
// only the values would not do: a viewer chooses much of the text, and would see which guess was blanked.
func WithholdQuotes(problems []*pb.Problem) {
	for _, problem := range problems {
		if MayQuote(problem) {
			problem.Message = "The cluster would refuse this. Its words can quote a variable, so only a deployer's plan has them."
		}
	}
}

// MayQuote reports whether a problem's message could hold a value that viewers do not get.
func MayQuote(problem *pb.Problem) bool {
	harmless := []reason.Reason{
		reason.MissingSecret, reason.MissingConfigMap, reason.MissingServiceAccount, reason.QuotaExceeded,
		reason.NameConflict, reason.RoutingUnavailable, reason.NamespaceNotServed, reason.ReconcilerOutdated,
	}
	_, isBerths := pb.Failure_Reason_value[problem.GetReason()]
	return !isBerths && !slices.Contains(harmless, problem.GetReason()) && !podSecurity.MatchString(problem.GetMessage())
}
