import logging

from aiokafka.errors import NodeNotReadyError

from sentiment_streams.kafka.library_logs import pass_on_library_warnings


def test_a_librarys_warning_is_logged_once_and_without_what_could_quote_a_record(caplog):
    pass_on_library_warnings()
    for node in range(500):
        logging.getLogger("aiokafka.client").error(
            "No node %s: %s", node, NodeNotReadyError("busy")
        )
    logging.getLogger("faust.app").info("Starting")
    error = ValueError("hunter2")
    logging.getLogger("faust.app").error("Crashed: %r on %r", error, [b"hunter2"], exc_info=error)

    assert caplog.messages == [
        "aiokafka.client: No node 0: NodeNotReadyError: busy",
        "faust.app: Crashed: 'ValueError' on ['bytes']",
    ]
    assert "hunter2" not in caplog.text
