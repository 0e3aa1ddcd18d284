"""Shares out the partitions, when the messages topic may have more of them than the changelog."""

from collections.abc import Mapping
from typing import Any

from aiokafka.coordinator.protocol import ConsumerProtocolMemberAssignment as Assignment
from faust.assignor import PartitionAssignor


class ChangelogAssignor(PartitionAssignor):
    """Gives partition `p` of every topic to the owner of the changelog's partition `p % count`.

    Faust keeps two topics together only if their counts are equal. So it is shown a cluster in
    which they are, and its answer is then mapped to the partitions that really exist.
    """

    def assign(self, cluster: Any, members: Any) -> dict[str, Assignment]:
        numbers = cluster.partitions_for_topic(self._changelog) or set()

        def real(topic: str, owned: list[int]) -> list[int]:
            # Faust checks the order of its own list when it comes back, so that is kept.
            existing = cluster.partitions_for_topic(topic) or ()
            return [
                number for home in owned for number in existing if number % len(numbers) == home
            ]

        shares: Mapping[str, Assignment] = super().assign(_EvenCluster(numbers), members)
        return {
            member: _with(share, [(topic, real(topic, owned)) for topic, owned in share.assignment])
            for member, share in shares.items()
        }

    def on_assignment(self, share: Assignment) -> None:
        owned = dict(share.assignment).get(self._changelog, [])
        super().on_assignment(_with(share, [(topic, owned) for topic, _ in share.assignment]))

    @property
    def _changelog(self) -> str:
        [topic] = self.app.tables.changelog_topics
        return topic


class _EvenCluster:
    def __init__(self, numbers: set[int]) -> None:
        self._numbers = numbers

    def partitions_for_topic(self, _topic: str) -> set[int]:
        return self._numbers


def _with(share: Assignment, partitions: list[tuple[str, list[int]]]) -> Assignment:
    return Assignment(share.version, partitions, share.user_data)
