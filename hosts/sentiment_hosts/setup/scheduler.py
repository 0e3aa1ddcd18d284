"""Plans that have the user's systemd or launchd keep a command running, or run it on a timer."""

import os
import plistlib
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from sentiment_hosts.setup.plan import Plan, records_folder
from sentiment_hosts.setup.system import python_command
from sentiment_streams.settings import Settings, find_config_file

EVERY_MINUTES = 10
_RESTART_SECONDS = 5
# As long as systemd waits. `sentiment up` erases people's words last, and launchd would kill it
# after a few seconds.
_STOP_SECONDS = 90


@dataclass(frozen=True)
class Job:
    name: str
    description: str
    arguments: list[str]
    """For the `sentiment` command."""
    variables: Mapping[str, str]
    hours: list[int] | None = None
    """Run every ten minutes in these hours of the day, rather than all the time."""


def carried_variables(settings: Settings, config: Path | None, *prefixes: str) -> dict[str, str]:
    """The settings of this shell, which a job would not otherwise have."""
    wanted = ("SENTIMENT_", *prefixes)
    variables = {name: value for name, value in os.environ.items() if name.startswith(wanted)}
    variables["SENTIMENT_DATA_DIR"] = str(settings.data_dir.absolute())
    if config := config or find_config_file():
        variables["SENTIMENT_CONFIG"] = str(config.absolute())
    return dict(sorted(variables.items()))


def schedule(job: Job, settings: Settings) -> Plan:
    return (_launchd_plan if sys.platform == "darwin" else _systemd_plan)(job, settings)


def _systemd_plan(job: Job, settings: Settings) -> Plan:
    units = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd/user"
    # Not in the unit, whose `Environment=` lines `systemctl show` prints.
    environment = records_folder(settings) / f"{job.name}.env"
    command = " ".join(map(_unit_word, python_command("sentiment_cli", *job.arguments)))
    heading = f"[Unit]\nDescription={job.description}\n\n"
    service = (
        f"{heading}[Service]\nExecStart={command}\n"
        f"EnvironmentFile={str(environment).replace('%', '%%')}\nUMask=0077\n"
    )
    files = {environment: "".join(map(_environment_line, job.variables.items()))}
    if job.hours is None:
        unit = f"{job.name}.service"
        files[units / unit] = (
            f"{service}Restart=on-failure\nRestartSec={_RESTART_SECONDS}\n"
            # `sentiment up` stops its own children, in the right order.
            "KillMode=mixed\n\n[Install]\nWantedBy=default.target\n"
        )
    else:
        unit = f"{job.name}.timer"
        hours = ",".join(f"{hour:02}" for hour in job.hours)
        files[units / f"{job.name}.service"] = f"{service}Type=oneshot\n"
        files[units / unit] = (
            f"{heading}[Timer]\nOnCalendar=*-*-* {hours}:00/{EVERY_MINUTES}\n\n"
            "[Install]\nWantedBy=timers.target\n"
        )
    systemctl = ["systemctl", "--user"]
    return Plan(
        # Without this, a user's units wait for a login and stop at the logout.
        first_commands=[["loginctl", "enable-linger"]],
        files=files,
        commands=[
            [*systemctl, "daemon-reload"],
            [*systemctl, "enable", unit],
            [*systemctl, "restart", unit],
        ],
        undo_commands=[[*systemctl, "disable", "--now", unit]],
        check_commands=[[*systemctl, "is-active", unit]],
        notes=[f"Its log: journalctl --user -u {job.name}"],
    )


def _launchd_plan(job: Job, settings: Settings) -> Plan:
    label = f"local.{job.name}"
    path = Path.home() / "Library/LaunchAgents" / f"{label}.plist"
    log = records_folder(settings) / f"{job.name}.log"
    agent: dict[str, object] = {
        "Label": label,
        "ProgramArguments": python_command("sentiment_cli", *job.arguments),
        "EnvironmentVariables": dict(job.variables),
        "StandardErrorPath": str(log),
        "Umask": 0o077,
    }
    if job.hours is None:
        agent |= {
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ExitTimeOut": _STOP_SECONDS,
        }
    else:
        minutes = range(0, 60, EVERY_MINUTES)
        agent["StartCalendarInterval"] = [
            {"Hour": hour, "Minute": minute} for hour in job.hours for minute in minutes
        ]
    domain = f"gui/{os.getuid()}"
    unload = ["launchctl", "bootout", f"{domain}/{label}"]
    return Plan(
        # launchd reads an agent's file only as it loads it.
        first_commands=[unload],
        files={path: plistlib.dumps(agent).decode()},
        commands=[["launchctl", "bootstrap", domain, str(path)]],
        # `bootout` returns before the old job has gone. Until then, `bootstrap` fails with
        # "Input/output error" or "Operation already in progress".
        busy_exit_codes=[5, 37],
        undo_commands=[unload],
        check_commands=[["launchctl", "print", f"{domain}/{label}"]],
        notes=[f"Its log: {log}"],
    )


def _unit_word(word: str) -> str:
    """Quote a word of `ExecStart=`, where systemd expands `%` and `$`."""
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return '"' + escaped.replace("%", "%%").replace("$", "$$") + '"'


def _environment_line(variable: tuple[str, str]) -> str:
    name, value = variable
    escaped = re.sub(r'["\\`$]', r"\\\g<0>", value)
    return f'{name}="{escaped}"\n'
