"""The schema of a settings file. Descriptions come from the flags."""

from loopctl.cli import options
from loopctl.settings.loading import FORMAT_VERSION
from loopctl.settings.values import Settings
from scripts.reference.plain import Schema, Untitled

_TEXTS: Schema = {"type": "array", "items": {"type": "string"}}
_SERVER: Schema = {
    "type": "object",
    "required": ["command", "extensions"],
    "additionalProperties": False,
    "properties": {
        "command": {"anyOf": [{"type": "string"}, _TEXTS]},
        "extensions": {"anyOf": [{"type": "string"}, _TEXTS, {"type": "object"}]},
        "env": {"type": "object", "additionalProperties": {"type": "string"}},
        "initialization-options": {"type": "object"},
        "settings": {"type": "object"},
        "settle": {"type": "string"},
    },
}
_WITHOUT_FLAG = {
    "build-command": "What the built-in agent's run_build runs, in place of what is detected.",
    "session": "The built-in agent's sessions.",
    "compaction": "When the built-in agent summarises its conversation.",
    "checkpoints": "auto has the built-in agent take one before every write or deletion.",
}


def schema() -> Schema:
    found = Settings.model_json_schema(schema_generator=Untitled)
    sections = {name: _as_in_toml(it) for name, it in found["$defs"].items() if name != "LanguageServer"}
    properties = _as_in_toml(found)["properties"]
    properties.pop("servers")
    flags = {
        name: option.help for option in (*options.AGENT, *options.RUN, *options.LOOP) for name in option.opts
    }
    for name, value in properties.items():
        value["description"] = _WITHOUT_FLAG.get(name) or flags[f"--{name}"]
    return {
        "title": "loopctl settings",
        "description": ".loopctl.toml, the user's config.toml, or [tool.loopctl] in pyproject.toml.",
        "type": "object",
        "additionalProperties": False,
        "properties": {
            "version": {"const": FORMAT_VERSION, "description": "Of this format."},
            **properties,
            "servers": {
                "description": "Language servers.",
                "type": "object",
                "additionalProperties": _SERVER,
            },
        },
        "$defs": sections,
    }


def _as_in_toml(model: Schema) -> Schema:
    return model | {
        "properties": {name.replace("_", "-"): _value(it) for name, it in model["properties"].items()}
    }


def _value(field: Schema) -> Schema:
    """TOML has no null, and a duration's default is not kept as it is written."""
    forms = [form for form in field.get("anyOf", ()) if form != {"type": "null"}]
    is_duration = any("const" in form for form in forms)
    kept = {key: it for key, it in field.items() if key in ("type", "$ref") or key.lower().endswith("imum")}
    if field.get("default") is not None and not is_duration:
        kept["default"] = field["default"]
    return kept | ({"anyOf": forms} if forms[1:] else forms[0] if forms else {})
