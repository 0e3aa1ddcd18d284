"""The command, in each coding host's format, with which a person hands it their digest.

The digest holds words from other chats, so each format is told that the model may not invoke it.
The digest carries its own brief, and these files only get it to the model.
"""

import shlex

import tomlkit

from sentiment_engine.authorship.machine_text import DIGEST_LABEL
from sentiment_hosts.setup.system import python_command

NAME = "sentiment-rules"
_DESCRIPTION = "Propose rules from what you keep telling your assistant in this project"
_DIGEST = "report --digest --project ."


def claude_code_files() -> dict[str, str]:
    command = f"{_sentiment()} {_DIGEST}"
    header = _front_matter(f"allowed-tools: [{_quoted(f'Bash({command})')}]")
    return {f"commands/{NAME}.md": header + _with_output(f"!`{command}`")}


def gemini_files() -> dict[str, str]:
    """Gemini CLI offers no custom command to the model."""
    prompt = _with_output(f"!{{{_sentiment()} {_DIGEST}}}")
    return {f"commands/{NAME}.toml": tomlkit.dumps({"description": _DESCRIPTION, "prompt": prompt})}


def codex_files() -> dict[str, str]:
    """A skill. Cursor reads this folder too, so it has the switches of both."""
    return {
        f"skills/{NAME}/SKILL.md": _front_matter(f"name: {NAME}") + _for_model_to_run(),
        f"skills/{NAME}/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n",
    }


def cursor_files() -> dict[str, str]:
    """Cursor offers no command to the model."""
    return {f"commands/{NAME}.md": _for_model_to_run()}


def _front_matter(line: str) -> str:
    return f"---\n{line}\ndescription: {_DESCRIPTION}\ndisable-model-invocation: true\n---\n"


def _with_output(placeholder: str) -> str:
    """For a host that runs the command itself, and puts the output in the placeholder's place."""
    return _template(
        "The digest of my past chats follows. If it was saved to a file, read all of that file.",
        f"\n{placeholder}\n",
    )


def _for_model_to_run() -> str:
    """Through a file, because these hosts cut a command's output far below the digest's size."""
    return _template(
        "Write the digest of my past chats to a file, by running this in the project's folder:",
        f'\n```sh\n{_sentiment()} {_DIGEST} --output "$(mktemp)"\n```\n\n'
        "Read all of the file that it names, in parts if you must, and then delete the file.\n",
    )


def _template(opening: str, ending: str) -> str:
    """The label keeps the whole turn from being scored as the person's words."""
    return (
        f"{DIGEST_LABEL}\nFollow the brief at the top of the digest. Where it says to run "
        f"`sentiment`, run `{_sentiment()}`.\n{opening}\n{ending}"
    )


def _sentiment() -> str:
    """The host's PATH need not hold this installation."""
    return shlex.join(python_command("sentiment_cli"))


def _quoted(text: str) -> str:
    """As a YAML string."""
    return "'" + text.replace("'", "''") + "'"
