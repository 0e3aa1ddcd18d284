"""The short form of the fault suite. `python -m tests.faults.long` runs the long one."""

import pytest

from tests.faults.trial import FAULTS, QUICK_RESTART, SHORT_LOGINS, Trial
from tests.support.kafka import start_cluster

SEED = 1


@pytest.mark.integration
@pytest.mark.timeout(600)
def test_every_kind_of_fault_leaves_rows_and_events_exact(tmp_path):
    with start_cluster(tmp_path, properties=QUICK_RESTART | SHORT_LOGINS) as kafka:
        trial = Trial(kafka, SEED)
        expected, actual = trial.run(FAULTS)

    assert actual.sessions == expected.sessions
    assert sum(len(session.changes) for session in actual.sessions.values()) > 100
    reasons = {alert.reason for session in actual.sessions.values() for alert in session.alerts}
    assert reasons == {"wants_human", "stuck", "angry", "zorp"}
    assert min(actual.dead_letters, actual.verdicts, expected.late_records, trial.answers) > 0
    assert {name.rpartition("-")[0] for name in actual.sessions} == {
        "caller",
        "header",
        *(script.name for script in trial.scripts),
    }
