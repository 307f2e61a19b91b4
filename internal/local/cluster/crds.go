package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/rest"
)

const crdTimeout = time.Minute

// InstallCRDs creates or updates the CustomResourceDefinitions in the YAML
// manifests, on any cluster, and waits until they are served.
func InstallCRDs(ctx context.Context, config *rest.Config, manifests ...[]byte) error {
	config = rest.CopyConfig(config)
	config.WarningHandler = rest.NoWarnings{} // they would be printed
	client, err := clientset.NewForConfig(config)
	if err != nil {
		return err
	}
	names, err := applyCRDs(ctx, client, manifests)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, crdTimeout)
	defer cancel()
	for _, name := range names {
		if err := await(ctx, func() error { return checkServed(ctx, client, name) }); err != nil {
			return fmt.Errorf("wait for CRD %s: %w", name, err)
		}
	}
	return nil
}

func applyCRDs(ctx context.Context, client clientset.Interface, manifests [][]byte) (names []string, err error) {
	for _, manifest := range manifests {
		documents, err := splitDocuments(manifest)
		if err != nil {
			return nil, fmt.Errorf("read a CRD manifest: %w", err)
		}
		for _, document := range documents {
			var crd metav1.PartialObjectMetadata
			if err := json.Unmarshal(document, &crd); err != nil {
				return nil, fmt.Errorf("read a CRD manifest: %w", err)
			}
			if crd.Kind != "CustomResourceDefinition" {
				return nil, fmt.Errorf("%s %q is not a CustomResourceDefinition", crd.Kind, crd.Name)
			}
			if _, err := client.ApiextensionsV1().CustomResourceDefinitions().Patch(ctx, crd.Name,
				types.ApplyPatchType, document, metav1.PatchOptions{FieldManager: "berth-dev", Force: new(true)},
			); err != nil {
				return nil, fmt.Errorf("install CRD %s: %w", crd.Name, err)
			}
			names = append(names, crd.Name)
		}
	}
	return names, nil
}

// splitDocuments returns a manifest's documents as JSON, leaving out empty ones.
func splitDocuments(manifest []byte) (documents []json.RawMessage, err error) {
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(manifest))
	for {
		var document json.RawMessage
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return documents, nil
		case err != nil:
			return nil, err
		case len(document) > 0 && string(document) != "null":
			documents = append(documents, document)
		}
	}
}

func checkServed(ctx context.Context, client clientset.Interface, name string) error {
	crd, err := client.ApiextensionsV1().CustomResourceDefinitions().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if !apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
		return fmt.Errorf("not established: %v", crd.Status.Conditions)
	}
	// Discovery, which is how clients learn of the resource, lags a little.
	// It may fail for unrelated groups and still list ours.
	_, lists, discoveryErr := client.Discovery().ServerGroupsAndResources()
	for _, version := range crd.Spec.Versions {
		listed := slices.ContainsFunc(lists, func(list *metav1.APIResourceList) bool {
			return list.GroupVersion == crd.Spec.Group+"/"+version.Name &&
				slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == crd.Spec.Names.Plural })
		})
		if version.Served && !listed {
			return errors.Join(fmt.Errorf("version %s is not in discovery", version.Name), discoveryErr)
		}
	}
	return nil
}
