"""A thread's state is of the same instant as its stack."""

from collections import Counter

from support.dumps import QUICK
from testkit import jpns, wait_until

ENOUGH = 12


def test_states_agree_with_stacks_that_change_all_the_time(jdk, launch):
    jvm = launch(jdk, "Restless")
    working, parked = Counter(), Counter()

    def seen_enough():
        for _ in range(5):
            for thread in jpns.dump(jvm, *QUICK, "-t", "restless-*")["threads"]:
                names = jpns.names(thread)
                if "Restless.work" in names and thread["vm_state"] == "_thread_in_Java":
                    working[thread["state"]] += 1
                elif any("pthread_cond_timedwait" in name for name in names) and any(
                        name.startswith("Parker::park") for name in names):
                    parked[thread["state"]] += 1
        return min(working.total(), parked.total()) >= ENOUGH

    wait_until(seen_enough, "threads both at work and parked")
    assert (set(working), set(parked)) == ({"RUNNABLE"}, {"TIMED_WAITING"})
