version: v2
clean: true
inputs:
  - directory: proto
plugins:
  - local: .cache/tools/protoc-gen-go
    out: gen
    opt: paths=source_relative
  - local: .cache/tools/protoc-gen-go-grpc
    out: gen
    opt: paths=source_relative
  - local: .cache/tools/protoc-gen-grpc-gateway
    out: gen
    opt:
      - paths=source_relative
      # The server derives the mask itself, to give PATCH merge-patch semantics.
      - allow_patch_feature=false
  # Drafts, which tools/openapi joins and finishes.
  - local: .cache/tools/protoc-gen-openapiv3
    out: .cache/openapi
    opt: disable_default_errors=true
