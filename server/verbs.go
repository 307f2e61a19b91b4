package server

import (
	"fmt"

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

func removing[T store.Resource](T) (none T, _ error) { return none, nil }
