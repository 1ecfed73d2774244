"""Every form of every data op, with a rival access on each side of each edge of each operand."""

import itertools

import pytest
from dialect import data_ops
from frame import Frame
from generators import FORMS
from laws import Judge, Launch, errors, seeds
from rivals import places, rivals_of
from writer import Value, Writer

import hivm

#: A run that reaches one of these ends as `incomplete`, so it can show no race.
UNMODELLED = {
    *("custom_macro", "atomic_cas", "atomic_xchg", "atomic_rmw", "nchw2nc1hwc0"),
    *("Conv1dL1", "Conv2dL1", "Conv3dL1", "matmul", "mix_matmul", "mix_group_matmul"),
}
#: Forms that may be `incomplete` too, although their ops are modelled.
UNMODELLED_FORMS = {
    "load": "init_out_buffer",
    "nd2nz": "init_out_buffer",
    "load_scale": "is_transposed",
    "fixpipe": "leaky relu",
    "custom": "the user's",
}
#: The operands of these ops in L0A, L0B and the bias table, where no rival reaches; lit tests cover
#: them. The ops compute nothing, and are not proved beside the frame's `mmadL1`.
IN_L0 = {"l12l0": {"dst"}, "l12bt": {"dst"}, "mmadL0": {"a", "b", "bias"}}
#: It is on the stack, and nothing touches it.
UNTOUCHED = {"ping_pong_signal"}
#: Their registers are tensors, and IR with tensors is refused.
REFUSED = {"local_load", "local_store"}
#: It drains every pipe, so nothing races with it.
FENCED = {"debug"}


class Case:
    """One form of an op, with what its seed drew."""

    def __init__(self, form, seed):
        self.w = w = Writer(f"{form} {seed}", form.chips)
        self.op = form.write(w)
        spaces = {operand.space for operand in w.operands}
        cores = {self.op.core} | {"VECTOR" if s == "ub" else "CUBE" for s in spaces - {"gm"}}
        self.frame = Frame(w, sorted(cores))

    def with_rival(self, rival, place, comes_first, is_fenced=False, has_data=True):
        """`place` is None to take it from the argument `%m`."""
        w = self.w
        text = rival.write(Value("%m", "index") if place is None else w.scalar(place))
        pair = [self._once(rival.core, text), self._once(self.op.core, self.op.text)]
        first, second = pair if comes_first else reversed(pair)
        return self.frame.subject([first, *self.frame.fence() * is_fenced, second], None, has_data)

    def _once(self, core, text):
        """The two vector cores of a block would race with each other."""
        if core == "VECTOR" and len(self.frame.cores) > 1:
            text = f"scf.if {self.w.is_first_core().name} {{\n{text}\n}}"
        return core, text


def check_operand(judge, case, operand, rival):
    w, comes_first = case.w, case.w.choose(False, True)
    probe = case.with_rival(rival, None, comes_first, has_data=False)

    def report_of(launch, place):
        return probe.report(Launch((launch.integers[0], place), launch.blocks))

    launch = w.choose(*probe.launches)

    def races(place):
        report = judge.observe(probe, (launch, place), report_of(launch, place))
        if any(error.kind != "race" for error in errors(report)):
            judge.fail("the generator wrote an illegal kernel", probe, launch, place, report)
        return "race" in report.kinds

    found = places(operand, rival, launch.integers[0], races)
    for place in found:
        subject = case.with_rival(rival, place, comes_first)
        judge.check_proof(subject, lambda launch, place=place: report_of(launch, place))

    racing = [place for place in found if races(place)]
    judge.seen[f"racing on {operand.role}"] += len(racing)
    if not racing and not rival.writes:
        return
    # A pass that misjudges a footprint most likely does so at one of its ends.
    place = w.choose(racing[0], racing[-1]) if racing else w.choose(*found)
    fenced = case.with_rival(rival, place, comes_first, is_fenced=True)
    if rival.core == case.op.core:
        judge.check_passes(case.with_rival(rival, place, comes_first), "insert", fenced)
    else:
        judge.check_passes(fenced, "strip{cross-core=true} insert")
    judge.check_passes(fenced, "prune")
    judge.check_passes(fenced, "strip insert")


@pytest.mark.parametrize("op", sorted(FORMS.keys() - REFUSED))
def test_engines_agree(op):
    judge, races = Judge(), set()
    for seed in seeds(1):
        for form in FORMS[op]:
            is_unmodelled = UNMODELLED_FORMS.get(op, op) in form.options.values()
            judge.may_be_incomplete = op in UNMODELLED or op in IN_L0 or is_unmodelled
            case = Case(form, seed)
            for operand in case.w.operands:
                races.add(f"racing on {operand.role}")
                rivals = rivals_of(case.w, case.op, operand)
                # Only a reader shows whether the op reads or writes.
                for writes in sorted({rival.writes for rival in rivals}):
                    rival = case.w.choose(*(each for each in rivals if each.writes == writes))
                    judge.case = f"{form}, seed {seed}, {rival} `{operand.role}`"
                    check_operand(judge, case, operand, rival)
    if op in UNMODELLED:
        judge.conclude("incomplete", "not proved")
    elif op in IN_L0:
        judge.conclude(*sorted(races))
    else:
        judge.conclude("clean", "proved", "prune", *sorted(races) * (op not in FENCED))


@pytest.mark.parametrize("op", sorted(REFUSED))
def test_refused(op):
    case = Case(FORMS[op][0], 0)
    with pytest.raises(hivm.CompileError, match="tensor"):
        hivm.parse(case.frame.subject([(case.op.core, case.op.text)]).text)


def test_every_op_and_operand_has_a_generator():
    for op, operands in data_ops().items():
        assert op in FORMS, f"add a generator for {op} to test/python/properties/generators"
        operands -= UNTOUCHED | IN_L0.get(op, set())
        # An optional operand may come only with some seeds.
        for seed, form in itertools.product(range(100), FORMS[op]):
            if operands and op not in UNMODELLED:
                operands -= {each.role for each in Case(form, seed).w.operands}
        assert op in UNMODELLED or not operands, f"no form of {op} has {operands}"
