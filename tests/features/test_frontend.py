import kaldi_native_fbank as kaldi
import numpy as np
import pytest
import pywt
from helpers import RATE, demo, hiss
from scipy.fft import dct
from scipy.signal import lfilter

from edgesv.features.fbank import kaldi_fbank
from edgesv.features.frontend import FrontEnd
from edgesv.store.profile import load_profile

PAPER = FrontEnd(load_profile("paper").features)
SPEECH = demo("member")[: 2 * RATE] + hiss(2)


def kaldi_frames(options, samples):
    options.frame_opts.dither = 0
    bank = kaldi.OnlineFbank(options)
    bank.accept_waveform(RATE, samples.tolist())
    return np.array([bank.get_frame(at) for at in range(bank.num_frames_ready)])


def test_mfcc_agrees_with_kaldi_and_scipy():
    options = kaldi.FbankOptions()
    framing = options.frame_opts
    framing.frame_length_ms, framing.window_type, framing.preemph_coeff = 20, "hamming", 0
    framing.remove_dc_offset, options.mel_opts.num_bins, options.mel_opts.low_freq = False, 26, 0
    theirs = dct(kaldi_frames(options, 32768 * lfilter([1, -0.97], 1, SPEECH)[161:]))[:, 1:13] / 2
    ours = PAPER.mfcc(SPEECH)
    assert len(ours) == 196
    assert np.allclose(ours, theirs[: len(ours)], atol=0.01)


def test_gain_changes_nothing():
    assert np.allclose(PAPER.mfcc(SPEECH), PAPER.mfcc(SPEECH / 100), atol=1e-2)
    assert np.allclose(PAPER.hurst(SPEECH), PAPER.hurst(SPEECH / 100), atol=1e-3)


def _details(sequences, count):
    for _ in range(count):
        sequences, detail = pywt.dwt(sequences, "db6", mode="periodization")
        yield detail


def _estimate(sequences, scales):
    variances = np.array([np.mean(detail**2) for detail in _details(sequences, scales[-1])])[scales - 1]
    return (1 + np.polyfit(scales, np.log2(variances), 1, w=np.sqrt(0.5**scales))[0]) / 2


def test_ph_is_the_wavelet_transform_averaged_over_all_shifts():
    window = SPEECH[8000:8641]
    padded = np.pad(window[1:].astype(float), (0, 384))
    shifted = np.array([np.roll(padded, shift) for shift in range(1024)])
    expected = [_estimate(shifted, np.arange(2, 9))]
    for level, detail in enumerate(_details(shifted, 8), 1):
        expected.append(_estimate(detail, np.arange(2, min(8, 10 - level) + 1) if level < 8 else np.array([1, 2])))
    assert np.allclose(PAPER.hurst(window)[0], expected, atol=1e-3)


@pytest.mark.parametrize("hurst", [0.3, 0.5, 0.8])
def test_ph_finds_the_hurst_exponent_of_noise(hurst):
    spectrum = np.fft.rfft(hiss(20, 1))
    spectrum[1:] *= np.arange(1, len(spectrum)) ** (0.5 - hurst)
    assert PAPER.hurst(np.fft.irfft(spectrum).astype(np.float32))[:, 0].mean() == pytest.approx(hurst, abs=0.07)


@pytest.mark.parametrize(("scale", "window"), [(1, "povey"), (32768, "hamming")])
def test_the_filter_bank_is_kaldis(scale, window):
    options = kaldi.FbankOptions()
    options.frame_opts.window_type = window
    options.mel_opts.num_bins = 80
    assert np.allclose(kaldi_fbank(SPEECH * scale, 80, window), kaldi_frames(options, SPEECH * scale), atol=2e-3)
