"""The 2006 paper's methods and registrations."""

import cv2
import numpy as np
import pytest
from raw_files import sense, write_dng

from superbracket import MergeOptions, OptionError, SuperbracketError, merge
from superbracket.demo.camera import Camera, shoot_bracket
from superbracket.demo.scene import draw_scene
from superbracket.estimate import links
from superbracket.frame import Frame, Tags
from superbracket.gunturk import methods
from superbracket.gunturk.weights import LEVELS, weights_of
from superbracket.merging import estimate_frames
from superbracket.model.lattice import grid
from superbracket.model.motion import Motion
from superbracket.model.shot import Model, Shot
from superbracket.tiles import Stages

METHODS = ("paper", "lpm", "mlpm")


def frames_of(shoot):
    return [Frame(str(n), shot.pixels, Tags(shot.seconds)) for n, shot in enumerate(shoot.shots)]


def solved(model, **changes):
    method = methods.Method(None, model, MergeOptions(method="paper", **changes))
    return np.concatenate([strip.light for strip in method.strips(0, lambda _: None)]), method.steps


def linear_model(pictures, shifts, times):
    shots = [
        Shot(
            Frame("", picture[..., None]),
            np.ones((3, 1), np.float32),
            1.0,
            time,
            Motion(np.array([[1, 0, x], [0, 1, y], [0, 0, 1.0]])),
        )
        for picture, (x, y), time in zip(pictures, shifts, times, strict=True)
    ]
    return Model(tuple(shots))


def bump(shape, seed):
    """Texture that fades into even grey well inside the picture, so that borders play no part."""
    window = np.outer(*(np.pad(np.hanning(side - 20), 10) for side in shape))
    return np.float32(0.1 + 0.2 * window * np.random.default_rng(seed).random(shape))


@pytest.mark.parametrize("step", [None, 0.4])
def test_the_descent_is_equations_5_to_7_written_out(step):
    """With warp, blur and sampling as plain image operations, and the paper's published numbers."""
    shifts, times = [(0, 0), (0.3, -0.4), (-1.2, 0.15)], [1, 2, 0.5]
    pictures = [bump((40, 44), n) * np.float32(time) for n, time in enumerate(times)]
    model = linear_model(pictures, shifts, times)
    mean = solved(model, iterations=0)[0][..., 0].astype(float)

    def sampling(length, shift):
        where = np.clip(2 * (np.arange(length) - shift) + 0.5, 0, 2 * length - 1)
        window = cv2.getGaussianKernel(5, 1.0)
        blur = cv2.sepFilter2D(np.eye(2 * length), -1, np.ones(1), window, borderType=cv2.BORDER_REPLICATE)
        return np.maximum(1 - np.abs(where[:, None] - np.arange(2 * length)), 0) @ blur

    operators = [(sampling(40, y), sampling(44, x)) for x, y in shifts]

    def downhill(q, data):
        total = -(q - data * mean) / 10
        for (down, across), picture, time in zip(operators, pictures, times, strict=True):
            total += down.T @ (time**2 / (1 + 0.1) * (data * picture / time - down @ q @ across.T)) @ across
        return total

    q, steps = mean.copy(), []
    for _ in range(12):
        gradient = downhill(q, 1)
        steps.append(step or np.vdot(gradient, gradient) / -np.vdot(gradient, downhill(gradient, 0)))
        q += steps[-1] * gradient
    found, found_steps = solved(model, step=step)
    assert found_steps == pytest.approx(steps, rel=0.01)
    assert np.abs(found[..., 0] - q).max() < 0.01 * np.abs(q - mean).max()


def test_the_start_is_bilinear():
    pictures = [bump((40, 44), n) for n in range(2)]
    model = linear_model(pictures, [(0, 0)] * 2, [1, 1])
    for start, picture in (("reference", pictures[0]), ("mean", np.mean(pictures, axis=0))):
        found = solved(model, iterations=0, start=start, scale=3)[0][..., 0]
        assert found == pytest.approx(cv2.resize(picture, None, fx=3, fy=3), abs=1e-4)


def test_tiles_leave_no_seam(monkeypatch):
    picture = np.float32(0.1 + 0.5 * np.random.default_rng(0).random((60, 70)))
    model = linear_model([picture, picture], [(0, 0), (0.5, 0.3)], [1, 1])
    whole = solved(model, step=2.5)[0]
    monkeypatch.setattr(methods, "INSIDE", 24)
    assert np.abs(solved(model, step=2.5)[0] - whole).max() < 1e-3


def test_weights_follow_equation_4_and_the_masks():
    table = np.tile(np.float32(np.linspace(0, 1, 256) ** 2), (3, 1))
    shots = tuple(Shot(Frame("", np.zeros((1, 1, 3), np.uint8)), table, 255, time) for time in (4, 1))
    model, codes = Model(shots, floor=0), np.array([64, 128, 254, 255])
    levels = np.rint(codes / 255 * (LEVELS - 1)).astype(int)
    paper, lpm, mlpm = (weights_of(shots[0], 0, model, MergeOptions(method=method)) for method in METHODS)
    assert paper.precision[0, levels] == pytest.approx(4**2 / (1 + (2 * codes / 255) ** 2 * 0.1), rel=0.01)
    assert [list(each.usable[0, levels]) for each in (paper, lpm, mlpm)] == [[1, 1, 0, 0], [1, 1, 1, 1], [1, 1, 1, 0]]
    assert np.ptp(lpm.precision) == np.ptp(mlpm.precision) == 0


def test_a_step_that_diverges_is_refused_with_the_limit():
    model = linear_model([bump((40, 44), 0)], [(0, 0)], [1])
    with pytest.raises(SuperbracketError, match=r"diverges.*under 6\.\d"):  # 2 / (1 / 1.1 / 4 + 1 / 10)
        solved(model, step=7)


@pytest.mark.parametrize("changes", [{"blur_size": 4}, {"blur": 9}, {"iterations": 1001}, {"smoothing": 2}])
def test_senseless_settings_are_refused(changes):
    with pytest.raises(OptionError):
        MergeOptions(method="paper", **changes)


@pytest.fixture(scope="module")
def bracket():
    return shoot_bracket(draw_scene(600, 900), (-2, -1, 0, 1, 2), camera=Camera(shake=5, roll=1), fineness=3)


def test_all_methods_share_units_and_only_lpm_loses_the_highlights(bracket, tmp_path):
    paths, truth = bracket.save(tmp_path, ".png"), bracket.truth(2)
    even = cv2.morphologyEx(truth, cv2.MORPH_GRADIENT, np.ones((7, 7))) < 0.2 * truth
    midtones = even & ((truth > 0.02) & (truth < 0.2)).all(axis=2, keepdims=True)
    highlights = even & ((truth > 1.2) & (truth < 3)).all(axis=2, keepdims=True)
    for method in METHODS:
        ratio = merge(paths, method=method, reference=bracket.reference).radiance / truth
        assert np.median(ratio[midtones]) == pytest.approx(1, abs=0.04)
        assert np.median(ratio[highlights]) == (
            pytest.approx(0.55, abs=0.15) if method == "lpm" else pytest.approx(1, abs=0.04)
        )


@pytest.mark.parametrize("method", METHODS)
def test_raw_tiny_and_blank_photos(method, tmp_path):
    colour = np.array([0.3, 0.2, 0.1])
    paths = [write_dng(tmp_path / f"{t}.dng", sense(np.full((32, 48, 3), colour * t)), seconds=t) for t in (1, 2)]
    assert merge(paths, method=method, reference=0).radiance == pytest.approx(np.full((64, 96, 3), colour), rel=0.01)
    for code in (0, 255):
        found = merge(np.full((16, 16), code, np.uint8), method=method, scale=1).radiance
        assert found == pytest.approx(np.full((16, 16, 3), code / 255), abs=1e-3)


def motion_errors(shoot, **changes):
    found, _ = estimate_frames(frames_of(shoot), MergeOptions(reference=shoot.reference, **changes), Stages())
    assert not found.left_out
    points = grid(*(side // 10 for side in found.model.size), 5, 10).astype(float)
    for number, shot in zip(found.order, found.model.shots, strict=True):
        true = cv2.perspectiveTransform(points, np.linalg.inv(shoot.shots[number].homography))
        error = np.sqrt(np.mean(np.sum((shot.motion.locate(points) - true) ** 2, axis=2)))
        yield error, abs(shot.exposure / shoot.shots[number].exposure - 1)


@pytest.mark.parametrize("changes", [{}, {"method": "paper"}, {"registration": "mutual-information"}])
def test_each_registration_finds_the_motion_and_the_exposures(bracket, changes):
    pixels, exposure = np.max(list(motion_errors(bracket, **changes)), axis=0)
    assert pixels < 0.1 and exposure < 0.01


def test_mutual_information_rescues_a_frame_whose_corners_do_not_match(monkeypatch):
    soft = cv2.GaussianBlur(draw_scene(480, 720), (0, 0), 16)
    shoot = shoot_bracket(soft, (0, -3), camera=Camera(shake=25, roll=8, full_well=500), fineness=2, seed=3)
    assert max(motion_errors(shoot))[0] < 2
    monkeypatch.setattr(links, "rescue", lambda a, b: None)
    with pytest.raises(SuperbracketError, match="different scene"):
        list(motion_errors(shoot))
