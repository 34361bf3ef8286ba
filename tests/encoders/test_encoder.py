import json
import os
import subprocess
import sys
from contextlib import nullcontext

import numpy as np
import pytest
from PIL import Image

from semfeat_os import IndexChoices, IngestOptions
from semfeat_os.arrays import unit
from semfeat_os.concepts import builtin as building
from semfeat_os.concepts.shipped import shipped_bank
from semfeat_os.encoders.checkpoints import canonical_name
from semfeat_os.encoders.encoder import Encoder
from semfeat_os.errors import IndexRefusedError, ModelError
from semfeat_os.pictures.decode import decode, open_example

TEXTS = ["a photo of dog.", "A man in a red shirt climbs a rock!", "word " * 200]


def pixels(encoder, sample):
    return [encoder.framing.pixels(decode(path.read_bytes(), 224)) for path in sorted(sample.glob("*.jpg"))]


def wholes(encoder, inputs):
    return np.stack([each.whole for each in encoder.encode_pixels(inputs)])


def original(encoder, sample):
    """open_clip in fp32, with its own preprocessing of the full-size pictures."""
    import open_clip
    import torch

    model, _, transform = open_clip.create_model_and_transforms(f"local-dir:{encoder.checkpoint.folder}")
    images = torch.stack([transform(Image.open(path)) for path in sorted(sample.glob("*.jpg"))])
    with torch.inference_mode():
        return model.eval(), model.encode_image(images, normalize=True).numpy()


@pytest.fixture(scope="module")
def fast_original(models, sample):
    return original(models.named("fast"), sample)


@pytest.fixture(scope="module")
def own_folder(models, tmp_path_factory):
    """The fast preset's files as a user's own folder, which takes the path of any other model."""
    folder = tmp_path_factory.mktemp("model")
    for path in models.named("fast").checkpoint.folder.glob("open_clip*"):
        (folder / path.name).symlink_to(path)
    return folder


def text_cosines(encoder, model, ids):
    import torch

    with torch.inference_mode():
        expected = model.encode_text(torch.as_tensor(ids), normalize=True).numpy()
    return (encoder.encode_texts(TEXTS) * expected).sum(axis=1)


def test_fast_agrees_with_open_clip(models, sample, fast_original):
    import open_clip

    encoder, (model, expected) = models.named("fast"), fast_original
    assert (wholes(encoder, pixels(encoder, sample)) * expected).sum(axis=1).mean() >= 0.99
    assert text_cosines(encoder, model, open_clip.tokenize(TEXTS)).min() >= 0.998


def test_best_agrees_with_open_clip(models, sample):
    import tokenizers
    from open_clip.tokenizer import canonicalize_text

    encoder = models.named("best")
    model, expected = original(encoder, sample)
    assert (wholes(encoder, pixels(encoder, sample)) * expected).sum(axis=1).mean() >= 0.99
    tokenizer = tokenizers.Tokenizer.from_file(str(encoder.checkpoint.folder / "tokenizer.json")).compile()
    ids = [[*list(tokenizer.encode(canonicalize_text(text)).ids)[:-1][:63], 1] for text in TEXTS]
    assert text_cosines(encoder, model, [row + [0] * (64 - len(row)) for row in ids]).min() >= 0.998


def test_an_embedding_does_not_depend_on_its_batch(models, sample):
    encoder = models.named("fast")
    inputs = pixels(encoder, sample)
    together = wholes(encoder, inputs)
    assert np.allclose(wholes(encoder, inputs[::-1][:3]), together[::-1][:3], atol=1e-5)
    assert encoder.encode_image(open_example(sorted(sample.glob("*.jpg"))[0], 224)[1]).whole @ together[0] > 0.995
    assert (encoder.encode_texts(TEXTS)[0] @ encoder.encode_texts(TEXTS[:1])[0]) > 0.9995


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="needs an x86 CPU")
def test_a_cpu_without_avx512_gets_the_same_embeddings(sample, fast_original):
    program = """
import json, pathlib, sys
from semfeat_os.encoders.encoder import Encoder
from semfeat_os.encoders.engine import weight_limit
from semfeat_os.pictures.decode import open_example
encoder = Encoder.from_name("fast", "cpu")
images = [open_example(path, 224)[1] for path in sorted(pathlib.Path(sys.argv[1]).glob("*.jpg"))]
rows = [encoder.encode_image(image).whole.tolist() for image in images]
print(json.dumps([weight_limit(), rows]))
"""
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    limit, rows = json.loads(subprocess.check_output([sys.executable, "-c", program, sample], env=environment))
    assert limit == 63
    assert (np.array(rows) * fast_original[1]).sum(axis=1).mean() >= 0.98


@pytest.fixture
def accelerated(monkeypatch):
    """An encoder on the best torch device here, which may be the CPU, with the notes that it gives."""
    from semfeat_os.encoders import encoder, torch_towers

    device = [*torch_towers.accelerators(), "cpu:0"][0]
    monkeypatch.setattr(encoder, "_ACCELERATOR_BATCH", 1)

    def accelerated(model):
        said = []
        made = Encoder.from_name(model, progress=lambda task, *_: said.append(task))
        monkeypatch.setattr(made, "_choice", lambda: (device, None))
        return made, said

    return accelerated


@pytest.mark.slow
@pytest.mark.parametrize("model", ["fast", "best"])
def test_the_accelerator_path_agrees(models, sample, accelerated, monkeypatch, model):
    import torch

    if model == "best" and not torch.cuda.is_available():  # A CPU takes a minute over it in half precision.
        monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
    encoder, said = accelerated(model)
    inputs = pixels(encoder, sample)[:1]
    (theirs,), (ours,) = encoder.encode_pixels(inputs), models.named(model).encode_pixels(inputs)
    assert not [note for note in said if "Using the CPU" in note]
    assert 0.98 <= float(theirs.whole @ ours.whole) < 0.99999
    assert (unit(theirs.patches) * unit(ours.patches)).sum(axis=1).mean() >= 0.96


@pytest.mark.parametrize("fault", ["overflow", "error"])
def test_a_faulty_accelerator_gives_way_to_the_cpu(models, sample, accelerated, monkeypatch, fault):
    def run(batch):
        if fault == "error":
            raise RuntimeError("CUDA out of memory.\nMore advice.")
        return [np.full((len(batch), *shape), np.nan, np.float32) for shape in [(512,), (49, 512)]]

    monkeypatch.setattr("semfeat_os.encoders.torch_towers.HalfPrecisionRunner", lambda *_: run)
    encoder, said = accelerated("fast")
    inputs = pixels(encoder, sample)[:1]
    assert np.array_equal(wholes(encoder, inputs), wholes(models.named("fast"), inputs))
    (note,) = [note for note in said if "Using the CPU" in note]
    assert {"overflow": "cosine of nan", "error": "out of memory"}[fault] in note and "\n" not in note


@pytest.mark.slow
def test_any_model_folder_is_converted_gets_a_bank_and_is_searched(
    photos, sample, own_folder, fast_original, monkeypatch, tmp_path
):
    import open_clip

    # Embedding the whole vocabulary takes minutes, so this bank has its most common words.
    whole = shipped_bank("fast")
    small = whole.without(
        [each.name for each in whole.lexicon if each.zipf < 4.6 and each.name not in ("cat", "rocket")]
    )
    monkeypatch.setattr(building, "shipped_bank", lambda preset: small)

    photos.ingest(sample, IngestOptions(IndexChoices(model=str(own_folder))))

    encoder = photos.encoder()
    assert (wholes(encoder, pixels(encoder, sample)) * fast_original[1]).sum(axis=1).mean() >= 0.99
    assert text_cosines(encoder, fast_original[0], open_clip.tokenize(TEXTS)).min() >= 0.99
    assert photos.status().concepts == len(small)
    assert photos.search("cats")[0].id.endswith("cat.jpg")
    assert photos.search("a rocket lifts off into the sky")[0].id.endswith("rocket.jpg")

    moved = tmp_path / "moved"
    own_folder.rename(moved)
    assert photos.ingest(sample, IngestOptions(IndexChoices(model=str(moved)))).written == 0
    assert photos.status().model == str(moved)
    with pytest.raises(IndexRefusedError, match="cannot be mixed"):
        photos.ingest(sample, IngestOptions(IndexChoices(model="fast")))


@pytest.mark.parametrize("name", ["best", "BEST", "hf-hub:timm/ViT-B-16-SigLIP2", "timm/ViT-B-16-SigLIP2"])
def test_a_preset_has_one_name(name):
    assert canonical_name(name) == "best"


def test_what_is_not_a_model_is_named(tmp_path):
    with pytest.raises(ModelError, match="Unknown model 'bset'"):
        Encoder.from_name("bset")
    with pytest.raises(ModelError, match="not an open_clip model folder"):
        Encoder.from_name(str(tmp_path))


def test_a_missing_device_is_named():
    with pytest.raises(ModelError, match="'tpu' is not available"):
        _ = Encoder.from_name("fast", device="tpu").device
