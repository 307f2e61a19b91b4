package main

import (
	"maps"
	"slices"
)

const errorBody = "ErrorResponse"

type properties = map[string]*schema

// defineErrorBody describes AIP-193's form of an error, with the details that Berth sends.
func (f *finisher) defineErrorBody(reason *schema) *schema {
	detail := func(name, description string, fields properties) *schema {
		fields["@type"] = &schema{Type: types{"string"}, Enum: []string{"type.googleapis.com/google.rpc." + name}}
		return f.define(name, object(description, fields))
	}
	details := []*schema{
		detail("ErrorInfo", "The cause of an error, for programs. Every error has one.", properties{
			"reason": reason,
			"domain": typed("string", "`berth.dev`."),
		}),
		detail("BadRequest", "The fields, parameters and headers that are at fault.", properties{
			"fieldViolations": list(f.define("FieldViolation", object("One fault in a request.", properties{
				"field":       typed("string", "Its path from the resource, such as `spec.ports[0].name`."),
				"description": typed("string", "What is wrong with it."),
			}))),
		}),
		detail("RetryInfo", "When to try again.", properties{
			"retryDelay": typed("string", "How long to wait, such as `1s`."),
		}),
	}
	return f.define(errorBody, object("The body of every error.", properties{
		"error": f.define("Failure", object("Why a call failed.", properties{
			"code":    typed("integer", "The HTTP status."),
			"status":  typed("string", "The gRPC code, such as `INVALID_ARGUMENT`."),
			"message": typed("string", "What went wrong, for people."),
			"details": list(&schema{AnyOf: details}),
		})),
	}))
}

// object returns the schema of an object whose fields are all required.
func object(description string, fields properties) *schema {
	return &schema{Type: types{"object"}, Description: description, Properties: fields, Required: slices.Sorted(maps.Keys(fields))}
}

func list(items *schema) *schema { return &schema{Type: types{"array"}, Items: items} }
