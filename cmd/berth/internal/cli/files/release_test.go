package files

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"google.golang.org/grpc/codes"

	"berth.dev/berth/client"
)

func TestOnlyARefusalMeansThatNothingWasStored(t *testing.T) {
	assert.Contains(t, whatWasStored(&client.Error{Code: codes.FailedPrecondition}, "them"), "None of them was stored")
	for _, err := range []error{&client.Error{Code: codes.Unavailable}, &client.Error{Code: codes.DeadlineExceeded}, context.Canceled} {
		assert.Contains(t, whatWasStored(err, "them"), "either all or none", err)
	}
}
