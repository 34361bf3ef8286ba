import shutil

import numpy as np
import pytest

from semfeat_os.build import banks as rebuilding
from semfeat_os.build import vocabulary as build
from semfeat_os.concepts import shipped
from semfeat_os.concepts.bank import Bank
from semfeat_os.concepts.builtin import Background
from semfeat_os.concepts.lexicon import Concept
from semfeat_os.errors import SourceError, UsageError
from semfeat_os.pictures.decode import open_example


@pytest.mark.slow
def test_a_rebuilt_bank_knows_its_names(tmp_path, monkeypatch, sample, models):
    names = ["cat", "coffee", "rocket", "coins", "staircase", "astronaut"]
    monkeypatch.setattr(shipped, "PACKAGE_DATA", tmp_path)
    monkeypatch.setattr(build, "build_vocabulary", lambda: [Concept(name, "thing") for name in names])
    monkeypatch.setattr(rebuilding, "MIN_PHOTOS", 10)
    assert rebuilding.rebuild("fast", sample) == tmp_path / "fast.bank"
    bank = Bank.from_file(tmp_path / "fast.bank")
    photos = np.stack(
        [models.named("fast").encode_image(open_example(sample / f"{name}.jpg", 224)[1]).whole for name in names[:4]]
    )
    assert bank.scores(photos).argmax(axis=1).tolist() == [0, 1, 2, 3]
    background = Background.from_bytes((tmp_path / "fast.background").read_bytes())
    assert np.allclose(background.mean, bank.frame.image_mean, atol=1e-3)


def test_a_few_photos_or_another_model_are_refused(tmp_path, monkeypatch, sample):
    monkeypatch.setattr(shipped, "PACKAGE_DATA", tmp_path)
    shutil.copy(sample / "cat.jpg", tmp_path)
    with pytest.raises(SourceError, match="has 1 photos"):
        rebuilding.rebuild("fast", tmp_path)
    with pytest.raises(UsageError, match="presets"):
        rebuilding.rebuild("ViT-B-32:openai", tmp_path)
