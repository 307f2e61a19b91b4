// Package config keeps the contexts of the berth command in a file.
//
// Every later release must open that file: add fields, and never rename one.
package config

import (
	"maps"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"
)

// version changes only if an older release would misread the file.
const version = 1

// Config is the content of the file.
type Config struct {
	Version  int                `yaml:"version"`
	Current  string             `yaml:"current,omitempty"`
	Contexts map[string]Context `yaml:"contexts,omitempty"`
	// Newer carries the fields of later releases through a rewrite.
	Newer map[string]yaml.Node `yaml:",inline"`
}

// Context is a server, how to reach it, and who to be there.
type Context struct {
	Server         string `yaml:"server"`
	Environment    string `yaml:"environment,omitempty"`
	CAFile         string `yaml:"caFile,omitempty"`
	AllowPlaintext bool   `yaml:"allowPlaintext,omitempty"`
	Login          *Login `yaml:"login,omitempty"`

	Newer map[string]yaml.Node `yaml:",inline"`
}

// Login is a credential.
type Login struct {
	// Server is the only one that may be sent Token, even if the context's is edited.
	Server string `yaml:"server"`
	Token  string `yaml:"token"`

	// The rest is set if Token is an OpenID Connect ID token.
	Issuer       string    `yaml:"issuer,omitempty"`
	ClientID     string    `yaml:"clientId,omitempty"`
	ClientSecret string    `yaml:"clientSecret,omitempty"`
	RefreshToken string    `yaml:"refreshToken,omitempty"`
	Expiry       time.Time `yaml:"expiry,omitempty"`

	Newer map[string]yaml.Node `yaml:",inline"`
}

// Names returns the names of the contexts, in order.
func (c *Config) Names() []string { return slices.Sorted(maps.Keys(c.Contexts)) }

// LoginFor returns the context's login if it was made for server, and otherwise nil.
func (c Context) LoginFor(server string) *Login {
	if c.Login == nil || c.Login.Server != server {
		return nil
	}
	return c.Login
}
