package instances

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle"
	"berth.dev/berth/store"
)

// maxSamePods ends the search through a long series of scales.
const maxSamePods = 1000

// withSamePods returns the revisions that may have started the pods that one runs. A pod knows only
// the revision that started it, and a scale or a rollback makes a revision that starts none.
func (s *service) withSamePods(ctx context.Context, app *pb.AppService, revision *lifecycle.Revision) (numbers []int32, _ error) {
	// A cluster that was away has skipped some, and starts the pods under the last that it hears of.
	last := app.GetGeneration()
	next, err := s.store.NextRollout(ctx, app, revision.GetRevision())
	if err != nil {
		return nil, err
	}
	if next != nil {
		last = next.Rollout - 1
	}
	for len(numbers) < maxSamePods {
		for n := revision.Rollout; n <= last && len(numbers) < maxSamePods; n++ {
			numbers = append(numbers, n)
		}
		first, err := s.store.Revision(ctx, app, revision.Rollout)
		switch {
		case err != nil:
			return numbers, ignorePruned(err)
		case first.SamePods:
			last = revision.Rollout - 1
		case first.GetRollback() != nil:
			last = min(first.GetRollback().GetRevision(), revision.Rollout-1)
		default:
			return numbers, nil
		}
		if revision, err = s.store.Revision(ctx, app, last); err != nil {
			return append(numbers, last), ignorePruned(err)
		}
	}
	return numbers, nil
}

func ignorePruned(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

// keptCursor begins the cursor of a line that a revision keeps. The line's number follows. No cursor of a cluster's has a dot.
const keptCursor = "kept."

// keptLines returns what a query asks for of the crashes' last lines in a revision.
// It is not known which pod wrote them, and they all have the time of the failure.
func keptLines(revision *pb.Revision, query *pb.LogsQuery) (lines []*pb.LogLine) {
	request := query.GetRequest()
	number, resumes := strings.CutPrefix(request.GetCursor(), keptCursor)
	if request.GetInstance() != "" || request.GetTask() != "" || !resumes && number != "" ||
		revision.GetEndTime().AsTime().Before(query.GetSince().AsTime()) {
		return nil
	}
	for _, problem := range revision.GetProblems() {
		if wanted := request.GetContainer(); wanted != "" && wanted != problem.GetContainer() {
			continue
		}
		texts := slices.DeleteFunc(slices.Collect(strings.Lines(problem.GetLogTail())), func(text string) bool {
			return !strings.Contains(text, request.GetContains())
		})
		if tail := int(request.GetTail()); tail != wholeLog {
			texts = texts[max(0, len(texts)-tail):]
		}
		for _, text := range texts {
			lines = append(lines, &pb.LogLine{
				Time: revision.GetEndTime(), Container: problem.GetContainer(), Revision: revision.GetRevision(),
				Text: new(strings.TrimRight(text, "\r\n")), Cursor: keptCursor + strconv.Itoa(len(lines)+1),
			})
		}
	}
	seen, _ := strconv.ParseUint(number, 10, 16) // With no cursor, none were.
	return lines[min(int(seen), len(lines)):]
}
