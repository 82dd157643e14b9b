"""The tools as the model sees them. Each class's name and text are what it is sent."""

from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_snake


class Call(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")
    acts: ClassVar[bool] = False
    """It may change something, so a dry run leaves it out."""

    @property
    def subject(self) -> str:
        return str(next(iter(dict(self).values()), ""))


class ReadFile(Call):
    """Read a text file. A long one comes in parts."""

    path: str
    start_line: int = Field(1, ge=1)


class ListDir(Call):
    """List a folder."""

    path: str = "."


class WriteFile(Call):
    """Create a file, or replace all of it. For a part of a file, use edit_file."""

    acts = True
    path: str
    content: str


class EditFile(Call):
    """Replace text in a file. It fails unless old_string is there exactly once."""

    acts = True
    path: str
    old_string: str = Field(min_length=1)
    new_string: str


class DeleteFile(Call):
    """Delete one file."""

    acts = True
    path: str


class RunCommand(Call):
    """Run a shell command in the workspace, with no input. It must end by itself."""

    acts = True
    cmd: str = Field(min_length=1)
    cwd: str = "."


class RunTest(Call):
    """Run the project's tests. Give cmd only to run some of them."""

    acts = True
    cmd: str = ""


class RunBuild(Call):
    """Run the project's build. Give cmd only if the usual one is wrong."""

    acts = True
    cmd: str = ""


class SearchCodebase(Call):
    """Find the lines that match a regular expression, in a file or below a folder."""

    pattern: str = Field(min_length=1)
    path: str = "."


class SearchWeb(Call):
    """Search the web, for five results with their URLs."""

    query: str = Field(min_length=1)


class AskUser(Call):
    """Ask what only the user can decide. If nobody is there, your work ends as blocked."""

    question: str


class DeclareDone(Call):
    """End your work, once it is complete and you have verified it."""

    summary: str


class DeclareFailed(Call):
    """End your work because it cannot be done. Say what you tried."""

    reason: str


TOOLS = {to_snake(kind.__name__): kind for kind in Call.__subclasses__()}
READING = (ReadFile, ListDir, SearchCodebase)
"""All that a read-only agent may call."""


def schema_of(kind: type[Call]) -> dict[str, Any]:
    schema = kind.model_json_schema()
    properties = {name: {"type": each["type"]} for name, each in schema["properties"].items()}
    return {"type": "object", "properties": properties, "required": schema.get("required", [])}


def read_call(name: str, arguments: str) -> Call:
    """Check a call's name and arguments. Raises ValueError, with what the model must put right."""
    if name not in TOOLS:
        raise ValueError(f"There is no tool {name:.80}. The tools are {', '.join(TOOLS)}.")
    try:
        return TOOLS[name].model_validate_json(arguments or "{}")
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, each['loc'])) or 'arguments'}: {each['msg']}" for each in error.errors()
        )
        raise ValueError(f"The arguments of {name} are wrong. {'; '.join(faults)}.") from error
