import pytest
from helpers import demo, hiss, scene
from threadpoolctl import ThreadpoolController

import edgesv
from edgesv.blas import on_one_thread
from edgesv.evaluate.porch import visit
from edgesv.evaluate.synthetic import passphrase, spoken_digits
from edgesv.features.tdnn import Tdnn
from edgesv.speaker.byte_matrix import ByteMatrix

BLAS = ThreadpoolController().select(user_api="blas").lib_controllers[:1]
CALLS = {
    "verifier": lambda home, wave: list(home.verifier().decisions(wave)),
    "dialogue": lambda home, _: visit(home.dialogue(), passphrase(), spoken_digits, hiss(10, 0.002)),
    "score": lambda home, wave: home.bundle().score(wave),
    "enroll": lambda home, _: edgesv.enroll(home, "cy", scene(1, demo("voice-b"))),
    "compare": lambda _, wave: edgesv.compare(wave, wave, None),
}


@pytest.fixture
def threads():
    """Gives NumPy's BLAS two threads, and tells how many it has."""
    if not BLAS:
        pytest.skip("NumPy's BLAS has no thread control here")
    with ThreadpoolController().limit(limits=2, user_api="blas"):
        yield lambda: BLAS[0].num_threads


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_the_api_multiplies_on_one_thread_and_restores_the_callers(
    call, talking_home_copy, member, threads, monkeypatch
):
    seen = set()
    for owner, name in ((Tdnn, "__call__"), (ByteMatrix, "__rmatmul__")):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *args, real=real: seen.add(threads()) or real(*args))
    call(talking_home_copy, member)
    assert (seen, threads()) == ({1}, 2)


def test_an_error_restores_them_too(threads):
    with pytest.raises(ZeroDivisionError):
        on_one_thread(lambda: 1 / 0)()
    assert threads() == 2
