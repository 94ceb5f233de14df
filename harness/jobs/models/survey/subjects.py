"""Finds the skills of a survey, and reads each with its cases. Bad input is refused here, before the log is opened."""

import shlex
from dataclasses import replace

from harness.cases.loading import NoCases, Suite
from harness.core.errors import BadInput
from harness.jobs.models.inputs import find_scenarios, load_scenarios
from harness.jobs.models.options import ModelsOptions
from harness.suite.discovery import is_folder_to_search, targets_in
from harness.suite.report.headline import some_of
from harness.suite.selection import Selection
from harness.suite.subject import SkillUnderTest, find_target, read_target
from harness.suite.targets import Target


def read_skills(options: ModelsOptions) -> Selection:
    """One skill, or all that a folder holds. There, one that can't be read leaves the others their answers."""
    if not is_folder_to_search(options.skill):
        return Selection(subjects=[_read(find_target(options.skill), options)])
    if options.cases or options.scenarios or options.globs or options.difficulties:
        fix = "Name one skill, or leave out --cases, --case, --scenarios and --difficulty."
        raise BadInput("is a folder of skills, and the options pick the cases of one", source=options.skill, fix=fix)
    found = Selection(is_search=True)
    for target in targets_in(options.skill):
        try:
            subject = _read(target, options)
            subject.suite.require_inputs()
            found.subjects.append(subject)
        except NoCases:
            found.untested.append(str(target.path))
        except BadInput as error:
            found.refuse(target.path, error)
    if found.untested and not (found.subjects or found.unreadable):
        cause = f"none of the skills in it has cases ({some_of(found.untested)}), so there is nothing to run"
        fix = f"Write some with `{shlex.join(['harness', 'init', found.untested[0]])}`."
        raise BadInput(cause, source=options.skill, fix=fix)
    if not (found.subjects or found.unreadable):
        fix = "Name a skill's folder, or write cases with `harness init SKILL`."
        raise BadInput("has no SKILL.md with cases in or under it", source=options.skill, fix=fix)
    return found


def _read(target: Target, options: ModelsOptions) -> SkillUnderTest:
    """A skill with its cases, or with its scenarios if it has no cases or the options are about scenarios."""
    folder = target.folder
    if not (options.scenarios or options.difficulties):
        try:
            return read_target(target, replace(options, ab=False))
        except NoCases:
            if options.cases or not find_scenarios(folder).exists():
                raise
    read = load_scenarios(folder, options.scenarios, options.globs, options.difficulties)
    suite = Suite(
        cases=tuple(read.plain_cases),
        inputs=read.inputs,
        warnings=tuple(read.warnings),
        sources=(read.source,),
        absent=tuple(read.absent),
        left_out=tuple(read.left_out),
    )
    skill = target.snapshot([read.source, options.db, options.out_dir])
    return SkillUnderTest(target.path, skill, suite, None, kind=target.kind)
