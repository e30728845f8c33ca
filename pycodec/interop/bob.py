"""bob.learn.em's GMMMachine, in today's layout and in that of versions before 3."""

from io import BytesIO

import numpy as np

from pycodec.errors import FormatError
from pycodec.interop import hdf5
from pycodec.model.gmm import Gmm
from pycodec.support.limits import check_shape


def parse(data: bytes) -> Gmm:
    with hdf5.reading(BytesIO(data)) as root:
        if hdf5.has(root, "gaussians"):
            means, variances = (hdf5.parameters(root, f"gaussians/{name}") for name in ("means", "variances"))
            return Gmm(hdf5.parameters(root, "weights", vector=True), means, variances)
        weights = hdf5.parameters(root, "m_weights", vector=True)
        rows = []
        for index in range(len(weights)):
            for name in "m_mean", "m_variance":
                rows.append(hdf5.parameters(root, f"m_gaussians{index}/{name}", vector=True))
                check_shape(len(weights), len(rows[-1]))
        if len({len(row) for row in rows}) > 1:
            raise FormatError("damaged: the Gaussians differ in their number of dimensions")
        return Gmm(weights, rows[::2], rows[1::2])


def build(gmm: Gmm) -> bytes:
    return hdf5.build(
        {
            "n_gaussians": gmm.components,
            "weights": gmm.weights,
            "gaussians/means": gmm.means,
            "gaussians/variances": gmm.variances,
            "gaussians/variance_thresholds": np.finfo(np.float64).eps,
            # bob's loader insists on training settings; "ml" loads without a UBM.
            "trainer": "ml",
            "convergence_threshold": 1e-5,
            "max_fitting_steps": 200,
            "update_means": True,
            "update_variances": False,
            "update_weights": False,
        },
        {"file_version": "1.0", "writer_class": "<class 'bob.learn.em.GMMMachine'>"},
    )
