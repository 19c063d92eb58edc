"""Bring a stored model's header and arrays up one version, in memory. The file stays as it is."""

import msgspec
import numpy as np

from edgesv.decision.calibration import StrangerTail, calibration_from_tail
from edgesv.features.voice import Stream
from edgesv.speaker.embedding import same_model
from edgesv.store.archive import Header, nested, under, unpack
from edgesv.store.confirm_fit import campplus_fit
from edgesv.units import Arrays

STREAM_1 = Stream(lowest_gain=0.15, flattened=False, compression=0.1, mean_share=0.5, reach_frames=2, shift_power=1)
COMPARED_RATE = 1e-3


def only_added_to(header: Header, arrays: Arrays) -> None:
    """The later version has fields with defaults, which an older reader must not pass over."""


def _cohort_rule(cohort: Arrays, share: float, spreads: float) -> Arrays:
    return {"neighbours": np.array(max(2, round(share * len(cohort["cohort"])))), "spreads": np.array(spreads)}


def _confirm_from_1(header: Header, arrays: Arrays) -> None:
    """CAM++ gets the shipped fit, which takes the same voiceprints. Another model keeps its cohort and tail."""
    if not (own := under("confirm", arrays)):
        return
    if same_model(own["fingerprint"], (shipped := campplus_fit()).fingerprint):
        header["confirm"] = msgspec.to_builtins(shipped.calibration)
        arrays |= shipped.to_arrays()
        return
    arrays |= nested("confirm", _cohort_rule(own, share=0.04, spreads=2))
    if header["confirm"]:
        tail = msgspec.convert(header["confirm"], StrangerTail)
        header["confirm"] = msgspec.to_builtins(calibration_from_tail(tail, "confirm"))


def background_from_1(header: Header, arrays: Arrays) -> None:
    method, mixture = header["mixture"]["method"], under("mixture", arrays)
    if method == "supervector":
        mixture |= {"nap": mixture["nuisance"], "emphasis": np.ones_like(mixture["mean"])}
        mixture |= _cohort_rule(mixture, share=0.12, spreads=3)
    arrays |= nested("mixture_0", mixture) | {"speech/noise_variance_floor": arrays["other/variances"].min(axis=0)}
    calibration = calibration_from_tail(msgspec.convert(header["calibration"], StrangerTail), method)
    header |= msgspec.to_builtins({"streams": [STREAM_1], "calibration": calibration})
    _confirm_from_1(header, arrays)


def site_from_1(header: Header, arrays: Arrays, background_data: bytes) -> None:
    """What `calibrate` measured goes on holding the threshold up. It cannot lower it: its voices were not counted."""
    measured, expected = (msgspec.convert(header[key], StrangerTail | None) for key in ("calibration", "confirm"))
    header["confirm"], header["offset"] = header["confirm"] or header["calibration"], None
    _confirm_from_1(header, arrays)
    if not measured or (under("confirm", arrays) and not expected):
        return
    if expected:
        weight = header["confirm"]["weights"][0]
    else:
        with unpack(background_data, "background model", "the background model") as (background, _):
            expected = msgspec.convert(background["calibration"], StrangerTail)
        weight = calibration_from_tail(expected, "likelihood").weights[0]
    header["offset"] = {"least": weight * (measured.score_at(COMPARED_RATE) - expected.score_at(COMPARED_RATE))}
