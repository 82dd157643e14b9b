"""Go's compiler, vet and tests."""

from loopctl.toolkit.tool import Tool
from loopctl.tools.go.config import GO_BUILD, GO_TEST, GO_VET

TOOL = Tool(
    config=(GO_TEST, GO_VET, GO_BUILD),
    runs_as="go vet",
    safe_commands=("go build", "go test", "go vet"),
    build=("go.mod", "go build ./..."),
)
