package admin

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/reflect/protoreflect"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
)

// The rules come from the API's descriptor, so that a new one needs no code here.
var policyDescriptor = new(pb.Policy).ProtoReflect().Descriptor()

// parsePolicy reads the values of --policy. It returns nil if there are none.
func parsePolicy(rules []string) (_ *pb.Policy, paths []string, _ error) {
	if len(rules) == 0 {
		return nil, nil, nil
	}
	policy := new(pb.Policy)
	for _, rule := range rules {
		name, text, ok := strings.Cut(rule, "=")
		field := spec.FieldNamed(policyDescriptor, name)
		if field == nil {
			return nil, nil, exit.Usagef("--policy: %q is not a rule; %s", name, spec.Suggest(policyDescriptor, name))
		}
		if !ok || !setRule(policy.ProtoReflect(), field, text) {
			return nil, nil, exit.Usagef("--policy: write %s=VALUE, where the value is %s", name, spec.DescribeType(field))
		}
		paths = append(paths, "policy."+string(field.Name()))
	}
	return policy, paths, nil
}

func setRule(policy protoreflect.Message, field protoreflect.FieldDescriptor, text string) bool {
	switch {
	case text == "":
		policy.Clear(field)
	case field.IsList():
		for item := range strings.SplitSeq(text, ",") {
			policy.Mutable(field).List().Append(protoreflect.ValueOfString(strings.TrimSpace(item)))
		}
	case field.Kind() == protoreflect.BoolKind:
		truth, err := strconv.ParseBool(text)
		policy.Set(field, protoreflect.ValueOfBool(truth))
		return err == nil
	case field.Kind() == protoreflect.Int32Kind:
		number, err := strconv.ParseInt(text, 10, 32)
		policy.Set(field, protoreflect.ValueOfInt32(int32(number)))
		return err == nil
	default:
		return false
	}
	return true
}

// policyRules returns the rules that are set, as --policy takes them.
func policyRules(policy *pb.Policy) (rules []string) {
	for i := range policyDescriptor.Fields().Len() {
		field := policyDescriptor.Fields().Get(i)
		if !policy.ProtoReflect().Has(field) {
			continue
		}
		value := policy.ProtoReflect().Get(field)
		items := []string{value.String()}
		if field.IsList() {
			items = make([]string, value.List().Len())
			for n := range items {
				items[n] = value.List().Get(n).String()
			}
		}
		rules = append(rules, field.JSONName()+"="+strings.Join(items, ","))
	}
	return rules
}

func completePolicyRules(*cobra.Command, []string, string) (rules []string, _ cobra.ShellCompDirective) {
	for i := range policyDescriptor.Fields().Len() {
		rules = append(rules, policyDescriptor.Fields().Get(i).JSONName()+"=")
	}
	return rules, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}
