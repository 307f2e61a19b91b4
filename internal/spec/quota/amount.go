// Package quota works out what apps request, and holds that to an environment's quota.
package quota

import (
	"cmp"
	"math"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/api/resource"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/spec/canary"
)

// Amount holds thousandths of a core, bytes of memory and bytes of storage. Its
// arithmetic stops at the largest number, so that no scale can wrap a sum around.
type Amount [3]int64

// The places in an [Amount].
const (
	cpu = iota
	memory
	storage
)

var resourceNames = [...]string{cpu: "cpu", memory: "memory", storage: "storage"}

// Plus returns the sum of two amounts.
func (a Amount) Plus(b Amount) Amount {
	for i := range a {
		a[i] += min(b[i], math.MaxInt64-a[i])
	}
	return a
}

// Times returns n of an amount.
func (a Amount) Times(n int64) Amount {
	for i := range a {
		if n > 0 && a[i] > math.MaxInt64/n {
			a[i] = math.MaxInt64
		} else {
			a[i] *= n
		}
	}
	return a
}

// beyond returns by how much an amount exceeds another.
func (a Amount) beyond(b Amount) Amount {
	for i := range a {
		a[i] = max(0, a[i]-b[i])
	}
	return a
}

func (a Amount) atLeast(b Amount) Amount {
	for i := range a {
		a[i] = max(a[i], b[i])
	}
	return a
}

// Usage returns an amount as the API shows it.
func (a Amount) Usage() *pb.Usage {
	return &pb.Usage{Cpu: format(cpu, a[cpu]), Memory: format(memory, a[memory]), Storage: format(storage, a[storage])}
}

func format(kind int, number int64) string {
	if kind == cpu {
		return resource.NewMilliQuantity(number, resource.DecimalSI).String()
	}
	return resource.NewQuantity(number, resource.BinarySI).String()
}

func parse(kind int, value *structpb.Value) int64 {
	quantity, _ := spec.ParseQuantity(value) // What is not set counts as zero.
	if kind == cpu {
		return quantity.MilliValue()
	}
	return quantity.Value()
}

// Of returns what an app requests at its largest scale, with its canary and a run of every job and of its preDeploy.
func Of(app *pb.AppService) Amount {
	s := app.GetSpec()
	total := pod(s.GetResources(), s.GetInitContainers(), s.GetSidecars()).Times(mostPods(s) + int64(canary.ExtraPods(app, int32(mostPods(s)))))
	for _, resources := range runs(s) {
		total = total.Plus(OfRun(s, resources))
	}
	for _, disk := range s.GetStorage() {
		total = total.Plus(Amount{storage: parse(storage, disk.GetSize())})
	}
	return total
}

// OfRun returns what one run of a job or a task requests. With no resources of its own, it has the main container's.
func OfRun(s *pb.AppServiceSpec, resources *pb.Resources) Amount {
	total := requested(cmp.Or(resources, s.GetResources()))
	for _, c := range spec.RunContainers(s, "spec") {
		total = total.Plus(requested(c.GetResources()))
	}
	return total
}

// runs returns the resources of each run that a spec can start by itself, by the field that holds them.
func runs(s *pb.AppServiceSpec) map[spec.Path]*pb.Resources {
	found := map[spec.Path]*pb.Resources{}
	for i, job := range s.GetJobs() {
		if !job.GetSuspend() {
			found[spec.Path("spec.jobs").Index(i).Field("resources")] = job.GetResources()
		}
	}
	if s.GetPreDeploy() != nil {
		found["spec.preDeploy.resources"] = s.GetPreDeploy().GetResources()
	}
	return found
}

func mostPods(s *pb.AppServiceSpec) int64 {
	if s == nil {
		return 0
	}
	return int64(max(spec.FewestPods(s), s.GetAutoscaling().GetMaxReplicas()))
}

// pod counts as the scheduler does: an init container runs alone, beside the native sidecars before it.
func pod(main *pb.Resources, initContainers, sidecars []*pb.Container) Amount {
	var running, starting Amount
	for _, c := range initContainers {
		if with := running.Plus(requested(c.GetResources())); spec.IsNativeSidecar(c) {
			running = with
		} else {
			starting = starting.atLeast(with)
		}
	}
	for _, c := range sidecars {
		running = running.Plus(requested(c.GetResources()))
	}
	return running.Plus(requested(main)).atLeast(starting)
}

// requested takes a limit for a request that is not stated, as Kubernetes does.
func requested(resources *pb.Resources) (amount Amount) {
	for _, kind := range []int{cpu, memory} {
		name := resourceNames[kind]
		amount[kind] = parse(kind, cmp.Or(resources.GetRequests()[name], resources.GetLimits()[name]))
	}
	return amount
}
