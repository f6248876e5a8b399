"""What a run found, as plain objects. docs/results.md describes a record's fields."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Result:
    """One problem on one backend. `record` has every field, also as `result["fill"]`."""

    status: str
    backend: str
    name: str
    problem: Mapping[str, Any] = field(repr=False)
    message: str
    replay: str = field(repr=False)
    median_s: float | None
    peer: bool
    record: Mapping[str, Any] = field(repr=False)

    @classmethod
    def of(cls, record: Mapping[str, Any]) -> "Result":
        return cls(
            status=record["status"],
            backend=record["backend"],
            name=record.get("name", ""),
            problem=record["problem"],
            message=record.get("message", ""),
            replay=record.get("replay", ""),
            median_s=record.get("median_s"),
            peer=record.get("peer", False),
            record=record,
        )

    def __getitem__(self, key: str) -> Any:
        return self.record[key]


@dataclass(frozen=True)
class Results:
    """A sequence of `Result`. It is true only where it passed, and prints as the program would."""

    results: tuple[Result, ...]
    exit_code: int
    report: str

    @property
    def passed(self) -> bool:
        """Something was checked, and all that was checked passed."""
        return self.exit_code == 0

    @property
    def failures(self) -> list[Result]:
        """Wrong results, crashes and time-outs, but not those of peers."""
        return [r for r in self.results if r.status in ("fail", "crash", "timeout") and not r.peer]

    @property
    def counts(self) -> Counter[str]:
        """How many results have each status."""
        return Counter(result.status for result in self.results)

    def assert_passed(self) -> "Results":
        __tracebackhide__ = True  # pytest then shows the test's line, not this one.
        if not self.passed:
            first = self.failures[0].message if self.failures else "too little was checked"
            raise AssertionError(f"{self._tally()}: {first}\n\n{self.report}")
        return self

    def _tally(self) -> str:
        return ", ".join(f"{n} {status}" for status, n in self.counts.items()) or "no results"

    def __bool__(self) -> bool:
        return self.passed

    def __len__(self) -> int:
        return len(self.results)

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __getitem__(self, index: int) -> Result:
        return self.results[index]

    def __str__(self) -> str:
        return self.report

    def __repr__(self) -> str:
        return f"<assay.Results {'passed' if self.passed else 'NOT passed'}: {self._tally()}>"
