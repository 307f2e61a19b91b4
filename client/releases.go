package client

import (
	"context"
	"fmt"
	"iter"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// ErrApprovalRequired is a target for [errors.Is]. It matches a direct write that has to be a release.
var ErrApprovalRequired error = reasonError(pb.Failure_APPROVAL_REQUIRED)

// ReleaseError is a release that has ended in any state but SUCCEEDED.
type ReleaseError struct{ Release *pb.Release }

func (e *ReleaseError) Error() string {
	return fmt.Sprintf("%s is %s: %s", e.Release.GetName(), e.Release.GetState(), e.Release.GetSummary())
}

// Is matches [ErrRolloutFailed] unless the release was rejected or cancelled.
func (e *ReleaseError) Is(target error) bool {
	return target == ErrRolloutFailed && (e.Release.GetState() == pb.Release_FAILED || e.Release.GetState() == pb.Release_ROLLED_BACK)
}

// Releases yields the releases that the caller may see, newest first. request may be nil.
func (c *Client) Releases(ctx context.Context, request *pb.ListReleasesRequest) iter.Seq2[*pb.Release, error] {
	return paged(ctx, request, c.ListReleases, (*pb.ListReleasesResponse).GetReleases)
}

// FollowRelease yields a release as it is given, and again whenever it changes, until
// it has ended. It may skip states in between. An error is the last thing yielded.
func (c *Client) FollowRelease(ctx context.Context, release *pb.Release) iter.Seq2[*pb.Release, error] {
	return func(yield func(*pb.Release, error) bool) {
		for known := release; yield(known, nil) && known.GetEndTime() == nil; {
			for etag := known.GetEtag(); known.GetEtag() == etag; {
				timeout, _ := nextWait(context.Background())
				var err error
				if known, err = c.WaitRelease(ctx, &pb.WaitReleaseRequest{ReleaseId: names.ID(release.GetName()), KnownEtag: etag, Timeout: durationpb.New(timeout)}); err != nil {
					yield(nil, err)
					return
				}
			}
		}
	}
}

// WaitReleased waits, through any approvals and for as long as ctx lasts, until a release has ended.
// Any end but SUCCEEDED is a [ReleaseError]. It returns the release as it was last seen, even with an error.
func (c *Client) WaitReleased(ctx context.Context, release *pb.Release) (*pb.Release, error) {
	for latest, err := range c.FollowRelease(ctx, release) {
		if err != nil {
			return release, err
		}
		release = latest
	}
	if release.GetState() != pb.Release_SUCCEEDED {
		return release, &ReleaseError{release}
	}
	return release, nil
}
