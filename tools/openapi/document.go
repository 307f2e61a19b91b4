package main

import "encoding/json"

// document is as much of OpenAPI 3.1 as Berth uses.
type document struct {
	OpenAPI    string              `json:"openapi"`
	Info       info                `json:"info"`
	Servers    []server            `json:"servers"`
	Security   []requirement       `json:"security"`
	Tags       []tag               `json:"tags"`
	Paths      map[string]pathItem `json:"paths"`
	Components components          `json:"components"`
}

type info struct {
	Title       string `json:"title"`
	Version     string `json:"version"`
	Description string `json:"description"`
}

type server struct {
	URL string `json:"url"`
}

type tag struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

type components struct {
	SecuritySchemes map[string]securityScheme `json:"securitySchemes"`
	Headers         map[string]*header        `json:"headers"`
	Responses       map[string]*response      `json:"responses"`
	Schemas         map[string]*schema        `json:"schemas"`
}

type securityScheme struct {
	Type        string `json:"type"`
	Scheme      string `json:"scheme"`
	Description string `json:"description"`
}

// requirement names security schemes, with their scopes.
type requirement map[string][]string

// pathItem holds a path's operations by HTTP method, in lower case.
type pathItem map[string]*operation

type operation struct {
	ID          string               `json:"operationId"`
	Tags        []string             `json:"tags"`
	Summary     string               `json:"summary"`
	Description string               `json:"description"`
	Deprecated  bool                 `json:"deprecated,omitempty"`
	Security    []requirement        `json:"security,omitzero"`
	Parameters  []*parameter         `json:"parameters,omitempty"`
	RequestBody *requestBody         `json:"requestBody,omitempty"`
	Responses   map[string]*response `json:"responses"`
}

type parameter struct {
	Name        string  `json:"name"`
	In          string  `json:"in"`
	Description string  `json:"description"`
	Required    bool    `json:"required,omitempty"`
	Deprecated  bool    `json:"deprecated,omitempty"`
	Schema      *schema `json:"schema"`
}

type requestBody struct {
	Description string  `json:"description,omitempty"`
	Required    bool    `json:"required,omitempty"`
	Content     content `json:"content"`
}

type response struct {
	Ref         string             `json:"$ref,omitempty"`
	Description string             `json:"description,omitempty"`
	Headers     map[string]*header `json:"headers,omitempty"`
	Content     content            `json:"content,omitempty"`
}

type header struct {
	Ref         string  `json:"$ref,omitempty"`
	Description string  `json:"description,omitempty"`
	Required    bool    `json:"required,omitempty"`
	Schema      *schema `json:"schema,omitempty"`
}

// content holds a body's forms by media type.
type content map[string]media

type media struct {
	Schema *schema `json:"schema"`
}

type schema struct {
	Ref              string             `json:"$ref,omitempty"`
	Type             types              `json:"type,omitempty"`
	Format           string             `json:"format,omitempty"`
	Title            string             `json:"title,omitempty"`
	Description      string             `json:"description,omitempty"`
	ReadOnly         bool               `json:"readOnly,omitempty"`
	Deprecated       bool               `json:"deprecated,omitempty"`
	Enum             []string           `json:"enum,omitempty"`
	EnumDescriptions []string           `json:"x-enum-descriptions,omitempty"`
	Required         []string           `json:"required,omitempty"`
	Properties       map[string]*schema `json:"properties,omitempty"`
	Values           *schema            `json:"additionalProperties,omitempty"`
	MaxProperties    *int               `json:"maxProperties,omitempty"`
	Items            *schema            `json:"items,omitempty"`
	AllOf            []*schema          `json:"allOf,omitempty"`
	AnyOf            []*schema          `json:"anyOf,omitempty"`
}

// types is a schema's type: one name, or a list of them.
type types []string

func (t types) MarshalJSON() ([]byte, error) {
	if len(t) == 1 {
		return json.Marshal(t[0])
	}
	return json.Marshal([]string(t))
}

// UnmarshalJSON reads one name, which is all that a draft has.
func (t *types) UnmarshalJSON(data []byte) error {
	*t = make(types, 1)
	return json.Unmarshal(data, &(*t)[0])
}

const (
	jsonType     = "application/json"
	schemaPrefix = "#/components/schemas/"
)

func ref(name string) *schema { return &schema{Ref: schemaPrefix + name} }

func typed(name, description string) *schema {
	return &schema{Type: types{name}, Description: description}
}
