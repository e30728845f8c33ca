"""bob.learn.em's GMMMachine, in today's layout and in that of versions before 3."""

from io import BytesIO

import numpy as np

from pycodec.errors import FormatError
from pycodec.interop import hdf5
from pycodec.model.gmm import Floats, Gmm
from pycodec.support.limits import check_shape


def parse(data: bytes) -> Gmm:
    with hdf5.reading(BytesIO(data)) as root:
        if hdf5.has(root, "gaussians"):
            means = hdf5.parameters(root, "gaussians/means")
            variances = hdf5.parameters(root, "gaussians/variances")
            return Gmm(hdf5.parameters(root, "weights", vector=True), means, variances)
        weights = hdf5.parameters(root, "m_weights", vector=True)
        mean_rows: list[Floats] = []
        variance_rows: list[Floats] = []
        for index in range(len(weights)):
            for name, rows in ("m_mean", mean_rows), ("m_variance", variance_rows):
                row = hdf5.parameters(root, f"m_gaussians{index}/{name}", vector=True)
                check_shape(len(weights), len(row))
                rows.append(row)
        if len({len(row) for row in mean_rows + variance_rows}) > 1:
            raise FormatError("damaged: the Gaussians differ in their number of dimensions")
        return Gmm(weights, mean_rows, variance_rows)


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
