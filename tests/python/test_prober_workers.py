"""Workers outlive calls that crash, hang or take all memory."""

import os
import signal

import pytest

from tinfer.prober.eager import run
from tinfer.prober.guard import Incident, guarded
from tinfer.prober.library import read_call
from tinfer.prober.workers import TaskError, run_tasks


def crash():
    os.kill(os.getpid(), signal.SIGSEGV)


def spin():
    while True:
        pass


def perform(actions, **options):
    """The results of the named actions, all run in one task, and the incidents."""
    incidents = []

    def task(_):
        return [guarded(name.__str__, action) for name, action in actions.items()]

    [(_, results)] = run_tasks(task, [0], incidents=incidents, **options)
    return results, incidents


def test_a_crash_costs_only_its_own_call():
    results, incidents = perform({"before": lambda: 1, "bad": crash, "after": lambda: 3})
    assert incidents == [Incident("bad", "crash", "SIGSEGV")]
    assert results == [1, incidents[0], 3]


def test_a_hang_is_cut_off():
    results, incidents = perform({"endless": spin, "after": lambda: 2}, seconds=0.1)
    assert [(incident.line, incident.kind) for incident in incidents] == [("endless", "hang")]
    assert results[1] == 2


def test_an_exit_is_a_crash():
    assert perform({"leaves": lambda: os._exit(3)})[1] == [
        Incident("leaves", "crash", "exit status 3")
    ]


def test_a_call_is_not_blamed_for_the_damage_of_another():
    damage = []
    actions = {"corrupts": lambda: damage.append(1), "meets it": lambda: damage and crash()}
    assert perform(actions) == ([None, []], [])


def test_an_exception_in_a_task_is_raised_with_its_traceback():
    with pytest.raises(TaskError, match="ZeroDivisionError"):
        list(run_tasks(lambda key: 1 // key, [1, 0]))


def test_a_death_outside_any_call_ends_the_run():
    with pytest.raises(TaskError, match="outside any call: SIGSEGV"):
        list(run_tasks(lambda _: crash(), [0]))


def test_a_task_outlives_a_call_that_used_up_its_memory():
    leaks = []

    def leak():
        leaks.append(None)
        return "done"

    def task(_):
        result = guarded(lambda: "leak", leak)
        if leaks:
            raise MemoryError
        return result

    assert list(run_tasks(task, [0])) == [(0, "done")]


def test_results_do_not_depend_on_the_number_of_jobs():
    seen = []

    def count(key):
        seen.append(key)
        return len(seen)

    results = [dict(run_tasks(count, range(7), jobs, batch=3)) for jobs in (1, 3)]
    assert results[0] == results[1] == dict(enumerate([1, 2, 3, 1, 2, 3, 1]))


def test_a_kernel_cannot_take_all_memory():
    [(_, outcome)] = run_tasks(run, [read_call("ones([100000000000])")])
    assert outcome.kind == "too-large"
