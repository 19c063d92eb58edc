import numpy as np
import pytest

from edgesv.door import assembly


@pytest.fixture
def visit(monkeypatch):
    """Runs the real daemon on a script: a generator that is given the daemon, and yields what the microphone hears."""

    def run_script(home, script):
        def blocks():
            for wave in script(daemon):
                yield from np.split(wave, range(1280, len(wave), 1280))

        shown = []
        monkeypatch.setattr(assembly, "stream_blocks", lambda *_: blocks())
        with assembly.assembled(home, "script", False, shown.append, lambda: False) as daemon:
            daemon.run()
        return shown

    return run_script
