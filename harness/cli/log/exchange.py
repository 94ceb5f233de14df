"""The commands that move things into and out of the log, and the one that checks it."""

import sys
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path

import click

from harness.console.options import FILE, FOLDER, PATH, db_option, json_option
from harness.console.output import exit_with, note, print_document, print_json
from harness.core.errors import BadInput
from harness.report.numbers import plural


@click.command("import")
@click.argument("paths", nargs=-1, required=True, type=PATH, metavar="FILE|FOLDER...")
@json_option
@db_option
def import_(paths: tuple[Path, ...], as_json: bool, db: Path) -> None:
    """Import transcripts and log exports.

    The format is told from the content: Claude Code's stream-json, json and session files, Codex's `exec --json` and
    rollout files, ATIF, and what `harness log export` writes. A file that the log has already adds nothing. A bad file
    is reported, the rest go in, and the exit code is 2.
    """
    from harness.importing.bulk import import_paths
    from harness.report.listings import imports_document

    done = import_paths(db, paths)
    if len(done.errors) == 1 and not done.runs:
        raise done.errors[0]
    runs = [*map(asdict, done.runs)]
    if as_json:
        errors = [{"path": error.source, "line": error.line, "cause": error.cause} for error in done.errors]
        print_json({"runs": runs, "errors": errors, "ignored": [*map(str, done.ignored)]})
    else:
        print_document(imports_document(runs))
    for path in done.ignored:
        note(f"{path}: is not in a known transcript format, and was left out.")
    if done.errors:
        causes = [str(error).partition("\n")[0] for error in done.errors]
        fixes = dict.fromkeys(error.fix for error in done.errors if error.fix)
        raise BadInput(
            "\n".join([f"{plural(len(causes), 'file')} could not be imported.", *causes]), fix="\n".join(fixes)
        )


@click.command()
@click.argument("names", nargs=-1, metavar="[RUN]...")
@click.option(
    "-o", "--output", type=FILE, help="Write here, compressed if it ends in .zst or .gz.  [default: standard output]"
)
@click.option("--as-replay", is_flag=True, help="Write one trial's memory calls, for `harness run --replay`.")
@json_option
@db_option
def export(names: tuple[str, ...], output: Path | None, as_replay: bool, as_json: bool, db: Path) -> None:
    """Export runs with all that they cite, or the whole log.

    `harness log import` merges an export into any log. This is also the safe way to copy a log that is in use.
    """
    from harness.core.log import exchange
    from harness.core.log.listing import newest_job_of
    from harness.core.log.store import Log
    from harness.core.system.output import writing

    output = None if output == Path("-") else output
    if as_json and output is None:
        raise click.UsageError("--json needs -o FILE, since the export itself would go to standard output.")
    if as_replay and len(names) != 1:
        raise click.UsageError("--as-replay takes exactly one run.")
    if output and output.exists() and db.exists() and output.samefile(db):
        raise BadInput("is the log itself", source=output, fix="Name another file with -o.")
    with Log(db) as log, writing(output) if output else nullcontext(sys.stdout.buffer) as file:
        run_ids = named = [*map(log.resolve, names)]
        if as_replay:
            from harness.jobs.audit.replays import replay_lines

            file.write(replay_lines(log.read(run_ids[0])))
        else:
            run_ids = exchange.with_related(log, run_ids) if names else sorted(log.run_ids())
            with exchange.compressing(file, output.name if output else "") as compressed:
                exchange.export(log, exchange.with_labels(log, run_ids), compressed)
        file.flush()
        jobs = {} if as_replay else {run_id: newest_job_of(log, run_id) for run_id in named}
    if as_json:
        print_json({"path": str(output), "runs": [{"run_id": run_id} for run_id in run_ids]})
    elif output:
        note(f"Wrote {plural(len(run_ids), 'run')} to {output}.")
    for trial, job in jobs.items():
        if job and job not in run_ids:
            note(f"{trial} is one trial of job {job}, which is left out. For the whole job: harness log export {job}")


@click.command()
@click.argument("results", nargs=-1, type=FILE, metavar="[RESULT.json]...")
@json_option
@db_option
def verify(results: tuple[Path, ...], as_json: bool, db: Path) -> None:
    """Check that nothing in the log was edited, dropped or reordered.

    A run that was cut off, removed or rewritten whole shows only against a result file that cites it, so name those
    that you have. The exit code is 1 if anything is wrong.
    """
    from harness.cli.log.verify import verify_log
    from harness.report.listings import verification_document

    found = verify_log(db, results)
    if as_json:
        print_json({"verdict": "fail" if found.problems else "pass", **asdict(found)})
    else:
        print_document(verification_document(found))
    exit_with("fail" if found.problems else "pass")


@click.command()
@click.argument("name", metavar="RUN|DIGEST")
@click.argument("folder", type=FOLDER)
@click.option("--workspace", is_flag=True, help="Write the trial's workspace as the agent left it, not the skill.")
@click.option("--force", is_flag=True, help="Write into a folder that is not empty. Its other files stay.")
@json_option
@db_option
def checkout(name: str, folder: Path, workspace: bool, force: bool, as_json: bool, db: Path) -> None:
    """Write a skill to FOLDER as a run had it.

    The log keeps no secrets. A file that held one is named, has a marker in its place, and never replaces a file that
    is there.
    """
    from harness.cli.log.checkout import check_out
    from harness.core.log.store import Log
    from harness.core.text.safe import printable

    with Log(db) as log:
        done = check_out(log, name, folder, workspace=workspace, force=force)
    if as_json:
        print_json(asdict(done))
    else:
        click.echo(printable(f"Wrote {plural(len(done.files), 'file')} to {folder} (digest {done.digest})."))
    for path in done.masked:
        outcome = "Put the secret back before use." if path in done.files else "The folder's own copy was kept."
        note(f"Warning: the log's {path} has a marker in place of a secret. {outcome}")
    for path, reason in done.omitted.items():
        note(f"Warning: {path} was never recorded: {reason}.")
