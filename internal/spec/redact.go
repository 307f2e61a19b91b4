package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/reason"
)

// RedactApp returns a copy of an app as a viewer sees it. Nil stays nil.
func RedactApp(app *pb.AppService) *pb.AppService {
	if app = proto.CloneOf(app); app != nil {
		blankQuotesOfRuns(app.GetStatus())
		redact(app, app.GetRollback())
		app.Redacted = true
	}
	return app
}

// blankQuotesOfRuns blanks the cluster's own words about a job's run, which follow a colon.
// The run may have had an earlier spec, whose values cannot be looked for.
func blankQuotesOfRuns(status *pb.AppServiceStatus) {
	blank := func(message *string) {
		if before, _, quotes := strings.Cut(*message, ": "); quotes {
			*message = before + ": [redacted]"
		}
	}
	for _, job := range status.GetJobs() {
		blank(&job.Message)
	}
	for _, problem := range status.GetProblems() {
		if problem.GetReason() == reason.JobFailed {
			blank(&problem.Message)
		}
	}
}

// RedactRevision returns a copy of a revision as a viewer sees it.
func RedactRevision(revision *pb.Revision) *pb.Revision {
	revision = proto.CloneOf(revision)
	redact(revision, revision.GetRollback())
	revision.Redacted = true
	return revision
}

// RedactTask takes from a task what a viewer may not see. Its problems may quote
// the values of its revision, which is not at hand, so they lose their messages.
func RedactTask(task *pb.Task) {
	redact(task, nil)
	for _, problem := range task.GetProblems() {
		problem.Message = ""
	}
	task.Redacted = true
}

// Scrubber returns a function that blanks, in any text, the values that viewers may not see of some specs.
func Scrubber(specs ...*pb.AppServiceSpec) func(text string) string {
	var r redaction
	for _, spec := range specs {
		r.walk(proto.Clone(spec).ProtoReflect())
	}
	secrets := secretsIn(r.hidden)
	return func(text string) string { return scrub(text, secrets) }
}

// redact does to each field what its option "viewers" says.
func redact(resource proto.Message, rollback *pb.Rollback) {
	// These are about a spec that is not at hand, whose values cannot be looked for.
	for _, problem := range rollback.GetProblems() {
		problem.Message = fmt.Sprintf("See revision %d.", rollback.GetUndoneGeneration())
	}
	var r redaction
	r.walk(resource.ProtoReflect())
	if len(r.quoting) == 0 {
		return
	}
	secrets := secretsIn(r.hidden)
	for _, at := range r.quoting {
		at.message.Set(at.field, protoreflect.ValueOfString(scrub(at.message.Get(at.field).String(), secrets)))
	}
}

// redaction collects the text that a walk has removed, and the fields that may quote it.
type redaction struct {
	hidden  []string
	quoting []fieldOf
}

type fieldOf struct {
	message protoreflect.Message
	field   protoreflect.FieldDescriptor
}

func (r *redaction) walk(message protoreflect.Message) {
	message.SetUnknown(nil) // A newer server wrote them, and only it knows who may see them.
	for field, value := range message.Range {
		switch {
		case hasFields(field) && field.IsList():
			for i := range value.List().Len() {
				r.walk(value.List().Get(i).Message())
			}
		case hasFields(field):
			r.walk(value.Message())
		case visibilityOf(field) == pb.Visibility_SCRUBBED:
			r.quoting = append(r.quoting, fieldOf{message, field})
		case visibilityOf(field) != pb.Visibility_SHOWN:
			if field.Name() != "log_tail" { // Its words are ordinary ones, which messages need.
				r.keep(value)
			}
			message.Clear(field)
		}
	}
}

// keep remembers all the text in a hidden value.
func (r *redaction) keep(value protoreflect.Value) {
	switch value := value.Interface().(type) {
	case string:
		r.hidden = append(r.hidden, value)
	case protoreflect.List:
		for i := range value.Len() {
			r.keep(value.Get(i))
		}
	case protoreflect.Map:
		for _, entry := range value.Range {
			r.keep(entry)
		}
	case protoreflect.Message:
		for _, inner := range value.Range {
			r.keep(inner)
		}
	}
}

// visibilityOf shows a field with no option only if it cannot hold free text.
// A Value is always a port or a quantity.
func visibilityOf(field protoreflect.FieldDescriptor) pb.Visibility {
	holdsText := field.Kind() == protoreflect.StringKind || field.Kind() == protoreflect.BytesKind ||
		field.Message() != nil && field.Message().Name() == "Struct" ||
		field.IsMap() && (field.MapValue().Message() == nil || field.MapValue().Message().Name() != "Value")
	if !holdsText {
		return pb.Visibility_SHOWN
	}
	visibility, _ := proto.GetExtension(field.Options(), pb.E_Viewers).(pb.Visibility)
	return visibility
}

// Text of longSecret characters is blanked wherever it occurs. Shorter text is blanked
// only as a word, and ports and switches not at all, or little of a message would be left.
const shortSecret, longSecret = 4, 8

// secretsIn returns what to blank, longest first, so that no rest of a secret that
// holds another is left. A program may print just the password of --password=x or of a URL.
func secretsIn(values []string) (secrets []string) {
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`=:@'",;&`, r) }
	for _, value := range values {
		for line := range strings.SplitSeq(value, "\n") {
			_, notNumber := strconv.ParseUint(line, 10, 16)
			if _, notSwitch := strconv.ParseBool(line); len(line) >= shortSecret && notNumber != nil && notSwitch != nil {
				secrets = append(secrets, line)
			}
			for part := range strings.FieldsFuncSeq(line, isSeparator) {
				if len(part) >= longSecret {
					secrets = append(secrets, part)
				}
			}
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) })
	return slices.Compact(secrets)
}

func scrub(text string, secrets []string) string {
	// All are replaced in one pass, or a secret that is part of "[redacted]" would make the text grow.
	var pairs []string
	for _, secret := range secrets {
		if strings.Contains(text, secret) && (len(secret) >= longSecret || hasWord(text, secret)) {
			pairs = append(pairs, secret, "[redacted]")
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

func hasWord(text, word string) bool {
	isLetter := func(i int) bool { return i >= 0 && i < len(text) && unicode.IsLetter(rune(text[i])) }
	for from := 0; ; from++ {
		i := strings.Index(text[from:], word)
		if i < 0 {
			return false
		}
		if from += i; !isLetter(from-1) && !isLetter(from+len(word)) {
			return true
		}
	}
}
