package tasks

import (
	"context"
	"sync"

	"google.golang.org/protobuf/proto"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/reconciler/internal/report"
)

// batchSize keeps a report within the link's window, even if each task in it has a log tail.
const batchSize = 12

// News holds the latest report on each task, and knows which of them the server has yet to store.
type News struct {
	mu     sync.Mutex
	latest map[types.NamespacedName]*entry
	unsent sets.Set[types.NamespacedName]
	wake   chan struct{}
}

type entry struct {
	report *pb.TaskReport
	// receipt is nil until the report has been sent.
	receipt *report.Receipt
	// isLast says that the task has no Job. The server asks again if this report is lost, so it is kept only until it is sent.
	isLast bool
}

func newNews() *News {
	return &News{latest: map[types.NamespacedName]*entry{}, unsent: sets.New[types.NamespacedName](), wake: make(chan struct{}, 1)}
}

// tell has a report sent if it is new, or if the server has asked for one.
func (n *News) tell(key types.NamespacedName, news *pb.TaskReport, asked bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if known := n.latest[key]; asked || known == nil || !proto.Equal(known.report, news) {
		n.latest[key] = &entry{report: news, isLast: news.GetTask().GetCreateTime() == nil}
		n.queueUp(key)
	}
}

// gone takes note that a Job has been deleted. If it had not ended, its task is lost.
func (n *News) gone(key types.NamespacedName) {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch known := n.latest[key]; {
	case known == nil, known.isLast:
	case known.report.GetTask().GetEndTime() == nil:
		lost := &pb.Task{Name: known.report.GetTask().GetName(), State: pb.Task_LOST}
		n.latest[key] = &entry{report: &pb.TaskReport{Task: lost, AppUid: known.report.GetAppUid(), RunUid: known.report.GetRunUid()}, isLast: true}
		n.queueUp(key)
	case n.unsent.Has(key):
		known.isLast = true
	default:
		delete(n.latest, key)
	}
}

// Repeat has the reports on an app's tasks sent again.
func (n *News) Repeat(appUID string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for key, known := range n.latest {
		if known.report.GetAppUid() == appUID {
			known.receipt = nil
			n.queueUp(key)
		}
	}
}

// hasEnded reports whether all that there is to say of a Job has been noted.
func (n *News) hasEnded(key types.NamespacedName, job types.UID) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	known := n.latest[key]
	return known != nil && known.report.GetRunUid() == string(job) && known.report.GetTask().GetEndTime() != nil
}

func (n *News) queueUp(key types.NamespacedName) {
	n.unsent.Insert(key)
	select {
	case n.wake <- struct{}{}:
	default:
	}
}

// Run sends reports on one stream, until send fails or ctx ends. A stream that
// resumes a session gets only what the server has not acknowledged.
func (n *News) Run(ctx context.Context, resumes bool, send report.Send) error {
	n.mu.Lock()
	for key, known := range n.latest {
		if !resumes || known.receipt == nil || !known.receipt.Load() {
			known.receipt = nil
			n.queueUp(key)
		}
	}
	n.mu.Unlock()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-n.wake:
		}
		for batch := n.takeBatch(); len(batch) > 0; batch = n.takeBatch() {
			if err := n.sendBatch(batch, send); err != nil {
				return err
			}
		}
	}
}

func (n *News) takeBatch() (batch []*entry) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for len(batch) < batchSize && n.unsent.Len() > 0 {
		key, _ := n.unsent.PopAny()
		if batch = append(batch, n.latest[key]); n.latest[key].isLast {
			delete(n.latest, key)
		}
	}
	return batch
}

func (n *News) sendBatch(batch []*entry, send report.Send) error {
	news := new(pb.Report)
	for _, item := range batch {
		news.Tasks = append(news.Tasks, item.report)
	}
	receipt, err := send(news)
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, item := range batch {
		item.receipt = receipt
	}
	return err
}
