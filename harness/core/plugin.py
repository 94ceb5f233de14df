"""A Claude Code plugin's parts, read from its files. Nothing here raises: a part that can't be read is not listed."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from harness.core.errors import BadInput
from harness.core.log.snapshot import Snapshot
from harness.core.skill import SKILL_FILE, Skill, parse_skill
from harness.core.text.jsonio import parse_json

MANIFEST = ".claude-plugin/plugin.json"
UNNAMED = "sut"
"""The name of the plugin that a lone skill is put in, so that Claude Code knows the skill as `sut:NAME`."""
SERVER_PREFIX = "plugin_"
"""How the name of a plugin's own MCP server starts in a run."""

_SLASH_COMMAND = re.compile(r"/(?:[\w.-]+:)?(\w[\w.-]*)(?!\S)")
_TOOL_NAME = re.compile(r"([\w*-]+)(?:\([^)]*\))?")


@dataclass(frozen=True)
class Plugin:
    snapshot: Snapshot = field(default_factory=Snapshot)

    @cached_property
    def manifest(self) -> Mapping[str, Any]:
        return self._json(MANIFEST)

    @property
    def name(self) -> str:
        return str(self.manifest.get("name") or self.snapshot.name)

    @cached_property
    def skills(self) -> dict[str, str]:
        """Each skill's folder, by the skill's name. The folder of a skill at the plugin's top is empty."""
        places = {"skills", *self._listed_paths("skills")}
        folders = [posixpath.dirname(path) for path in self.snapshot.files if posixpath.basename(path) == SKILL_FILE]
        loaded = (folder for folder in folders if not folder or {folder, posixpath.dirname(folder)} & places)
        return {posixpath.basename(folder) or self.skill_in("").name or self.name: folder for folder in loaded}

    def skill_in(self, folder: str) -> Skill:
        return self._document(posixpath.join(folder, SKILL_FILE))

    @cached_property
    def commands(self) -> dict[str, str]:
        """Each slash command's file, by the command's name."""
        return self._markdown_files("commands")

    @cached_property
    def agents(self) -> dict[str, str]:
        """Each subagent's file, by the subagent's name."""
        return self._markdown_files("agents")

    @cached_property
    def servers(self) -> dict[str, Mapping[str, Any]]:
        """The MCP servers by name, with their variables not yet filled in."""
        return self._servers("mcpServers", ".mcp.json")

    @property
    def server_bundles(self) -> list[str]:
        """The MCP servers that come packed in an archive."""
        return [path for path in self._listed_paths("mcpServers") if path.endswith((".mcpb", ".dxt"))]

    @cached_property
    def hooks(self) -> list[tuple[str, str]]:
        """Each hook's event, with the command that it runs, the address that it calls or the prompt that it asks."""
        configs = [*self._configs("hooks", "hooks/hooks.json"), *(one.fields.get("hooks") for one in self._documents)]
        return [
            (event, str(hook.get("command") or hook.get("url") or hook.get("prompt") or hook.get("type")))
            for config in _mappings(configs)
            for event, groups in config.items()
            for group in _mappings(groups)
            for hook in _mappings(group.get("hooks") or group)
        ]

    @property
    def language_servers(self) -> dict[str, Mapping[str, Any]]:
        return self._servers("lspServers", ".lsp.json")

    @property
    def tools(self) -> set[str]:
        """The names of the tools that its skills and commands grant themselves, and that its subagents ask for."""
        written = (one.fields.get("allowed-tools") or one.fields.get("tools") or "" for one in self._documents)
        lists = (" ".join(map(str, tools)) if isinstance(tools, list) else str(tools) for tools in written)
        return {name for tools in lists for name in _TOOL_NAME.findall(tools)}

    @cached_property
    def _documents(self) -> list[Skill]:
        """The skills, commands and subagents, which all have the form of a SKILL.md."""
        others = [*self.commands.values(), *self.agents.values()]
        return [*map(self.skill_in, self.skills.values()), *map(self._document, others)]

    def _document(self, path: str) -> Skill:
        return parse_skill(Snapshot(files={SKILL_FILE: self.snapshot.files[path]}))

    def _markdown_files(self, key: str) -> dict[str, str]:
        places = self._listed_paths(key) or [key]
        return {
            posixpath.basename(path).removesuffix(".md"): path
            for path in self.snapshot.files
            if path.endswith(".md") and any(f"{path}/".startswith(f"{place}/") for place in places)
        }

    def _listed(self, key: str) -> list[Any]:
        value = self.manifest.get(key)
        return value if isinstance(value, list) else [value]

    def _listed_paths(self, key: str) -> list[str]:
        paths = (posixpath.normpath(entry) for entry in self._listed(key) if isinstance(entry, str))
        return ["" if path == "." else path for path in paths]

    def _servers(self, key: str, usual_file: str) -> dict[str, Mapping[str, Any]]:
        configs = self._configs(key, usual_file)
        return {name: server for config in configs for name, server in config.items() if isinstance(server, Mapping)}

    def _configs(self, key: str, usual_file: str) -> Iterator[Mapping[str, Any]]:
        """What the usual file holds, and what the manifest names or holds in place. Each may be wrapped in `key`."""
        in_files = [self._json(path) for path in dict.fromkeys([usual_file, *self._listed_paths(key)])]
        for config in _mappings([*in_files, *self._listed(key)]):
            yield from _mappings(config.get(key, config))

    def _json(self, path: str) -> Mapping[str, Any]:
        with suppress(KeyError, BadInput):
            return next(iter(_mappings(parse_json(self.snapshot.files[path].text))), {})
        return {}


def slash_command(message: str) -> tuple[str, str]:
    """The name in a message's opening `/NAME` or `/PLUGIN:NAME`, and the rest. Without one, the name is empty."""
    found = _SLASH_COMMAND.match(message)
    return (found[1], message[found.end() :]) if found else ("", message)


def _mappings(value: Any) -> list[Mapping[str, Any]]:
    """The mappings in a list, or the one mapping that the value is."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, Mapping)]
