// Package provider is the Terraform provider. One implementation of a resource serves
// every kind, and a kind says only which calls it takes and where it departs from the rest.
package provider

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"berth.dev/berth/client"
	"berth.dev/berth/internal/version"
)

// New returns the provider.
func New() provider.Provider { return berth{} }

type berth struct{}

func (berth) Metadata(_ context.Context, _ provider.MetadataRequest, response *provider.MetadataResponse) {
	response.TypeName, response.Version = "berth", version.String()
}

func (berth) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{clusters.resource, environments.resource, tokens.resource, webhooks.resource, secrets.resource, apps.resource}
}

func (berth) DataSources(context.Context) []func() datasource.DataSource { return nil }

func (berth) Schema(_ context.Context, _ provider.SchemaRequest, response *provider.SchemaResponse) {
	response.Schema.Attributes = map[string]schema.Attribute{
		"server":          schema.StringAttribute{Optional: true, Description: "The host and port of the gRPC API; by default BERTH_SERVER, or 127.0.0.1:9090."},
		"token":           schema.StringAttribute{Optional: true, Sensitive: true, Description: "A bearer token; by default BERTH_TOKEN."},
		"token_file":      schema.StringAttribute{Optional: true, Description: "A file with the token, which is read for every call; by default BERTH_TOKEN_FILE."},
		"ca_file":         schema.StringAttribute{Optional: true, Description: "A file with the PEM certificates of a private CA; by default BERTH_CA_FILE."},
		"allow_plaintext": schema.BoolAttribute{Optional: true, Description: "Whether to connect without TLS beyond loopback too; by default BERTH_ALLOW_PLAINTEXT."},
	}
}

type settings struct {
	Server         types.String `tfsdk:"server"`
	Token          types.String `tfsdk:"token"`
	TokenFile      types.String `tfsdk:"token_file"`
	CAFile         types.String `tfsdk:"ca_file"`
	AllowPlaintext types.Bool   `tfsdk:"allow_plaintext"`
}

func (berth) Configure(ctx context.Context, request provider.ConfigureRequest, response *provider.ConfigureResponse) {
	// The same run may install the server. Its resources can be planned without it, and the apply configures again.
	if !request.Config.Raw.IsFullyKnown() {
		return
	}
	var s settings
	if response.Diagnostics.Append(request.Config.Get(ctx, &s)...); response.Diagnostics.HasError() {
		return
	}
	api, err := s.connect()
	if err != nil {
		response.Diagnostics.AddError("Invalid settings for Berth", err.Error())
		return
	}
	response.ResourceData = api
}

func (s settings) connect() (_ *client.Client, err error) {
	config := client.Config{Server: cmp.Or(s.Server.ValueString(), os.Getenv("BERTH_SERVER"), "127.0.0.1:9090"), AllowPlaintext: s.AllowPlaintext.ValueBool()}
	if text := os.Getenv("BERTH_ALLOW_PLAINTEXT"); text != "" && s.AllowPlaintext.IsNull() {
		if config.AllowPlaintext, err = strconv.ParseBool(text); err != nil {
			return nil, fmt.Errorf("BERTH_ALLOW_PLAINTEXT must be true or false, not %q", text)
		}
	}
	if config.TLS, err = trusting(cmp.Or(s.CAFile.ValueString(), os.Getenv("BERTH_CA_FILE"))); err != nil {
		return nil, fmt.Errorf("ca_file: %w", err)
	}
	token, file := s.Token.ValueString(), s.TokenFile.ValueString()
	if token == "" && file == "" {
		token, file = os.Getenv("BERTH_TOKEN"), os.Getenv("BERTH_TOKEN_FILE")
	}
	if token != "" && file != "" {
		return nil, errors.New("give token or token_file, not both; check BERTH_TOKEN and BERTH_TOKEN_FILE too")
	}
	if config.Token = trimToken(token); file != "" {
		config.TokenSource = func(context.Context) (string, error) {
			content, err := os.ReadFile(file)
			return trimToken(string(content)), err
		}
	}
	return client.New(config)
}

// trimToken removes the line end and the byte order mark that an editor may have left.
func trimToken(text string) string { return strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")) }

// trusting returns settings that trust the CAs in a file beside the system's, or nil if there is no file.
func trusting(file string) (*tls.Config, error) {
	if file == "" {
		return nil, nil
	}
	certificates, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("%s holds no certificate in PEM form", file)
	}
	return &tls.Config{RootCAs: roots}, nil
}
