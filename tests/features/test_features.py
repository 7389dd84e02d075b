import numpy as np
import pytest
import torch
from sklearn.decomposition import PCA
from torchvision.transforms.v2.functional import resize

from cwtloc import features
from cwtloc.features.baselines import padded_rectangle
from cwtloc.wavelets import morlet, morse


def signal_of(survey):
    return features.PaperNormalisation()(torch.tensor(survey.rssi))


def test_the_papers_normalisation():
    rssi = torch.tensor([[float("nan"), -111, -110, -60, 0]])
    np.testing.assert_allclose(features.PaperNormalisation()(rssi), [[0, 0, 1 / 12, 0.5, 1]], atol=1e-6)


def test_a_large_scalogram_is_torchvisions_resize_scaled_to_one():
    feature, signal = (
        features.Scalogram(300, morse(), voices=10, octaves=None, scaling="max", max_width=128),
        torch.rand(2, 300, generator=torch.manual_seed(0)),
    )
    expected = resize(feature.cwt.magnitude(signal)[:, None], [24, 128], antialias=True)
    torch.testing.assert_close(feature(signal), expected / expected.amax(dim=(1, 2, 3), keepdim=True))


@pytest.mark.parametrize("scaling", ["standard", "log"])
def test_a_standardised_image_has_mean_zero_and_rows_of_spread_one_on_training_scans(rooms, scaling):
    feature, signal = features.Scalogram(31, morse(1, 1), scaling=scaling), signal_of(rooms)
    feature.fit(signal)
    images = feature(signal)[:, 0].numpy()
    np.testing.assert_allclose(images.mean(axis=0), 0, atol=1e-4)
    np.testing.assert_allclose(images.std(axis=(0, 2)), 1, atol=1e-4)


def test_only_scaling_to_the_maximum_hides_a_scans_strength(rooms):
    signal = signal_of(rooms)[:5]
    by_max, unscaled = (features.Scalogram(31, morse(), scaling=scaling) for scaling in ("max", "none"))
    torch.testing.assert_close(by_max(signal / 2), by_max(signal))
    torch.testing.assert_close(unscaled(signal / 2), unscaled(signal) / 2)


def test_an_empty_scan_has_an_empty_image_in_the_lowest_colour():
    assert features.Scalogram(31, morse(), scaling="max")(torch.zeros(1, 31)).abs().max() == 0
    coloured = features.Scalogram(31, morse(), scaling="max", colormap="jet")(torch.zeros(1, 31))
    assert coloured[0, :, 0, 0].tolist() == [0, 0, 0.5]


def test_psd_matches_scikit_learns_whitened_pca(rooms):
    feature, signal = features.PSD(31, morse(20, 3), window=4), signal_of(rooms)
    feature.fit(signal)
    power = feature.cwt.magnitude(signal).square().numpy()
    windows = np.stack([power[..., start : start + 4].mean(axis=-1) for start in range(0, 31, 4)], axis=-1)
    expected = PCA(16, whiten=True, svd_solver="full").fit_transform(windows.reshape(len(signal), -1).astype(float))
    np.testing.assert_allclose(feature(signal), expected, atol=0.01)


def test_psd_survives_a_row_with_next_to_no_power():
    """The coarsest Morlet filter on seven APs is 1e-10 high, so its variance is a denormal number."""
    feature = features.PSD(7, morlet(real=False), voices=1.5, octaves=4, padding="zero", window=1)
    for seed in range(40):
        signal = 0.4 + 0.05 * torch.randn(300, 7, generator=torch.manual_seed(seed))
        feature.fit(signal)
        assert feature(signal)[:, 0].std() == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("count", [1, 2, 5])
def test_psd_of_tiny_sites_is_finite(rooms, count):
    feature, signal = features.PSD(count, morse()), signal_of(rooms)[:6, :count]
    feature.fit(signal)
    assert feature(signal).shape == (6, 16)
    assert feature(signal).abs().max() < 10


@pytest.mark.parametrize(("count", "shape"), [(520, (23, 23)), (31, (5, 8)), (7, (4, 4)), (2, (3, 4))])
def test_padded_rectangles(count, shape):
    assert padded_rectangle(count) == shape


def test_the_fft_feature_matches_numpy(rooms):
    signal = signal_of(rooms)
    expected = np.abs(np.fft.fft(signal.numpy(), 40, norm="ortho")).reshape(-1, 1, 5, 8)
    np.testing.assert_allclose(features.PaddedFFT(31, scaling="none")(signal), expected, atol=1e-5)


def test_the_bands_climb_from_minus_90_to_minus_45_dbm():
    signal = features.PowerNormalisation()(torch.tensor([[np.nan, -95, -82.5, -60, -30]]))
    bands = 2 * features.SignalViews(5)(signal)[0, 3:6, 0].T
    np.testing.assert_allclose(bands, [[0, 0, 0], [0, 0, 0], [0.5, 0, 0], [1, 1, 0], [1, 1, 1]], atol=1e-5)


def test_the_relative_bands_ignore_a_phones_gain_and_unheard_access_points():
    rssi = torch.tensor([[np.nan, -80, -67.5, -50, -50, -50]]) + torch.tensor([[0], [9], [-35]])
    bands = 2 * features.SignalViews(6)(features.PowerNormalisation()(rssi))[:, 6:, 0]
    expected = [[0, 0, 0.5, 1, 1, 1], [0, 0, 0, 2 / 3, 2 / 3, 2 / 3]]
    np.testing.assert_allclose(bands[:2], [expected, expected], atol=1e-5)
    assert not bands[2, :, 0].any()
