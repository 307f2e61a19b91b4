package tunnel

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
)

// longestStall is how long a handler may leave a message unread. The server's hanging up
// would be queued behind that message, so with no limit the request might never end.
const longestStall = 5 * time.Minute

var errStalled = errors.New("the input was not read")

// Stream is what follows a request, in both directions. Any number of goroutines may send, and one may receive.
type Stream struct {
	ctx      context.Context
	call     pb.Tunnels_AttachClient
	sending  sync.Mutex
	incoming chan []byte
	finished chan struct{}
}

func newStream(ctx context.Context, call pb.Tunnels_AttachClient) *Stream {
	return &Stream{ctx: ctx, call: call, incoming: make(chan []byte), finished: make(chan struct{})}
}

// Send passes a reply to the server. It blocks while the caller is behind.
func (s *Stream) Send(message proto.Message) error {
	data, err := proto.Marshal(message)
	if err != nil {
		return err
	}
	return s.send(&pb.TunnelFrame{Message: data})
}

func (s *Stream) send(frame *pb.TunnelFrame) error {
	s.sending.Lock()
	defer s.sending.Unlock()
	return s.call.Send(&pb.AttachRequest{Frame: frame})
}

func (s *Stream) finish(last *pb.TunnelFrame) error {
	close(s.finished)
	return s.send(last)
}

// Recv reads the server's next message. It returns io.EOF once the server has said that there are no more.
func (s *Stream) Recv(into proto.Message) error {
	select {
	case data, ok := <-s.incoming:
		if !ok {
			return io.EOF
		}
		return proto.Unmarshal(data, into)
	case <-s.ctx.Done():
		return s.ctx.Err()
	}
}

// receive reads ahead of the handler, since only a read shows that the call has ended. It returns why that was.
func (s *Stream) receive() error {
	for isOpen := true; ; {
		frame, err := s.call.Recv()
		switch {
		case err != nil:
			return err
		case !isOpen:
		case frame.GetEnd():
			isOpen = false
			close(s.incoming)
		default:
			select {
			case s.incoming <- frame.GetMessage():
			case <-s.finished:
			case <-s.ctx.Done():
			case <-time.After(longestStall):
				return errStalled
			}
		}
	}
}
