version: v2
modules:
  - path: proto
  # Third-party imports, written by tools/protoimports.
  - path: .cache/proto
lint:
  use:
    - STANDARD
    - COMMENTS
  except:
    # Enums appear in JSON, where READY reads better than STATE_READY.
    - ENUM_VALUE_PREFIX
    # Google's AIPs have methods return the resource, from a service named for it.
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_RESPONSE_STANDARD_NAME
    - SERVICE_SUFFIX
breaking:
  use:
    - FILE
