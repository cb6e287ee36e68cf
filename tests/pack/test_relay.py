import threading

import pytest

from isotok.pack.relay import Relay


def run(steps, work, threads, finished):
    Relay(iter(steps), work, lambda _, result: finished.append(result), lambda _: threads).run()


def test_steps_work_side_by_side_and_finish_in_order():
    together, finished, before = threading.Barrier(3, timeout=30), [], threading.active_count()

    def work(step):
        together.wait()
        return step

    run(range(300), work, 3, finished)
    assert finished == [*range(300)]
    assert threading.active_count() == before


def test_helpers_come_and_go():
    ran_on = []

    def threads(step):
        return 4 if step % 200 < 100 else 1

    def finish(step, thread):
        ran_on.append((step, thread == threading.main_thread()))

    Relay(iter(range(1000)), lambda _: threading.current_thread(), finish, threads).run()
    assert [step for step, _ in ran_on] == [*range(1000)]
    assert sum(not is_caller for step, is_caller in ran_on if threads(step) == 1) <= 5 * 3


def test_one_thread_is_the_callers():
    finished = []
    run(range(5), lambda _: threading.get_ident(), 1, finished)
    assert set(finished) == {threading.get_ident()}


@pytest.mark.parametrize("failing", range(4))
def test_the_earliest_steps_error_wins_though_a_later_one_comes_sooner(failing):
    later_has_failed, finished = threading.Event(), []

    def steps():
        yield from range(failing + 2)
        later_has_failed.set()
        raise OSError

    def work(step):
        if step == failing:
            assert later_has_failed.wait(30)
            raise KeyError
        return step

    with pytest.raises(KeyError):
        run(steps(), work, 3, finished)
    assert finished == [*range(failing)]


def test_an_error_ends_endless_steps():
    def finish(step, result):
        raise OSError

    with pytest.raises(OSError):
        Relay(iter(lambda: 1, None), str, finish, lambda _: 4).run()
