"""What PyTorch's cases share."""

import importlib.util

import torch

DEVICE = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
BACKEND = getattr(torch, DEVICE)
torch.backends.cuda.matmul.allow_tf32 = False
torch.backends.cudnn.allow_tf32 = False
torch.backends.cudnn.benchmark = True


class Variant:
    """One of "eager f32", "eager autocast" and "compiled autocast"."""

    def __init__(self, name):
        self.name = name
        self.mixed = "autocast" in name
        has_bfloat16 = DEVICE != "cuda" or torch.cuda.is_bf16_supported(including_emulation=False)
        self.half = torch.bfloat16 if has_bfloat16 else torch.float16

    def prepare(self, function):
        cast = torch.autocast(DEVICE, dtype=self.half)(function) if self.mixed else function
        return torch.compile(cast, dynamic=False) if "compiled" in self.name else cast

    def describe(self):
        on_cuda = DEVICE == "cuda"
        hardware = f"CPU, {torch.get_num_threads()} threads" if DEVICE == "cpu" else "Apple GPU"
        compiled = ["compiled autocast"] if importlib.util.find_spec("triton") else []
        return {
            "name": "pytorch",
            "variant": self.name,
            "precision": "mixed" if self.mixed else "f32",
            "hardware": f"{torch.cuda.get_device_name() if on_cuda else hardware} (torch {torch.__version__})",
            "otherVariants": ["eager autocast", *compiled] if on_cuda else [],
        }


class SgdStep:
    """A training step on the sum of `losses(weights, pixels, labels)`. A run gives their values."""

    def __init__(self, spec, variant, size, losses, layout=lambda tensor: tensor):
        settings = spec["optimizer"]
        weights = {
            name: layout(tensor["values"].view(tensor["shape"]).to(DEVICE)).requires_grad_("running_" not in name)
            for name, tensor in spec["weights"].items()
        }
        self.batch = [spec["pixels"].view(-1, size, size, 4), torch.tensor(spec["labels"])]
        if DEVICE == "cuda":
            self.batch = [tensor.pin_memory() for tensor in self.batch]
        self.losses = variant.prepare(lambda pixels, labels: losses(weights, pixels, labels))
        trained = [weight for weight in weights.values() if weight.requires_grad]
        self.optimizer = torch.optim.SGD(
            trained, settings["lr"], settings["momentum"], weight_decay=settings["weightDecay"], fused=True
        )
        # The default scale overflows at first, and those skipped steps would fail the comparison.
        needs_scaling = variant.mixed and variant.half == torch.float16
        self.scaler = torch.amp.GradScaler(DEVICE, init_scale=1024, enabled=needs_scaling)

    def run(self):
        losses = self.losses(*(tensor.to(DEVICE, non_blocking=True) for tensor in self.batch))
        self.scaler.scale(losses.sum()).backward()
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.optimizer.zero_grad()
        return losses.tolist()
