package report

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "berth.dev/berth/gen/berth/v1"
)

// sendCopies sends the secrets that some untracked apps run with. They go ahead
// of the apps, so that an app which can be recovered never lacks them.
func (s *stream) sendCopies(ctx context.Context, untracked []news[*pb.Stray]) error {
	for _, item := range untracked {
		intent := item.message.GetIntent()
		for _, pin := range intent.GetAppService().GetSecrets() {
			key := client.ObjectKey{Namespace: intent.GetNamespace(), Name: pin.GetCopy()}
			if s.told.copies[key.String()].name == pin.GetCopy() {
				continue
			}
			found, err := s.copies.Read(ctx, key)
			if err != nil {
				return err
			}
			if found == nil {
				continue // The recovery says that it is lost.
			}
			receipt, err := s.send(&pb.Report{Secrets: &pb.SecretReport{Found: found}})
			if s.told.copies[key.String()] = (version{pin.GetCopy(), receipt}); err != nil {
				return err
			}
		}
	}
	return nil
}
