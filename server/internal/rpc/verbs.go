package rpc

import (
	"fmt"

	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"berth.dev/berth/internal/spec"
	"berth.dev/berth/store"
)

// Existing limits a verb to a resource that exists.
func Existing[T store.Resource](name string, verb store.Verb[T]) store.Verb[T] {
	return func(stored T) (T, error) {
		if stored.GetName() == "" {
			return stored, store.NotFound(name)
		}
		return verb(stored)
	}
}

// Creating returns the verb that adds a resource whose name is free.
func Creating[T store.Resource](blank, body T) store.Verb[T] {
	return func(stored T) (T, error) {
		if stored.GetName() != "" {
			return stored, fmt.Errorf("%s %w", stored.GetName(), store.ErrAlreadyExists)
		}
		return spec.Replace(blank, body), nil
	}
}

// Patching returns the verb that merges a patch, whose result must be valid.
func Patching[T store.Resource](patch T, mask *fieldmaskpb.FieldMask) store.Verb[T] {
	return func(stored T) (T, error) {
		next, err := spec.Merge(stored, patch, mask.GetPaths())
		if err != nil {
			return next, err
		}
		return next, spec.Validate(next)
	}
}

// Removing is the verb that deletes a resource.
func Removing[T store.Resource](T) (none T, _ error) { return none, nil }

// ListRequest is the request of any call that returns pages.
type ListRequest interface {
	GetPageSize() int32
	GetPageToken() string
}

// Page returns the page that a request asks for.
func Page(request ListRequest) store.PageRequest {
	return store.PageRequest{Size: request.GetPageSize(), Token: request.GetPageToken()}
}
