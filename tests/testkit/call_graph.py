"""What the Steps scenario can do, for judging the stacks taken while it is single-stepped."""

from collections.abc import Sequence

from .jpns import Json, frame_name

CALLEES = {
    "loop": "farRound",
    "farRound": "farDispatch outerInlined farMixed farIntrinsics farHeap farLocked farSwitch "
                "farHandles inC farCatch",
    "farDispatch": "$A.area $B.area $C.area $A.side $B.side $C.side",
    "outerInlined": "innerInlined",
    "innerInlined": "farLeaf",
    "farMixed": "slowMiddle",
    "slowMiddle": "farManyArguments",
    "farHandles": "farHandled",
    "inC": "calledFromC",
    "farCatch": "slowPassOn",
    "slowPassOn": "farPassOn",
    "farPassOn": "farThrow",
}
CALLERS = {f"Steps{'' if callee.startswith('$') else '.'}{callee}": f"Steps.{caller}"
           for caller, callees in CALLEES.items() for callee in callees.split()}
ROOTS = ("clone", "clone3", "thread_start")

# The flags, the rounds of warming up, and the tier that farRound then has.
TIERS: dict[str, tuple[list[str], int, int | None]] = {
    "interpreted": (["-Xint"], 200, None),
    # Steps.loop must move to its OSR code in the warm-up: for a moment it then has no frame.
    "c1": (["-Xbatch", "-XX:TieredStopAtLevel=3", "-XX:Tier3BackEdgeThreshold=10000"], 30_000, 3),
    "c2": (["-Xbatch", "-XX:-TieredCompilation", "-XX:CompileThreshold=1000"], 30_000, 4),
}


def compile_commands(release: int) -> list[str]:
    commands = ["quiet", "dontinline,Steps::far*", "exclude,Steps::slow*"]
    collector = ["-XX:+UseG1GC"] if release == 8 else []
    return [*collector, *(f"-XX:CompileCommand={command}" for command in commands)]


def fault_in(frames: Sequence[Json], complete: bool) -> str | None:
    """What is wrong with a stack, if anything. Even an incomplete one must be right so far."""
    names = [frame_name(frame) for frame in frames]
    own = [name for name in names if name in CALLERS or name == "Steps.loop"]
    for callee, caller in zip(own, own[1:]):
        if CALLERS.get(callee) != caller:
            return f"{caller} does not call {callee}"
    if not complete:
        return None
    if own[-1:] != ["Steps.loop"] or "java.lang.Thread.run" not in names:
        return "the thread's Java root is missing"
    if "Steps.calledFromC" in names and "Java_Steps_inC" not in names:
        return "the C frame is missing"
    if "Java_Steps_inC" in names and names[names.index("Java_Steps_inC") + 1] != "Steps.inC":
        return "the native method is missing"
    last = frames[-1]
    in_libc = "/libc.so" in last.get("library", "") and last.get("symbol", ROOTS[0]).endswith(ROOTS)
    return None if in_libc else "the thread's first frame is missing"
