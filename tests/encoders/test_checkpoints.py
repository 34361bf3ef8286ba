import os
import subprocess
import sys
from dataclasses import replace

import pytest

from semfeat_os.encoders import checkpoints, encoder
from semfeat_os.encoders.checkpoints import PRESETS, Checkpoint, same_model
from semfeat_os.errors import ModelError
from semfeat_os.pictures.decode import open_example
from semfeat_os.records import no_progress


def test_a_filled_hub_cache_serves_offline(models, tmp_path):
    preset = PRESETS["fast"]
    snapshot = tmp_path / "hub" / f"models--{preset.repository.replace('/', '--')}" / "snapshots" / preset.revision
    snapshot.mkdir(parents=True)
    for file in models.named("fast").checkpoint.folder.iterdir():
        (snapshot / file.name).symlink_to(file)
    program = "from semfeat_os.encoders.checkpoints import *; print(Checkpoint.from_name('fast', print).folder)"
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub"), "SEMFEAT_HOME": str(tmp_path / "home")}
    found = subprocess.check_output([sys.executable, "-c", program], env=os.environ | offline, text=True)
    assert found.strip() == str(snapshot)


def test_other_weights_are_not_taken_for_a_preset(models, monkeypatch):
    assert models.named("fast").checkpoint.identity == f"fast@sha256-{PRESETS['fast'].sha256[:16]}"
    monkeypatch.setitem(PRESETS, "fast", replace(PRESETS["fast"], sha256="0" * 64))
    with pytest.raises(ModelError, match="is not the weights of the model fast"):
        Checkpoint.from_name("fast", no_progress)


def test_new_weights_under_an_old_name_are_another_model(tmp_path):
    identities = []
    for weights in (b"first", b"second"):
        (tmp_path / checkpoints.WEIGHTS[0]).write_bytes(weights)
        identities.append(Checkpoint("hf-hub:a/b", tmp_path).identity)
    assert not same_model(*identities)
    assert same_model("hf-hub:a/b", identities[0]) and not same_model("hf-hub:a/c", identities[0])


@pytest.fixture
def no_torch(monkeypatch):
    monkeypatch.setattr(checkpoints, "find_spec", lambda name: None)


def test_without_torch_a_gpu_machine_says_once_that_it_uses_the_cpu(no_torch, monkeypatch, sample):
    monkeypatch.setattr(encoder.shutil, "which", lambda name: f"/usr/bin/{name}")
    said = []
    model = encoder.Encoder.from_name("fast", progress=lambda task, *_: said.append(task))
    for _ in range(2):
        model.encode_pixels([model.framing.pixels(open_example(sample / "cat.jpg", 224)[1])])
    (note,) = [task for task in said if "CPU, since" in task]
    assert "[torch]" in note


@pytest.mark.parametrize(("model", "device"), [("fast", "cuda"), ("ViT-B-32:laion2b_s34b_b79k", "cpu")])
def test_without_torch_what_needs_it_says_how_to_get_it(no_torch, model, device):
    with pytest.raises(ModelError, match=r"^[^\n]* needs PyTorch\. [^\n]*\[torch\][^\n]*$"):
        _ = encoder.Encoder.from_name(model, device).device
