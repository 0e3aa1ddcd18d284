"""Two months of made-up sessions: `python -m tests.history.report.sample FOLDER` writes them."""

import random
import sys
from itertools import product
from pathlib import Path

from tests.history.report.sessions import Session

PROJECTS = ("/home/ada/storefront", "/home/ada/billing-api", "/home/ada/docs-site")
TASKS = ("Add a test for", "Tidy the logging in", "Document", "Add paging to", "Add types to")
PARTS = ("the basket", "the invoice export", "the search page", "the login form", "the price feed")
PLACES = [
    f"in the {shop} {app}."
    for shop in ("Irish", "Danish", "Swiss", "Polish", "Greek")
    for app in ("shop", "kiosk", "app")
]


def lost_row(session):
    return (
        session.says("The invoice export drops the last row. Could you take a look?")
        .runs("pytest tests/test_export.py")
        .answers("Fixed. I also moved the exporter to a new streaming writer.")
        .says("I didn't ask for a rewrite. Same missing row, third time now.")
        .answers("You're right, I changed more than you asked for. I'll restore the old writer.")
        .says("Thanks, that works.")
    )


def skipped_test(session):
    return (
        session.says("Get the checkout tests passing before the release.")
        .answers("All green now. I marked two flaky tests as skipped.")
        .says("No, that's wrong! Never skip a failing test to make the build pass.")
        .answers("I apologise. I'll put them back and find the cause.")
        .says("Good, thanks.")
    )


def refusal(request, command, words):
    return lambda session: (
        session.says(request).is_refused(command, words).answers().says("Thanks.")
    )


def relapse(request, words):
    def steps(session):
        session.says(request).runs("pnpm test").answers("This should work now.").says(words)
        return session.answers("I found the real cause.").says("Great, that works. Thanks!")

    return steps


def interrupt(session):
    session.says("Rename the order model.").runs("grep -r Order .").is_interrupted()
    return session.says("I meant the class in the admin folder.").answers()


TROUBLES = (
    refusal("Add the date picker.", "npm install flatpickr", "Always use pnpm, never npm."),
    refusal("Update the lock file.", "npm update", "no, use pnpm, never npm"),
    refusal(
        "Install the chart library.", "npm i uplot", "I already told you: use pnpm, never npm."
    ),
    refusal("Publish the branch.", "git push --force", "No, that's wrong. Rebase before you push."),
    refusal("Open a pull request.", "git push origin HEAD", "rebase first"),
    lost_row,
    skipped_test,
    *[interrupt] * 3,
    *[refusal("Clear the cache.", "rm -rf .cache build", None)] * 3,
    relapse("Make the basket total include tax.", "ugh, it's still broken. Same error again."),
    relapse("The login form loses its focus ring.", "Still not working, and I already tried that."),
    relapse("Stop the price feed from timing out.", "That changed nothing. It still fails."),
)


def write_sample(folder):
    chance = random.Random(5)
    requests = list(product(TASKS, PARTS, PLACES))
    chance.shuffle(requests)
    troubled = chance.sample(range(56), len(TROUBLES))
    for number in range(56):
        model = "model-b" if number % 3 else "model-a"
        session = Session(f"session-{number}", number + 4, PROJECTS[number % 5 // 2], model)
        if number in troubled:
            TROUBLES[troubled.index(number)](session).answers()
        session.chats(*(" ".join(requests.pop()) for _ in range(chance.randint(3, 6))))
        if number in range(1, 30, 2):
            session.chats("Always run the linter before you commit.")
        session.save(folder)
    return folder


if __name__ == "__main__":
    write_sample(Path(sys.argv[1]))
