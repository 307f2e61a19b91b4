package rest

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/gorilla/websocket"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/encoding/protojson"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/server/internal/apierror"
)

const (
	// terminalPath serves Exec to the console, as a browser cannot make a two-way gRPC call. It is no part of the API.
	terminalPath = "/console/terminal"

	maxPageMessage = 64 << 10
	// maxUnshown is how many pieces of output may be on their way to the screen.
	maxUnshown = 16
	// maxUnread is how many pieces of input may wait for the command.
	maxUnread = 128

	// patience is how long a page has to introduce itself, or to take one message.
	patience = 30 * time.Second
	// pingEvery keeps proxies from closing a session in which nobody types.
	pingEvery = 20 * time.Second
)

type execStream = grpc.BidiStreamingClient[pb.ExecRequest, pb.ExecResponse]

// terminal passes a WebSocket on to Exec. The page sends its token, and then
// ExecRequests as JSON, input as binary, and an empty text for each piece of output
// that it has shown. It gets output as binary, and other responses and errors as JSON.
func terminal(instances pb.InstancesClient) http.HandlerFunc {
	// The upgrader refuses pages of other origins, which matters to a server that asks for no token.
	var upgrader websocket.Upgrader
	return func(w http.ResponseWriter, r *http.Request) {
		socket, err := upgrader.Upgrade(w, r, nil)
		if err != nil {
			return // The upgrader has answered.
		}
		defer socket.Close()
		ctx, cancel := context.WithCancelCause(r.Context())
		defer cancel(nil)

		p := page{socket: socket, unshown: make(chan struct{}, maxUnshown)}
		stream, err := p.open(ctx, instances)
		if err == nil {
			go func() { cancel(p.passInput(ctx, stream)) }()
			go p.ping(ctx)
			err = p.passOutput(ctx, stream)
		}
		if cause := context.Cause(ctx); cause != nil {
			err = cause
		}
		if !errors.Is(err, io.EOF) {
			data, _ := json.Marshal(newErrorBody(err)) // It holds only text and numbers.
			_ = p.write(websocket.TextMessage, data)   // The page may have left.
		}
		p.hangUp(ctx)
	}
}

// page is the browser's end of one session.
type page struct {
	socket *websocket.Conn
	// unshown holds a mark for each piece of output that the page has not confirmed.
	unshown chan struct{}
}

// open starts the call with the page's token and first request. The gate checks both, as it does any caller's.
func (p page) open(ctx context.Context, instances pb.InstancesClient) (execStream, error) {
	p.socket.SetReadLimit(maxPageMessage)
	_ = p.socket.SetReadDeadline(time.Now().Add(patience)) // A failure here is the read's too.
	_, token, err := p.socket.ReadMessage()
	if err != nil {
		return nil, err
	}
	first, err := p.read()
	if err != nil {
		return nil, err
	}
	_ = p.socket.SetReadDeadline(time.Time{})
	if len(token) > 0 {
		ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+strings.ToValidUTF8(string(token), "?"))
	}
	stream, err := instances.Exec(ctx)
	if err == nil {
		_ = stream.Send(first) // Recv tells why a stream has ended.
	}
	return stream, err
}

// read returns the page's next request, and takes any confirmations on the way.
func (p page) read() (*pb.ExecRequest, error) {
	for {
		kind, data, err := p.socket.ReadMessage()
		switch {
		case err != nil:
			return nil, err
		case kind == websocket.BinaryMessage:
			return &pb.ExecRequest{Input: &pb.ExecInput{Stdin: data}}, nil
		case len(data) > 0:
			request := new(pb.ExecRequest)
			if err := protojson.Unmarshal(data, request); err != nil {
				return nil, apierror.Wrap(pb.Failure_INVALID_FIELD, err)
			}
			return request, nil
		}
		select {
		case <-p.unshown:
		default:
		}
	}
}

// passInput never waits for the command. If it did, a command that waits to
// write its output would hold up the confirmations that let it go on.
func (p page) passInput(ctx context.Context, stream execStream) error {
	unread := make(chan *pb.ExecRequest, maxUnread)
	defer close(unread)
	go func() {
		for request := range unread {
			_ = stream.Send(request) // Recv tells why a stream has ended.
		}
	}()
	for ctx.Err() == nil {
		request, err := p.read()
		if err != nil {
			return err
		}
		select {
		case unread <- request:
		default:
			return apierror.New(pb.Failure_TOO_LARGE, "the command is not reading its input; use berth exec to send it this much")
		}
	}
	return nil
}

func (p page) passOutput(ctx context.Context, stream execStream) error {
	for {
		response, err := stream.Recv()
		if err != nil {
			return err
		}
		kind, data := websocket.BinaryMessage, append(response.GetStdout(), response.GetStderr()...)
		if len(data) == 0 {
			kind, data = websocket.TextMessage, oneLine(response)
		} else {
			select {
			case p.unshown <- struct{}{}:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		if err := p.write(kind, data); err != nil {
			return err
		}
	}
}

// hangUp lets the page answer the close, which ends ctx. Closing a socket that has
// unread confirmations would reset it, and the page could lose the exit code.
func (p page) hangUp(ctx context.Context) {
	if p.write(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseNormalClosure, "")) != nil {
		return
	}
	select {
	case <-ctx.Done():
	case <-time.After(5 * time.Second):
	}
}

func (p page) write(kind int, data []byte) error {
	return errors.Join(p.socket.SetWriteDeadline(time.Now().Add(patience)), p.socket.WriteMessage(kind, data))
}

func (p page) ping(ctx context.Context) {
	for tick := time.Tick(pingEvery); ; {
		select {
		case <-tick:
			_ = p.socket.WriteControl(websocket.PingMessage, nil, time.Now().Add(patience)) // The reader notices a dead socket.
		case <-ctx.Done():
			return
		}
	}
}
