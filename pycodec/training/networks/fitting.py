"""The training loop that both networks share. It resumes from its checkpoint."""

import io
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import trange

from pycodec.errors import PycodecError
from pycodec.support.files import write_atomically

WEIGHT_DECAY = 0.03
_WARM_STEPS = 200
_DECAYING_SHARE = 0.7
_STEPS_A_CHECKPOINT = 1000
_MOMENTUM = 0.93


def _orthogonal(matrix: Tensor) -> Tensor:
    """About the nearest matrix whose singular values are 1, by Newton-Schulz steps."""
    tall = matrix.shape[0] > matrix.shape[1]
    wide = matrix.T if tall else matrix
    wide = wide / (wide.norm() + 1e-12)
    for _ in range(5):
        square = wide @ wide.T
        factor = torch.addmm(square, square, square, beta=-4.775, alpha=2.0315)
        wide = torch.addmm(wide, factor, wide, beta=3.4445)
    return wide.T if tall else wide


class _Stepper(nn.Module):
    """Muon for the layers' matrices, and Adam for the rest.

    PyTorch's own Muon reads its rate on the CPU, so a GPU could not replay a recorded step.
    """

    def __init__(self, model: nn.Module, loss: Callable[[], Tensor]) -> None:
        super().__init__()
        layers = [module for module in model.modules() if isinstance(module, nn.Linear)]
        self._matrices = [layer.weight for layer in layers if layer.out_features > 1]
        self._momenta = nn.ParameterList(torch.zeros_like(matrix) for matrix in self._matrices)
        taken = {id(matrix) for matrix in self._matrices}
        rest = [values for values in model.parameters() if id(values) not in taken]
        self._loss = loss
        self.model = model
        self.rate = torch.zeros(())
        self.recent_loss = torch.zeros(())
        self.adam = torch.optim.Adam(rest, self.rate, (0.9, 0.99), fused=True, capturable=self.rate.is_cuda)

    def step(self) -> None:
        self.model.zero_grad()
        loss = self._loss()
        torch.autograd.backward(loss)
        self.adam.step()
        with torch.no_grad():
            self.recent_loss.lerp_(loss, 0.01)
            for matrix, momentum in zip(self._matrices, self._momenta, strict=True):
                assert matrix.grad is not None
                momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
                # This size of step matches Adam's, so that one rate serves both.
                update = _orthogonal(matrix.grad.lerp(momentum, _MOMENTUM)) * (0.2 * max(matrix.shape) ** 0.5)
                matrix.sub_(self.rate * update.add(matrix, alpha=WEIGHT_DECAY))


def _recorded(step: Callable[[], None]) -> Callable[[], None]:
    """On a GPU, launching a small network's kernels takes longer than running them."""
    stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            step()
    torch.cuda.current_stream().wait_stream(stream)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return graph.replay


def _restore(stepper: _Stepper, steps: int, checkpoint: Path) -> int:
    saved = torch.load(checkpoint, stepper.rate.device)
    if saved["steps"] != steps:
        raise PycodecError(f"{checkpoint}: is from a run of {saved['steps']} steps, not {steps}")
    stepper.load_state_dict(saved["network"])
    stepper.adam.load_state_dict(stepper.adam.state_dict() | {"state": saved["adam"]})
    stepper.adam.param_groups[0]["lr"] = stepper.rate
    return int(saved["done"])


def _save(stepper: _Stepper, steps: int, done: int, checkpoint: Path) -> None:
    file = io.BytesIO()
    adam = stepper.adam.state_dict()["state"]
    torch.save({"steps": steps, "done": done, "network": stepper.state_dict(), "adam": adam}, file)
    write_atomically(checkpoint, file.getvalue())


def fit(model: nn.Module, loss: Callable[[], Tensor], steps: int, rate: float, checkpoint: Path) -> None:
    """`loss` draws its own batch, without waiting for a GPU."""
    stepper = _Stepper(model, loss)
    done = _restore(stepper, steps, checkpoint) if checkpoint.exists() else 0
    torch.manual_seed(done)
    step = _recorded(stepper.step) if stepper.rate.is_cuda and done < steps else stepper.step
    progress = trange(done + 1, steps + 1, desc=checkpoint.stem, mininterval=10)
    for number in progress:
        stepper.rate.fill_(rate * min(1, number / _WARM_STEPS, (1 - number / steps) / _DECAYING_SHARE))
        step()
        if number % _STEPS_A_CHECKPOINT == 0 or number == steps:
            progress.set_postfix(loss=stepper.recent_loss.item(), refresh=False)
            _save(stepper, steps, number, checkpoint)
    model.eval()
