package provider

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"google.golang.org/protobuf/proto"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/integrations/terraform/internal/mapping"
	"berth.dev/berth/internal/names"
)

// dryRunTimeout is short because the dry run is only advice, and the same apply may be what installs the server.
const dryRunTimeout = 10 * time.Second

// ModifyPlan decides between no write, an update and a replacement, and asks the server what it would refuse.
func (r *managed[M]) ModifyPlan(ctx context.Context, request resource.ModifyPlanRequest, response *resource.ModifyPlanResponse) {
	prior, config := request.State.Raw, request.Config.Raw
	if request.Plan.Raw.IsNull() {
		return
	}
	if prior.IsNull() {
		response.Diagnostics.Append(r.dryRun(ctx, r.writeOf(prior, request.Plan.Raw, config), config, r.create)...)
		return
	}

	w := r.writeOf(prior, r.carryOver(prior, request.Plan.Raw, config), config)
	response.Plan.Raw = w.planned
	// Terraform plans a replacement again, as a create.
	if response.RequiresReplace = r.replacements(w); len(response.RequiresReplace) > 0 {
		return
	}
	for _, shared := range r.shared {
		if shared.isIn(prior) && !shared.isIn(w.planned) {
			response.Diagnostics.AddWarning("Left as it is", shared.advice)
		}
	}
	writes := !config.IsFullyKnown() || r.differs(w)
	if !writes && r.due != nil && r.api != nil {
		var err error
		if writes, err = r.due(ctx, r.api, w); err != nil {
			response.Diagnostics.AddWarning("Could not check "+text(prior, "id"), explain(err))
		}
	}
	if writes && r.update != nil {
		response.Plan.Raw = r.withUnknownOutputs(w.planned)
		response.Diagnostics.Append(r.dryRun(ctx, w, config, r.update)...)
	}
}

// differs reports whether a plan means something else than the state, and does not just spell it another way.
func (r *managed[M]) differs(w write[M]) bool {
	return !proto.Equal(r.inputsOf(w.prior), r.inputsOf(w.planned)) ||
		slices.ContainsFunc(r.shared, func(s sharedInput) bool { return s.isIn(w.planned) && !s.isIn(w.prior) })
}

// isPlanned reports whether an update is to write. One that changes only options or spellings is not.
func (r *managed[M]) isPlanned(w write[M]) bool { return r.differs(w) || !w.planned.IsFullyKnown() }

// carryOver gives a plan the values that the server has set so far, which the framework takes for unknown.
func (r *managed[M]) carryOver(prior, planned, config tftypes.Value) tftypes.Value {
	known := map[string]tftypes.Value{"id": mapping.At(prior, "id")}
	for _, o := range r.outputs {
		known[o.attribute()] = mapping.At(prior, o.attribute())
	}
	for _, name := range r.defaulted {
		if mapping.At(config, name).IsNull() {
			known[name] = mapping.At(prior, name)
		}
	}
	return mapping.With(planned, known)
}

func (r *managed[M]) withUnknownOutputs(planned tftypes.Value) tftypes.Value {
	unknown := map[string]tftypes.Value{}
	for _, o := range r.outputs {
		if !o.fixed {
			unknown[o.attribute()] = tftypes.NewValue(mapping.At(planned, o.attribute()).Type(), tftypes.UnknownValue)
		}
	}
	return mapping.With(planned, unknown)
}

// replacements returns the changed attributes that no update can change.
func (r *managed[M]) replacements(w write[M]) (paths path.Paths) {
	for _, name := range r.identifiers() {
		if names.ID(text(w.planned, name)) != names.ID(text(w.prior, name)) {
			paths.Append(path.Root(name))
		}
	}
	before, after := r.inputsOf(w.prior).ProtoReflect(), r.inputsOf(w.planned).ProtoReflect()
	for _, field := range mapping.Inputs(before.Descriptor()) {
		name := string(field.Name())
		changes := !mapping.At(w.planned, name).IsFullyKnown() || !before.Get(field).Equal(after.Get(field))
		if changes && (r.update == nil || mapping.IsImmutable(field)) {
			paths.Append(path.Root(name))
		}
	}
	return paths
}

// dryRun warns of what the server would refuse now. It is no error, because the
// same apply may first remove the cause, for example by changing the policy.
func (r *managed[M]) dryRun(ctx context.Context, w write[M], config tftypes.Value, call func(context.Context, *client.Client, write[M]) (M, error)) (diagnostics diag.Diagnostics) {
	if r.api == nil || !config.IsFullyKnown() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, dryRunTimeout)
	defer cancel()
	w.dryRun = true
	_, err := call(ctx, r.api, w)
	if refusal, ok := errors.AsType[*client.Error](err); ok && !isRoutine(refusal) {
		diagnostics.AddWarning("Berth would not take this "+r.name+" now", explain(err))
	}
	return diagnostics
}

// isRoutine reports whether a refusal is one that sound plans get too: the resource's
// environment or cluster is made first, or what has its name is what it replaces.
func isRoutine(refusal *client.Error) bool {
	return refusal.Reason == pb.Failure_NOT_FOUND || refusal.Reason == pb.Failure_ALREADY_EXISTS ||
		len(refusal.Violations) == 1 && refusal.Violations[0].GetField() == "cluster"
}
