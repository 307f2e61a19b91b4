package logs

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/cluster"
	"berth.dev/berth/reconciler/internal/report"
	"berth.dev/berth/reconciler/internal/snapshot"
)

const (
	crashLines, crashBytes = 50, 8 << 10
	// A kubelet copies at most 2 KiB of a log into the pod's status. A copy that is well short of that is all there was.
	wholeCopyBytes = 1800
)

// crashes reads the last lines of crashed containers for the reporter, which waits for them.
type crashes struct {
	kubelets *Kubelets
	pods     *cluster.Client
	fromPod  report.LogTail
	// recent has each tail by its run's id. It has the key "" for a while after a node has been slow.
	recent *cache.Expiring
}

// CompleteTails improves on fromPod, which returns what a pod's status holds, where that lacks some of a crash's last lines.
func CompleteTails(kubelets *Kubelets, pods *cluster.Client, fromPod report.LogTail) report.LogTail {
	return (&crashes{kubelets: kubelets, pods: pods, fromPod: fromPod, recent: cache.NewExpiring()}).tail
}

func (c *crashes) tail(ctx context.Context, namespace string, problem berthv1.Problem) string {
	copied := c.fromPod(ctx, namespace, problem)
	if problem.Pod == "" || copied != "" && len(copied) < wholeCopyBytes {
		return copied
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	pod, _ := cluster.Fetch(ctx, c.pods, client.ObjectKey{Namespace: namespace, Name: problem.Pod}, func() *corev1.Pod { return new(corev1.Pod) })
	if pod == nil {
		return copied
	}
	for _, r := range crashOf(snapshot.Container(pod, problem.Container)) {
		if known, ok := c.recent.Get(r.id); ok {
			return fuller(copied, known.(string))
		}
		if _, isSlow := c.recent.Get(""); isSlow {
			return copied
		}
		text := c.read(ctx, pod, problem.Container, r)
		if c.recent.Set(r.id, text, 10*time.Minute); ctx.Err() != nil {
			c.recent.Set("", nil, time.Minute)
		}
		return fuller(copied, text)
	}
	return copied
}

// fuller returns the log's tail if the status holds a copy of its end, and not words that the container chose to leave.
func fuller(copied, tail string) string {
	lastLine := copied[strings.LastIndexByte(copied, '\n')+1:]
	if tail != "" && strings.HasSuffix(strings.TrimRight(tail, "\n"), lastLine) {
		return tail
	}
	return copied
}

// read returns "" unless it gets to the log's end.
func (c *crashes) read(ctx context.Context, pod *corev1.Pod, container string, r run) string {
	log, err := c.kubelets.open(ctx, pod.Namespace, pod.Name, corev1.PodLogOptions{Container: container, Previous: r.isPrevious, TailLines: new(int64(crashLines))})
	if err != nil {
		return ""
	}
	defer log.Close()
	var text string
	for lines := newScanner(log); ; {
		next, err := lines.next()
		switch {
		case errors.Is(err, io.EOF):
			return strings.ToValidUTF8(strings.TrimPrefix(text, "\n"), "")
		case err != nil:
			return ""
		}
		text += "\n" + next.String()
		text = text[max(0, len(text)-crashBytes):]
	}
}
