"""The whole mixture pipeline as one graph, for programs that have onnxruntime and no edgesv."""

import json
from dataclasses import replace

import onnx

from edgesv.features.listening import LAG_FRAMES
from edgesv.graph.builder import Graph, Shape, Value
from edgesv.graph.frames import NoiseInputs, hear
from edgesv.graph.scores import mixture_llrs
from edgesv.store.bundle import Bundle
from edgesv.units import HOP_SAMPLES
from edgesv.vad.segmenter import LONGEST_FRAMES

FORMAT_VERSION = 1


def streaming_graph(bundle: Bundle) -> onnx.ModelProto:
    background, graph = bundle.background, Graph()
    frame_processor = background.frame_processor
    widths = {
        "samples": [],
        "features": [frame_processor.listening.count],
        "bands": [frame_processor.front_end.band_count],
        "margins": [1],
    }
    block = graph.input("samples", ["block"])
    carried = {name: graph.input(f"carried_{name}", [f"carried_{name}", *width]) for name, width in widths.items()}
    noise = NoiseInputs.of(graph, frame_processor)

    samples = graph.concat([carried["samples"], block])
    bands, features, llrs = hear(frame_processor, background.detector, samples, carried["features"], noise)
    used = bands.op("Shape", end=1) * graph.ints(HOP_SAMPLES)
    state = {
        "samples": samples.op("Slice", used, graph.ints(2**31)),
        "features": graph.concat([carried["features"], features])[-LAG_FRAMES:],
        "bands": graph.concat([carried["bands"], bands])[-LONGEST_FRAMES:],
        "margins": graph.concat([carried["margins"], llrs])[-LONGEST_FRAMES:],
    }
    outputs: dict[str, tuple[Value, Shape]] = {
        "counted": (llrs.above(0).reshape(-1), ["frames"]),
        "scores": (
            mixture_llrs(bundle.mixture_scorers, background.calibration, state["bands"], state["margins"], noise),
            [len(bundle.voices)],
        ),
        "features": (features, ["frames", *widths["features"]]),
        "bands": (bands, ["frames", *widths["bands"]]),
    }
    model = graph.model(outputs | {f"next_{name}": (state[name], [f"next_{name}", *widths[name]]) for name in state})

    backend = replace(bundle.backend, confirm=None, site_offset=None) if bundle.site.confirm else bundle.backend
    metadata = {
        "version": FORMAT_VERSION,
        "names": list(bundle.voices),
        "threshold": float(backend.thresholds(backend.pair_rate).max()),
        "frame_span_samples": frame_processor.front_end.span_samples,
    }
    onnx.helper.set_model_props(model, {key: json.dumps(value) for key, value in metadata.items()})
    onnx.checker.check_model(model, full_check=True)
    return model
