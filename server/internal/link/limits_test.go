package link

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/testkit"
)

func FuzzAStatusOfAnySizeIsShortenedToFit(f *testing.F) {
	for _, status := range []*pb.AppServiceStatus{
		{Problems: []*pb.Problem{{Reason: "CRASH_LOOP", Message: strings.Repeat("é", 9000), LogTail: strings.Repeat("x", 9000)}}},
		{Repairs: []*pb.Repair{{Fields: slices.Repeat([]string{strings.Repeat("y", 300)}, 100)}}},
		{Addresses: []string{"a"}, Conditions: []*pb.Condition{{}}},
	} {
		data, err := proto.Marshal(status)
		require.NoError(f, err)
		f.Add(data, uint16(1))
		f.Add(data, uint16(60_000))
	}
	f.Fuzz(func(t *testing.T, part []byte, count uint16) {
		testkit.Watchdog(t)
		status := new(pb.AppServiceStatus)
		if spec.ParseProto(bytes.Repeat(part, min(int(count), (4<<20)/(len(part)+1))), status, 5*spec.MaxValues) != nil {
			return
		}
		state := status.GetState()
		require.NoError(t, limitReport(&pb.Report{Apps: []*pb.AppReport{{News: &pb.AppReport_Status{Status: status}}}}))
		data, err := proto.Marshal(status)
		require.NoError(t, err, "a cut left text that is not UTF-8")
		require.LessOrEqual(t, len(data), maxStatusBytes)
		require.Equal(t, state, status.GetState())
	})
}
