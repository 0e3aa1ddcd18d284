"""What the HTTP routes, the hooks and the MCP server share.

- The running bridge: `bridge`, `chats`, `metrics`, `open_files` and `version`.
- Requests and their answers: `inputs`, `answers`, `schemas` and `failures`.
- The coding assistants that it knows: `hosts`.
- How a local client finds the service and verifies it: `addresses`, `proof` and `service_access`.
"""
