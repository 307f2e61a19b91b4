package spec

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/reflect/protoreflect"

	pb "berth.dev/berth/gen/berth/v1"
)

// MaxChanges is the most changes that a release may have.
const MaxChanges = 200

// ErrApprovalRequired is wrapped by the refusal of a direct write that needs a release.
var ErrApprovalRequired = errors.New("this change needs approval")

// NeedsApproval reports whether only an approved release may make a change. What
// a freeze allows needs none, since an incident cannot wait for a reviewer.
func NeedsApproval(stored, next *pb.AppService, policy *pb.Policy) bool {
	return policy.GetRequiredApprovals() > 0 && !passesFreeze(stored, next)
}

// CheckApproval refuses a direct write that needs approval.
func CheckApproval(stored, next *pb.AppService, policy *pb.Policy) error {
	if !NeedsApproval(stored, next, policy) {
		return nil
	}
	return fmt.Errorf("%w, as policy.requiredApprovals is %d; make it a release, with berth release create or POST /v1/releases. "+
		"You can still roll back, scale and pause directly", ErrApprovalRequired, policy.GetRequiredApprovals())
}

// IsShown reports whether viewers get the values of a field, so that a diff can tell what to keep from them.
func IsShown(field protoreflect.FieldDescriptor) bool {
	return visibilityOf(field) == pb.Visibility_SHOWN
}
