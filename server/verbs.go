package server

import (
	"fmt"

	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"berth.dev/berth/internal/spec"
	"berth.dev/berth/store"
)

func alreadyExists(name string) error { return fmt.Errorf("%s %w", name, store.ErrAlreadyExists) }

// existing limits a verb to a resource that exists.
func existing[T store.Resource](name string, verb store.Verb[T]) store.Verb[T] {
	return func(stored T) (T, error) {
		if stored.GetName() == "" {
			return stored, store.NotFound(name)
		}
		return verb(stored)
	}
}

// creating returns the verb that adds a resource whose name is free.
func creating[T store.Resource](blank, body T) store.Verb[T] {
	return func(stored T) (T, error) {
		if stored.GetName() != "" {
			return stored, alreadyExists(stored.GetName())
		}
		return spec.Replace(blank, body), nil
	}
}

// patching returns the verb that merges a patch, whose result must be valid.
func patching[T store.Resource](patch T, mask *fieldmaskpb.FieldMask) store.Verb[T] {
	return func(stored T) (T, error) {
		next, err := spec.Merge(stored, patch, mask.GetPaths())
		if err != nil {
			return next, err
		}
		return next, spec.Validate(next)
	}
}

func removing[T store.Resource](T) (none T, _ error) { return none, nil }
