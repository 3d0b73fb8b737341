import numpy as np

from training.classifier.paper import oversample


def test_smote_evens_the_classes_with_matrices_between_real_ones():
    answers = np.array([0] * 6 + [1] * 2 + [2])
    levels = np.array([0] * 6 + [10, 20, 99], dtype=np.float32)
    matrices, balanced = oversample(np.ones((9, 3, 4), np.float32) * levels[:, None, None], answers)
    assert np.bincount(balanced).tolist() == [6, 6, 1]
    assert matrices.shape == (13, 3, 4)
    assert ((matrices[9:] > 10) & (matrices[9:] < 20)).all()
