package bench

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strings"

	"google.golang.org/protobuf/types/known/fieldmaskpb"

	pb "berth.dev/berth/gen/berth/v1"
)

// create makes an app, under a new idempotency key.
func (s *service) create(ctx context.Context, environment, id string, app *pb.AppService) error {
	request := &pb.CreateAppServiceRequest{Environment: environment, AppServiceId: id, AppService: app, RequestId: rand.Text()}
	err := s.conn.Invoke(ctx, pb.AppServices_CreateAppService_FullMethodName, request, new(unread))
	if err == nil {
		s.created.Add(1)
	}
	return err
}

func (s *service) createOverGRPC(ctx context.Context) error {
	i := s.next.take()
	return s.create(ctx, s.environmentOf(i), appID(i), s.bodies[s.teamOf(i)])
}

func (s *service) createOverREST(ctx context.Context) error {
	i := s.next.take()
	url := s.server.REST + "/v1/environments/" + s.environmentOf(i) + "/appServices?appServiceId=" + appID(i)
	header := http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + s.deployer}, "Idempotency-Key": {rand.Text()}}
	err := send(ctx, s.web, http.MethodPost, url, header, s.jsonBodies[s.teamOf(i)])
	if err == nil {
		s.created.Add(1)
	}
	return err
}

func (s *service) setImage(ctx context.Context, environment, id, image string) error {
	return s.conn.Invoke(ctx, pb.AppServices_UpdateAppService_FullMethodName, &pb.UpdateAppServiceRequest{
		Environment: environment, AppServiceId: id, RequestId: rand.Text(),
		AppService: &pb.AppService{Spec: &pb.AppServiceSpec{Image: image}},
		UpdateMask: &fieldmaskpb.FieldMask{Paths: []string{"spec.image"}},
	}, new(unread))
}

func newImage() string { return "nginx:" + rand.Text() }

// send makes an HTTP request that must succeed, and drops its reply.
func send(ctx context.Context, client *http.Client, method, url string, header http.Header, body string) error {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = header
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		reason, _ := io.ReadAll(response.Body)
		return fmt.Errorf("%s %s: %s: %s", method, url, response.Status, reason)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
}
