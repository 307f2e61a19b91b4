// Package conversion is the webhook through which the API server serves
// AppServices as v1alpha1. It needs no access to the cluster.
package conversion

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/api/v1alpha1"
)

// maxReviewBytes is generous, since one review may hold every app of a cluster.
const maxReviewBytes = 256 << 20

// Handler serves /convert and /healthz.
func Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.Handle("POST /convert", http.MaxBytesHandler(http.HandlerFunc(review), maxReviewBytes))
	return mux
}

func review(w http.ResponseWriter, r *http.Request) {
	var review apiextensionsv1.ConversionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil || review.Request == nil {
		http.Error(w, "the body must be a ConversionReview with a request, of at most 256 MiB", http.StatusBadRequest)
		return
	}
	review.Request, review.Response = nil, answer(review.Request)
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review) // The caller has gone.
}

func answer(request *apiextensionsv1.ConversionRequest) *apiextensionsv1.ConversionResponse {
	response := &apiextensionsv1.ConversionResponse{UID: request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
	for _, object := range request.Objects {
		converted, err := convert(object.Raw, request.DesiredAPIVersion)
		if err != nil {
			slog.Warn("could not convert", "error", err)
			return &apiextensionsv1.ConversionResponse{UID: request.UID, Result: metav1.Status{Status: metav1.StatusFailure, Message: err.Error()}}
		}
		response.ConvertedObjects = append(response.ConvertedObjects, runtime.RawExtension{Raw: converted})
	}
	return response
}

func convert(object []byte, to string) ([]byte, error) {
	var from metav1.TypeMeta
	if err := json.Unmarshal(object, &from); err != nil {
		return nil, err
	}
	switch stored := berthv1.GroupVersion.String(); {
	case from.APIVersion == to:
		return object, nil
	case from.APIVersion == stored && to == v1alpha1.APIVersion:
		return v1alpha1.FromV1(object)
	case from.APIVersion == v1alpha1.APIVersion && to == stored:
		return v1alpha1.ToV1(object)
	default:
		return nil, fmt.Errorf("there is no conversion from %q to %q", from.APIVersion, to)
	}
}
