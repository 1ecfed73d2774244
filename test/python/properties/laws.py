"""What must hold between the prover, the passes and the executor, for any kernel."""

import functools
import os
import re
from collections import Counter
from dataclasses import dataclass, replace

import hivm


def seeds(count):
    """The first `count`. HIVM_ROUNDS=5 gives five times as many, and 3..5 the last two fifths."""
    first, _, last = os.environ.get("HIVM_ROUNDS", "1").rpartition("..")
    return range(int(first or 0) * count, int(last) * count)


@dataclass(frozen=True)
class Launch:
    #: The kernel's first arguments. Its buffers follow.
    integers: tuple
    blocks: int = 1


@dataclass(frozen=True)
class Subject:
    """A kernel, and the launches on which it is judged."""

    text: str
    target: str
    launches: list
    #: What its buffers hold at the start.
    arrays: list
    has_data: bool = True

    @functools.cached_property
    def module(self):
        return hivm.parse(self.text)

    @functools.cached_property
    def _kernel(self):
        return self.module.compile(target=self.target, data=self.has_data)

    @functools.cached_property
    def _runs(self):
        return {}

    def run(self, launch):
        """Returns the report, and the bytes of each buffer afterwards."""
        if launch not in self._runs:
            arrays = [array.copy() for array in self.arrays]
            report = self._kernel.run(*launch.integers, *arrays, block_dim=launch.blocks)
            self._runs[launch] = report, [array.tobytes() for array in arrays]
        return self._runs[launch]

    def report(self, launch):
        return self.run(launch)[0]

    def after(self, passes):
        """`passes` is such as "strip{cross-core=true} insert"."""
        module, pipeline = hivm.parse(self.text), []
        for name, options in re.findall(r"(\w+)(?:{(.*?)})?", passes):
            target = f"target={self.target}" * (name != "strip")
            pipeline.append(f"hivm-{name}-sync{{{options} {target}}}")
        module.run_passes(*pipeline)
        return replace(self, text=str(module))


def errors(report):
    return [finding for finding in report.findings if finding.severity == "error"]


def is_covered(finding, proof):
    """Whether the proof rules this error out. See "What a proof covers" in docs/prover.md."""
    if finding.kind == "out-of-bounds":
        return False
    if finding.kind != "race":
        return True
    is_on_chip = finding.buffer in ("ub", "cbuf", "ca", "cb", "cc", "ssbuf")
    return len({core.block for core in finding.cores}) == 1 and (is_on_chip or proof.complete)


def witness_of(diagnostic, like):
    flags = str(diagnostic).rpartition("to see it:")[2].partition("\n")[0]
    given = {int(at): int(value) for at, value in re.findall(r"--arg (\d+)=(-?\d+)", flags)}
    integers = tuple(given.get(at, own) for at, own in enumerate(like.integers))
    return Launch(integers, int(re.search(r"--block-dim (\d+)", flags)[1]))


class Judge:
    """Applies the laws. It counts the outcomes, so that a test can show that it was not idle."""

    def __init__(self):
        self.seen = Counter()
        self.failures = []
        #: Names the case at hand in failures.
        self.case = ""
        #: Whether it has an op that the executor is known not to model.
        self.may_be_incomplete = False

    def fail(self, law, subject, *evidence):
        self.failures.append((f"{law}: {self.case} on {subject.target}", evidence, subject.text))

    def conclude(self, *outcomes):
        """Fails if a law was broken, or if one of these outcomes never arose."""
        __tracebackhide__ = True
        if self.failures:
            summary = "\n".join(list(dict.fromkeys(title for title, *_ in self.failures))[:20])
            _, evidence, text = self.failures[0]
            raise AssertionError("\n\n".join([summary, "The first:", *map(str, evidence), text]))
        missing = [outcome for outcome in outcomes if not self.seen[outcome]]
        assert not missing, f"no case was {' or '.join(missing)}: {self.seen}"

    def observe(self, subject, launch, report):
        self.seen["racing" if "race" in report.kinds else report.verdict] += 1
        is_excused = self.may_be_incomplete or "ambiguous-pairing" in report.kinds
        if report.verdict == "incomplete" and not is_excused:
            self.fail("a run is incomplete", subject, launch, report)
        return report

    def check_clean(self, subject, law):
        for launch in subject.launches:
            if errors(report := self.observe(subject, launch, subject.report(launch))):
                return self.fail(law, subject, launch, report)

    def check_proof(self, subject, report_of=None):
        """`proved` implies clean runs, and a witness fails as the prover says that it does.

        `report_of` may run an equivalent kernel that is compiled already.
        """
        report_of = report_of or subject.report
        proof = subject.module.prove(target=subject.target)
        self.seen["refuted" if proof.verdict == "error" else proof.verdict] += 1
        for launch in subject.launches if proof else []:
            report = self.observe(subject, launch, report_of(launch))
            if any(is_covered(error, proof) for error in errors(report)):
                return self.fail("proved, but a run fails", subject, proof, launch, report)
        for error in (each for each in proof.diagnostics if each.severity == "error"):
            launch = witness_of(error, subject.launches[0])
            report = self.observe(subject, launch, report_of(launch))
            if error.message.partition(":")[0] not in report.kinds:
                self.fail("a witness does not fail", subject, proof, launch, report)

    def check_passes(self, subject, passes, reference=None):
        """Where `reference` is clean, so is the result of the passes, with the same numbers.

        By default that is the subject itself. To demand a repair, give its correct twin.
        """
        reference = reference or subject
        clean = [
            launch
            for launch in subject.launches
            if not errors(self.observe(reference, launch, reference.report(launch)))
            and "ambiguous-pairing" not in reference.report(launch).kinds
        ]
        result = subject.after(passes) if clean else reference
        if result.text == str(reference.module):
            result = reference
        for launch in clean:
            (before, expected), (after, actual) = reference.run(launch), result.run(launch)
            self.seen[passes] += 1
            evidence = (launch, after, "Before:", subject.text, "After:")
            if errors(self.observe(result, launch, after)):
                return self.fail(f"{passes} leaves an error", result, *evidence)
            if after.verdict != before.verdict or actual != expected:
                return self.fail(f"{passes} changes the numbers", result, *evidence)
