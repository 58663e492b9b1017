import subprocess
import sys

PARENT = """
import sys, time, loky
from crudecast.engine.lifeline import exit_with_parent, lifeline

pool = loky.get_reusable_executor(1, initializer=exit_with_parent, initargs=(lifeline(),))
print(pool.submit(abs, -7).result(), flush=True)
pool.submit(time.sleep, 60)
sys.stdin.read()
"""


def test_a_busy_worker_ends_when_its_parent_is_killed():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", PARENT], **pipes) as parent:
        assert parent.stdout.readline().strip() == b"7"
        parent.kill()
        # The worker holds the parent's output open for as long as it lives.
        assert parent.communicate(timeout=30)[0] == b""
