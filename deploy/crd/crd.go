// Package crd embeds the AppService CustomResourceDefinition.
package crd

import _ "embed"

// AppServices is the definition, as YAML.
//
//go:embed berth.dev_appservices.yaml
var AppServices []byte
