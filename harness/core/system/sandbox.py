"""The sandbox: an `Environment` in which a process gets only the access that it is launched with.

Anthropic's sandbox-runtime (`srt`) does the confining, with bubblewrap on Linux and Seatbelt on macOS. This module only
says what to allow. `srt` is started in a folder of its own, since it plants stand-in dotfiles where it is started.
"""

import os
import pwd
import re
import shlex
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from harness.core.errors import HarnessError
from harness.core.system import installations, process
from harness.core.system.environment import Access, Host, Launch, Server
from harness.core.system.version_managers import manager_folders
from harness.core.system.workspace import fresh_environment, scratch
from harness.core.text.jsonio import to_json

PROGRAM = "srt"
_INSTALL = "npm install -g @anthropic-ai/sandbox-runtime"
_LINUX_PACKAGES = {"bwrap": "bubblewrap", "socat": "socat", "rg": "ripgrep"}
_PROBE_SECONDS = 60
_SHARED_FOLDERS = ("/tmp", "/var/tmp", "/var/folders")
_WRITABLE_BY_DEFAULT = ("/tmp/claude", "/private/tmp/claude")
_PROXY = re.compile(r"(HTTPS?|ALL|NO)_PROXY", re.IGNORECASE)
_NAMES_A_FILE = ("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE")
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
# On Linux `srt` starts the relay to its proxy in the background, and a quick program would find nobody listening.
_WAIT_FOR_PROXY = """\
port=$(printf ':%04X ' "${HTTP_PROXY##*:}")
for _ in $(seq 200); do grep -qs "$port" /proc/net/tcp /proc/net/tcp6 && break; sleep 0.01; done"""


class SandboxUnavailable(HarnessError):
    """The sandbox can't start, so nothing was run."""


@dataclass(frozen=True)
class Sandbox(Host):
    """A sandbox that uses the host's own folders, so files are put in and collected as they are on the host."""

    hosts: Sequence[str] = ()
    """The hosts that the user lets every process connect to."""
    private: Sequence[Path] = ()
    """Hidden even where they lie among the system's or a program's folders: the log, the cases, the project."""
    programs: Sequence[Path] = ()
    """The programs that the user named, which need not be on `PATH`."""

    confines = True

    @contextmanager
    def launch(self, wanted: Launch, access: Access) -> Iterator[Launch]:
        # Sockets are made in this folder, and their paths must be short.
        with scratch(Path("/tmp")) as folder:
            state, sockets, script, settings = (folder / name for name in ("state", "tmp", "run.sh", "settings.json"))
            state.mkdir()
            sockets.mkdir()
            named = [path for path in map(Path, wanted.argv) if installations.is_program(path)]
            readable = [
                script,
                sockets,
                *access.readable,
                *(part for path in named for part in installations.of_program(path)),
            ]
            readable += [Path(wanted.env[name]) for name in _NAMES_A_FILE if wanted.env.get(name)]
            granted = Access([state, *access.writable], readable, [*self.hosts, *access.hosts])
            script.write_bytes(os.fsencode(_script(wanted, granted.hosts, state / "started")))
            settings.write_bytes(to_json(self._settings(granted)))
            env = {name: value for name, value in os.environ.items() if _PROXY.fullmatch(name)}
            env |= {"PATH": _real_path(os.environ.get("PATH", os.defpath)), "HOME": str(folder), "TMPDIR": str(sockets)}
            yield Launch([_program(), "--settings", str(settings), "--", "/bin/sh", str(script)], folder, env)
            if not os.path.lexists(state / "started"):
                raise SandboxUnavailable("the sandbox did not start", fix="`harness doctor` says what it needs.")

    @contextmanager
    def connect(self, server: Server, folder: Path) -> Iterator[Server]:
        """The server stays outside, and talks through two named pipes, since the sandbox allows no local socket."""
        pipes = Path(tempfile.mkdtemp(prefix="server-", dir=folder))
        requests, replies = pipes / "requests", pipes / "replies"
        os.mkfifo(requests)
        os.mkfifo(replies)
        # Each pipe is opened for both reading and writing, so that the server outlives each of its clients.
        redirect = 'requests=$0 replies=$1; shift; exec "$@" <>"$requests" 1<>"$replies"'
        argv = ["/bin/sh", "-c", redirect, str(requests), str(replies), server["command"], *server["args"]]
        stop = threading.Event()
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(process.run, argv, cwd=folder, env=server.get("env", {}), cancel=stop)
            try:
                relay = 'cat "$1" & trap "kill $!" EXIT; trap exit INT TERM; cat > "$0"'
                yield {"command": "/bin/sh", "args": ["-c", relay, str(requests), str(replies)]}
            finally:
                stop.set()
        running.result()

    def check(self) -> None:
        """Raise `SandboxUnavailable`, with what to do about it, unless a program really runs in the sandbox."""
        if steps := _missing_programs():
            raise SandboxUnavailable("the sandbox is not installed", fix=f"Run {' and '.join(steps)}.")
        complaint = ""
        try:
            with scratch() as root:
                wanted = Launch(["true"], root, fresh_environment(root / "home"))
                with self.launch(wanted, Access(writable=[root])) as launch:
                    ended = process.run(launch.argv, cwd=launch.cwd, env=launch.env, timeout_s=_PROBE_SECONDS)
                    complaint = ended.complaint
        except (SandboxUnavailable, OSError) as error:
            fix = f"It needs Node.js 20.11 or later, and a current `{_INSTALL}`."
            if sys.platform == "linux":
                fix += " It also needs user namespaces, which many containers, and Ubuntu from 24.04 on, restrict."
            cause = complaint or str(error).partition("\n")[0]
            raise SandboxUnavailable(f"the sandbox can't start: {cause}", fix=fix) from error

    def _settings(self, granted: Access) -> dict[str, Any]:
        writable = [path.resolve() for path in granted.writable]
        readable = [*self._installed, *self._without_users_folders(path.resolve() for path in granted.readable)]
        hidden = [path for path in self._hidden if path not in writable]
        return {
            "network": {"allowedDomains": list(granted.hosts), "deniedDomains": []},
            "filesystem": {
                "denyRead": _existing(hidden),
                "allowRead": _existing([*_beside(writable, readable), *writable]),
                "allowWrite": _existing(writable),
                "denyWrite": list(_WRITABLE_BY_DEFAULT),
            },
        }

    @cached_property
    def _users_folders(self) -> list[Path]:
        """The home, and the folders that hold other programs' temporary files and other trials."""
        folders = [Path.home(), Path(tempfile.gettempdir()), *map(Path, _SHARED_FOLDERS)]
        with suppress(KeyError):  # a container's user may have no entry
            folders.append(Path(pwd.getpwuid(os.getuid()).pw_dir))
        return [folder.resolve() for folder in folders]

    def _without_users_folders(self, paths: Iterable[Path]) -> list[Path]:
        """A program that lies directly in the home must not make the whole home readable."""
        return [path for path in paths if not any(folder.is_relative_to(path) for folder in self._users_folders)]

    @cached_property
    def _hidden(self) -> list[Path]:
        top = [path for path in Path("/").iterdir() if not path.is_symlink()]
        named = [*self._users_folders, *(path.resolve() for path in self.private), *map(Path, _WRITABLE_BY_DEFAULT)]
        return [path for path in (*top, *named) if path not in (Path("/"), *installations.SYSTEM_FOLDERS)]

    @cached_property
    def _installed(self) -> list[Path]:
        """The folders of the programs that a trial may start, `srt`'s own helpers among them."""
        found = [*installations.on_search_path(installations.search_path(os.environ.get("PATH", os.defpath)))]
        found += installations.own_installation()
        found += (folder.resolve() for folder in manager_folders().values())
        private = [path.resolve() for path in self.private]
        for program in (Path(_program()), *self.programs):
            found += installations.of_program(program)
            # A script in the project may import its neighbours.
            folder = program.parent.resolve()
            if folder.is_relative_to(Path.cwd()) and not any(path.is_relative_to(folder) for path in private):
                found.append(folder)
        needed = [path for path in found if any(path.is_relative_to(hidden) for hidden in self._hidden)]
        return self._without_users_folders(dict.fromkeys(needed))


def _program() -> str:
    return str(Path(shutil.which(PROGRAM) or PROGRAM).absolute())


def _missing_programs() -> list[str]:
    """The commands that would install what is missing."""
    steps = [] if shutil.which(PROGRAM) else [f"`{_INSTALL}`"]
    packages = [package for program, package in _LINUX_PACKAGES.items() if not shutil.which(program)]
    if sys.platform == "linux" and packages:
        steps.append(f"`sudo apt-get install {' '.join(packages)}` (or your system's equivalent)")
    return steps


def _beside(writable: Sequence[Path], readable: Iterable[Path]) -> Iterator[Path]:
    """`srt` makes all of a readable folder read-only, so one that holds a writable folder is named in parts."""
    for path in readable:
        if any(path in inner.parents for inner in writable):
            yield from _beside(writable, (part for part in path.iterdir() if not part.is_symlink()))
        else:
            yield path


def _existing(paths: Iterable[Path]) -> list[str]:
    return list(dict.fromkeys(str(path) for path in paths if os.path.lexists(path)))


def _real_path(path_variable: str) -> str:
    return os.pathsep.join(map(str, installations.search_path(path_variable)))


def _script(wanted: Launch, hosts: Sequence[str], started: Path) -> str:
    """What runs inside. It carries the variables, so they neither reach `srt` nor show in a list of processes."""
    env = {name: value for name, value in wanted.env.items() if name.isidentifier() and not _PROXY.fullmatch(name)}
    env["PATH"] = _real_path(env.get("PATH", os.defpath))
    # An allowed host is reached only through the proxy, even on loopback. Any other loopback is the sandbox's own.
    own = [name.strip("[]") for name in _LOOPBACK if not any(host.startswith(name) for host in hosts)]
    env["NO_PROXY"] = env["no_proxy"] = ",".join(own)
    program, *arguments = wanted.argv
    if program.startswith("/"):  # A link on the way to its folder may be hidden.
        program = str(Path(program).parent.resolve() / Path(program).name)
    lines = [
        _WAIT_FOR_PROXY if hosts and sys.platform == "linux" else "",
        *(f"export {name}={shlex.quote(value)}" for name, value in env.items()),
        f"cd {shlex.quote(str(wanted.cwd))} && : > {shlex.quote(str(started))} || exit",
        shlex.join([program, *arguments]),
        "exit",  # with the program's status: `srt` would report 0 for one that a signal ended
    ]
    return "\n".join(lines) + "\n"
