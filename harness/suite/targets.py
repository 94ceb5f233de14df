"""What `harness test` can be pointed at, and how each is read: a skill, a plugin or an instruction file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.cases.files import in_skill
from harness.cases.formats.graders import GraderTarget
from harness.cases.loading import NoCases, Suite, load_cases
from harness.core.grading.variant import VariantKind
from harness.core.log.snapshot import Snapshot
from harness.core.system.folders import skill_snapshot
from harness.suite.instruction_file import is_instruction_file, read_instructions
from harness.suite.plugin_folder import is_plugin, load_plugin_cases, plugin_snapshot

RECORDING = "tests/recording.jsonl"


def kind_of(path: Path) -> VariantKind:
    """Whatever is neither a plugin nor an instruction file is taken for a skill, and refused if it is none."""
    if is_instruction_file(path):
        return "instructions"
    return "plugin" if is_plugin(path) else "skill"


@dataclass(frozen=True)
class Target:
    path: Path
    """The folder of a skill or a plugin, or the instruction file."""
    kind: VariantKind = "skill"

    @property
    def folder(self) -> Path:
        return self.path.parent if self.kind == "instructions" else self.path

    @property
    def recording(self) -> str:
        """The recording's path from the folder.

        An instruction file shares its folder, so the path has the file's name.
        """
        return f"tests/{self.path.stem.lower()}-md.recording.jsonl" if self.kind == "instructions" else RECORDING

    def cases(self, named: Path | None, globs: Sequence[str] = (), *, in_plugin: bool = False) -> Suite:
        """The cases in the file or folder that the user named, or else the target's own."""
        match self.kind:
            case "skill":
                return load_cases(self.path, named, globs, with_siblings=in_plugin)
            case "plugin":
                return load_plugin_cases(self.path, named, globs)
            case "instructions":
                if named is None and not in_skill(self.folder):
                    fix = f"Run `harness init {self.path}` to write a first file, or name one with --cases."
                    raise NoCases("has no cases", source=self.path, fix=fix)
                return load_cases(self.folder, named, globs, target=GraderTarget(self.path.name))

    def snapshot(self, leave_out: Sequence[Path] = ()) -> Snapshot:
        """The copy that an agent gets."""
        match self.kind:
            case "skill":
                return skill_snapshot(self.path, leave_out=leave_out)
            case "plugin":
                return plugin_snapshot(self.path, leave_out)
            case "instructions":
                return read_instructions(self.path, self.path.name)
